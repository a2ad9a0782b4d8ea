"""The raw-score interface, and the systems that fill it."""
