"""Recordings: decoding, channels and spans, and simulated operating conditions."""
