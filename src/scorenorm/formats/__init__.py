"""Readers of single files: audio, tables, trials, scores and vectors."""
