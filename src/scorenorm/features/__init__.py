"""Acoustic features: cepstra, deltas and silence removal."""
