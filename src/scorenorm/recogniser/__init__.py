"""A benchmark's row as a service: the bundle and its API."""
