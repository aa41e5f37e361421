"""Pictures of what the door sees: why it judges a photo as it does, and a map of its gallery."""
