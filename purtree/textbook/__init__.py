"""The algorithms as the books give them. They are written to be read, and suit small tables.

Start with `growing.py`, which has ID3, C4.5 and CART, and then read `pruning.py`.

The other files are the general grower, `grow`. It is the same recursion with every option of a
recipe added, and it is the specification that the fast engine is tested against.
"""

from purtree.textbook.growing import c45, cart, cart_regression, id3
from purtree.textbook.pruning import retract, weakest_links
from purtree.textbook.recursion import grow

__all__ = ["c45", "cart", "cart_regression", "grow", "id3", "retract", "weakest_links"]
