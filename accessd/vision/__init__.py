"""From pixels to faces and embeddings."""
