"""The config's schema and checks."""
