"""Routing rows through a tree."""
