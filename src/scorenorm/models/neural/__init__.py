"""Neural extractors: from audio to one speaker vector."""
