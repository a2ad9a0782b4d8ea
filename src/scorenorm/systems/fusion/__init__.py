"""A fusion of the experiment's other systems."""
