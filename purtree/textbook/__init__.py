"""The algorithm as the books give it: a plain recursion, one node at a time.

It is here to be read, starting with `recursion.py`, and it is the specification that the fast
grower is tested against. It tries every split by brute force, so it suits small tables.
"""

from purtree.textbook.recursion import grow

__all__ = ["grow"]
