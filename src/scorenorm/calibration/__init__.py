"""From scores to log-likelihood ratios and decisions."""
