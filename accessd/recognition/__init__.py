"""The one pipeline from frames and a gallery to evidence."""
