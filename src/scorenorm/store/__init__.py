"""Files that are written whole or not at all, and the keys that name them."""
