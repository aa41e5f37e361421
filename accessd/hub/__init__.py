"""`accessd hub`: one site's people sent out to its doors, and their events filed."""
