"""The scorenorm command."""
