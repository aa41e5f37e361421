"""What a door tells other programs."""
