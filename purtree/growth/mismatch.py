"""Telling whether a tree was grown on some training rows, and in the way of their recipe."""

import math
from itertools import zip_longest

import numpy as np

from purtree.growth.grower import Grower
from purtree.growth.refit import Recount, sent_through
from purtree.prediction.table import cut, node_table
from purtree.support.arrays import TIE
from purtree.tree.schema import Column
from purtree.tree.stats import S
from purtree.tree.whole import Tree

_CHECKED_DEPTH = 3


def difference_between(tree: Tree[S], grower: Grower[S]) -> str:
    """In words, or "" if none is found."""
    schema, own, given = grower.context.rows.schema, tree.origin, grower.context.target.origin
    if own and given:
        if own.criterion != given.criterion:
            names = (origin.criterion or "a user's own" for origin in (own, given))
            return "its criterion is {}, and the training's is {}".format(*names)
        is_complete = sum(value is None for _, value in given.absent) == len(schema.features)
        if own.missing != given.missing and not (is_complete and schema == tree.schema):
            return f"it has missing={own.missing!r}, and the training has {given.missing!r}"
    columns = (map(_described, (each.target, *each.features)) for each in (tree.schema, schema))
    for stored, offered in zip_longest(*columns, fillvalue="none"):
        if stored != offered:
            return f"it has {stored:.200}, where the training has {offered:.200}"
    if not _counts_alike(tree, grower):
        weights = dict(zip(tree.classes, own.class_weights if own else (), strict=False))
        if own and given and own.class_weights != given.class_weights:
            return f"it has class_weight={weights or None}, or the rows hold other values"
        return "the target, the features or the weights hold other values, or the costs differ"
    return ""


def _described(column: Column) -> str:
    levels = f" with the levels {list(column.levels)!r}" if column.levels else ""
    return f"the {column.kind} column {column.name!r}{levels}"


def _counts_alike(tree: Tree[S], grower: Grower[S]) -> bool:
    """Found by counting the top of the tree again."""
    context, rows = grower.context, grower.context.rows
    weight = rows.weights_or_ones().sum()
    if rows.schema != tree.schema or not math.isclose(weight, tree.root.stats.weight):
        return False
    if tree.origin is context.target.origin:  # this very training grew it
        return True
    top = cut(tree, node_table(tree).depth >= _CHECKED_DEPTH)
    (root,) = sent_through(context, [top.root], grower.root().entries, Recount())
    stored, counted = node_table(top), node_table(grower.problem.tree(root))
    if stored.figures.shape != counted.figures.shape:
        return False
    # A mean near 0 is only as exact as the targets are large.
    slack = 0.0 if tree.classes else TIE * np.abs(rows.target).max()
    slack += 1e-6 * np.abs(stored.figures).max(axis=0)
    is_off = (np.abs(stored.figures - counted.figures) > slack).any(axis=1)
    if is_off[~stored.is_leaf].any() or is_off[stored.is_leaf].all():  # a leaf may be set by hand
        return False
    return math.isclose(root.impurity, tree.root.impurity, rel_tol=1e-6)
