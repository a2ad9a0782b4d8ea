"""One reader per corpus layout, all returning the same manifest."""
