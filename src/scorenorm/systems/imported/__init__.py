"""`scores`: raw and cohort scores that another toolkit computed."""
