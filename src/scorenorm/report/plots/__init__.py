"""The figures, each drawn on a `Sheet`."""
