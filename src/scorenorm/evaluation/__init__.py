"""From normalised scores to tables, comparisons, claims and a recommendation."""
