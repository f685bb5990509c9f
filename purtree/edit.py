"""Editing a tree by hand. A node's path lists the child taken at each step from the root."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from attrs import evolve

from purtree.data.errors import DataError
from purtree.data.features import encode_value
from purtree.engine.context import Entries, GrowthContext
from purtree.growth.choosing import Choices
from purtree.growth.division import HEAVIER, Descent, divide
from purtree.growth.drawing import Place
from purtree.growth.grown import Branching, Layer, grown
from purtree.growth.in_memory import MemoryFrontier
from purtree.growth.recursion import grow_frontier
from purtree.growth.refit import gains_of, redivide
from purtree.growth.summary import Summary
from purtree.growth.training import Training, grower_of
from purtree.prediction.questions import STOP, Questions
from purtree.support.arrays import TIE, first_best
from purtree.support.options import suggestion
from purtree.support.trampoline import run
from purtree.tree.node import Branch, Node, as_leaf
from purtree.tree.schema import Schema, codes_of, positions_of
from purtree.tree.splits import Groups, Presence, Split, Threshold, is_well_formed, n_outcomes
from purtree.tree.stats import S
from purtree.tree.whole import Tree, check_tree

__all__ = ["collapse", "impose", "node_at"]


def node_at(tree: Tree[S], path: Sequence[int]) -> Node[S]:
    """The node at a path: `()` is the root, and `(1, 0)` the first child of its second.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.datasets.weather(), "play", pt.id3())
    >>> node_at(tree, (0,)).split.feature
    'humidity'
    """
    return _lineage(tree, path)[-1]


def collapse(tree: Tree[S], path: Sequence[int]) -> Tree[S]:
    """The tree with the node at this path as a leaf.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.datasets.weather(), "play", pt.id3())
    >>> tree.n_leaves, collapse(tree, (0,)).n_leaves
    (5, 4)
    """
    return _replaced(tree, path, as_leaf(node_at(tree, path)))


def impose(tree: Tree[S], path: Sequence[int], split: Split, training: Training[S]) -> Tree[S]:
    """The tree with this split at the path, and fresh, unpruned subtrees below it.

    `training` is the rows that the tree was grown on. Its recipe places missing values and grows
    the subtrees, but its limits do not bar the split itself. The path `()` forces a first split.

    >>> import purtree as pt
    >>> training = pt.prepare(pt.datasets.penguins(), "species", pt.cart(max_depth=1))
    >>> tree = impose(training.regrow(), (), pt.Threshold("body_mass_g", 4500), training)
    >>> [child.stats.weight for child in tree.root.children]
    [229.0, 115.0]
    """
    ancestors = _lineage(tree, path)[:-1]
    grower = grower_of(tree, training)
    context, split, entries = grower.context, _checked(split, tree.schema), grower.root().entries
    for ancestor, child in zip(ancestors, path, strict=True):
        assert isinstance(ancestor, Branch)
        division = redivide(context, [ancestor], entries)
        descent = division.descend(division.children.places[[child]])
        entries = descent.entries
    frontier = MemoryFrontier.below(
        context,
        grower.order,
        Descent(entries, entries.row, np.zeros(1, np.intp)),
        grower.recipe.size_limit,
    )
    summary, node, questions = frontier.summary(), np.array([0]), Questions.of([split], tree.schema)
    missing_to = np.array([_missing_side(context, summary, entries, split)])
    choices = Choices(node, questions, np.zeros(1), missing_to)
    children, parts = frontier.open(summary, node).divide(choices)
    place = Place.at(grower.recipe, path).below(children)
    below = [run(grow_frontier(part(), grower.recipe, place)) for part in parts]
    gains = gains_of(context, summary.totals, node, divide(context, entries, questions, missing_to))
    layer = Layer(summary.totals, [Branching(node, questions, gains, children, below)])
    (branch,) = grown(layer, tree.schema, context.target, context.objective.measure).roots()
    return _replaced(tree, path, cast("Node[S]", evolve(cast("Branch[S]", branch), split=split)))


def _lineage(tree: Tree[S], path: Sequence[int]) -> list[Node[S]]:
    check_tree(tree)
    if not isinstance(path, Sequence):
        raise TypeError(f"path={path!r} is no path. Give a tuple, such as (0,).")
    nodes = [tree.root]
    for depth, child in enumerate(path):
        children: tuple[Node[S], ...] = getattr(nodes[-1], "children", ())
        if child not in range(len(children)):
            raise ValueError(
                f"path={path!r:.60} leads nowhere: the node at {tuple(path[:depth])!r:.60} has "
                f"{len(children)} children. Number them from 0."
            )
        nodes.append(children[child])
    return nodes


def _replaced(tree: Tree[S], path: Sequence[int], node: Node[S]) -> Tree[S]:
    for parent, child in zip(_lineage(tree, path)[-2::-1], path[::-1], strict=True):
        assert isinstance(parent, Branch)
        node = evolve(
            parent, children=(*parent.children[:child], node, *parent.children[child + 1 :])
        )
    return evolve(tree, root=node)


def _checked(split: Split, schema: Schema) -> Split:
    """The split as a tree stores it. A threshold on a time may be given as a date or datetime."""
    if not isinstance(split, Threshold | Groups | Presence):
        raise TypeError(f"split={split!r:.60} is no split. Give a Threshold, Groups or Presence.")
    if split.feature not in positions_of(schema):
        raise DataError(
            f"There is no feature {split.feature!r}. "
            f"{suggestion(split.feature, positions_of(schema))}"
        )
    column = schema[split.feature]
    if isinstance(split, Presence):
        return split
    if isinstance(split, Groups) != column.is_categorical:
        raise DataError(
            f"{column.name!r} is {column.kind}. Split it with "
            f"{'Groups' if column.is_categorical else 'Threshold'}."
        )
    if isinstance(split, Threshold):
        is_encoded = isinstance(split.value, float)
        return Threshold(
            column.name, float(split.value if is_encoded else encode_value(split.value, column))
        )
    for level in (
        level for group in split.groups for level in group if level not in codes_of(column)
    ):
        raise DataError(
            f"{column.name!r} has no level {level!r}. {suggestion(level, column.levels)}"
        )
    groups = tuple(
        tuple(column.levels[codes_of(column)[level]] for level in group) for group in split.groups
    )
    if not is_well_formed(split := evolve(split, groups=groups)):
        raise ValueError(
            "Give two or more groups that share no level. "
            "Only with unseen='last' is the last one empty."
        )
    return split


def _missing_side(context: GrowthContext, summary: Summary, entries: Entries, split: Split) -> int:
    """Check that every child gets rows, and choose the child for missing values as growth would."""
    features = context.rows.features if isinstance(split, Presence) else context.searched
    outcome = Questions.of([split], context.rows.schema).ask(entries.node, entries.row, features)
    sizes = np.bincount(
        np.where(outcome < 0, 1, outcome) if isinstance(split, Presence) else outcome[outcome >= 0],
        minlength=n_outcomes(split),
    )
    if not sizes.all():
        raise DataError(
            f"{split!r:.100} sends no training row here to "
            f"child {sizes.argmin()}. Choose another split."
        )
    if (outcome == STOP).any():
        raise DataError(f"{split!r:.100} leaves out a level that occurs here. Add it to a group.")
    if isinstance(split, Presence):
        return 1
    if not context.objective.places_missing or outcome.min() >= 0:
        return HEAVIER
    divisions = (
        divide(context, entries, Questions.of([split], context.rows.schema), np.array([child]))
        for child in range(len(sizes))
    )
    gains = np.concatenate([gains_of(context, summary.totals, np.array([0]), d) for d in divisions])
    return int(first_best(gains, TIE * summary.totals.impurity[0]))
