"""The working behind a tree, and behind its answers."""
