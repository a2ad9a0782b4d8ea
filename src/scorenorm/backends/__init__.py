"""Back ends: how two vectors become a score."""
