"""One module a corpus layout, all yielding the same manifest."""
