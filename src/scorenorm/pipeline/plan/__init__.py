"""From a config to jobs named by content keys."""
