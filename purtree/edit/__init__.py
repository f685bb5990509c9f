"""Editing a tree by hand.

A node is given by its number, or by its path: the child taken at each step from the root. An edit
keeps the numbers of the nodes that come before it, and may change the later ones.
"""

from purtree.edit.deciding import set_cutoff
from purtree.edit.places import collapse, node_at
from purtree.edit.recounting import refit, resplit
from purtree.edit.regrowing import candidates, impose, regrow

__all__ = [
    "candidates",
    "collapse",
    "impose",
    "node_at",
    "refit",
    "regrow",
    "resplit",
    "set_cutoff",
]
