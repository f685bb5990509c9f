"""Refusing a tree that would exhaust the machine, before it does. See `Recipe.size_limit`."""

import numpy as np

from purtree.data.errors import DataError
from purtree.data.rows import Rows
from purtree.growth.division import Division
from purtree.growth.recipe import Recipe
from purtree.prediction.split_table import SplitTable
from purtree.support.arrays import sum_by
from purtree.tree.schema import Schema
from purtree.tree.stats import Stats

_COPIES_A_NODE, _COPIES_A_COUNT = 200, 6  # the memory of a node and a class count, in entries


def check_classes(rows: Rows, recipe: Recipe[Stats]) -> None:
    """Each class may need a leaf of its own, and every node counts every class."""
    n_classes = len(rows.schema.target.levels)
    depth = n_classes if recipe.max_depth is None else recipe.max_depth
    n_leaves = min(n_classes, 2 ** min(depth, 60))
    if 2 * n_leaves * n_classes * _COPIES_A_COUNT > recipe.size_limit:
        raise DataError(
            f"The target {rows.schema.target.name!r} has {n_classes} classes in {len(rows)} rows, "
            "too many to count in every node. If it is a number, use cart_regression; if it is an "
            "ID, choose another target. Otherwise merge some classes, or raise size_limit=."
        )


def check_copies(division: Division, splits: SplitTable, schema: Schema, room: float) -> None:
    """Refuse to copy blended rows into more entries than there is `room` for."""
    sizes, children = division.sizes, division.children
    if division.blend is None or sizes.sum() + _COPIES_A_NODE * len(sizes) <= room:
        return
    copies = np.add.reduceat(sizes[children.places], children.starts[:-1])
    column = schema.features[int(sum_by(splits.feature, copies, 0).argmax())]
    levels = f" ({len(column.levels)} levels)" if column.levels else ""
    raise DataError(
        f"This tree is too large to grow: rows that lack {column.name!r}{levels} are copied into "
        "every branch, again and again. Leave that column out, use missing='learned', limit the "
        "tree with max_depth= or min_leaf_weight=, or raise size_limit=."
    )
