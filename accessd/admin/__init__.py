"""What admins do, as functions that any interface can call."""
