"""What all systems share on the way from a config to results: checks, plan, stages and runner."""
