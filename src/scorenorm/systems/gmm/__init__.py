"""`gmm` and `gmm_map`: Gaussian mixtures, trained alone or adapted from a world model."""
