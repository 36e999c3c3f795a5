"""A step takes a Builder and a Tensor, adds nodes, and returns what later steps may read."""
