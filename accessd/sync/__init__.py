"""What a hub and its doors say to each other, and a door's side of it."""
