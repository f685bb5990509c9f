"""Growing a tree: a pure recursion over its depths, with all the nodes of one depth at once."""
