"""Score normalisations."""
