"""Synthetic speech in the layouts of real corpora, for the offline demo and for tests."""
