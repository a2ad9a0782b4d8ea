"""The plots, each on a `Sheet`."""
