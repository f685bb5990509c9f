"""A tree as one page."""
