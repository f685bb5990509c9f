"""A tree as text, pictures and code."""

from purtree.export.text import to_text

__all__ = ["to_text"]
