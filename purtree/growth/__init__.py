"""Growing a tree: a pure recursion over its levels."""
