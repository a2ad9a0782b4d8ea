"""Phone HMMs: training, adaptation to a speaker, and alignment with a known text."""
