"""The systems that produce raw scores, one folder each. `registry` lists them."""
