"""A tree as JSON, and the check of a tree that both writing and reading rely on."""
