"""Who speaks when in a recording, before anyone has a name."""
