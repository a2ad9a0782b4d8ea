"""`hmm`: speaker-adapted phone models, for the text-prompted task."""
