"""`embeddings`: a user's own speaker vectors."""
