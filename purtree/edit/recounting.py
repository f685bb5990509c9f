"""Edits that keep a tree's questions, and count its nodes again.

A branch that is left without rows is removed, with a `DataWarning`. A question that is left with
one branch gives way to that branch.
"""

import math
from collections.abc import Callable
from typing import cast

import numpy as np
from attrs import evolve

from purtree import criteria
from purtree.criteria.names import Criterion
from purtree.criteria.scores import node_criterion
from purtree.criteria.survival import relative_rate
from purtree.data.errors import DataError, warn
from purtree.data.features import Matrix
from purtree.data.rows import Rows
from purtree.data.tables import Table, Values
from purtree.edit.asking import Site
from purtree.edit.places import NodePlace, node_at, replaced
from purtree.engine.context import Entries, GrowthContext
from purtree.growth.grower import Grower
from purtree.growth.preparation import Problem, objective_for
from purtree.growth.recipe import Recipe
from purtree.growth.refit import Recount, sent_through
from purtree.growth.training import Training
from purtree.prediction.losses import labelled_rows
from purtree.prediction.table import NodeTable, node_table
from purtree.recipes import cart, cart_regression
from purtree.support.arrays import Floats, shares_of
from purtree.support.layout import counted
from purtree.targets.classes import class_factors
from purtree.targets.quantiles import QuantileTarget
from purtree.tree.meaning import PLAIN
from purtree.tree.node import Branch, Node
from purtree.tree.schema import Column
from purtree.tree.splits import MissingPolicy, Split, n_outcomes
from purtree.tree.stats import S, Stats
from purtree.tree.whole import Tree


def resplit(tree: Tree[S], path: NodePlace, split: Split, training: Training[S]) -> Tree[S]:
    """The tree with another split at the path. The questions below it stay, child for child.

    `training` is the rows that the tree was grown on. A leaf becomes a split with new leaves. A
    branch below that is left without rows is removed, with a warning.

    >>> import purtree as pt
    >>> training = pt.prepare(pt.datasets.penguins(), "species", pt.cart(max_depth=2))
    >>> tree = resplit(training.regrow(), 0, pt.Threshold("flipper_length_mm", 205), training)
    >>> tree.root.split.value, tree.n_leaves
    (205.0, 4)
    """
    site, old = Site.of(tree, path, training), node_at(tree, path)
    branch = site.divided(split)[0]
    if isinstance(old, Branch) and old.split == branch.split:
        branch = old  # the same question keeps its route for missing values
    n_branches = n_outcomes(branch.split)
    children = old.children if isinstance(old, Branch) else (old,) * n_branches
    if len(children) != n_branches:
        raise DataError(
            f"The new split has {n_branches} branches, and the old one {len(children)}, so the "
            "subtrees cannot be kept. Use edit.impose, which grows new ones."
        )
    node = _recounted(site.grower.context, evolve(branch, children=children), site.entries)
    return replaced(tree, path, cast("Node[S]", node))


def refit(
    tree: Tree[S],
    X: Table,
    y: str | Values,
    *,
    weights: str | Values | None = None,
    criterion: Criterion | None = None,
) -> Tree[S]:
    """The same questions, with every node's counts and answer taken from these rows.

    A branch that no row reaches is removed, with a warning, and a level that a multiway split has
    no branch for gains a leaf. A tree grown by a `criterion` of your own needs it again.

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [1, 9]}, [10, 20], pt.cart_regression())
    >>> pt.predict(refit(tree, {"x": [0, 2, 7]}, [11, 13, 30]), {"x": [1, 9]}).tolist()
    [12.0, 30.0]
    """
    rows, table = labelled_rows(tree, X, y, weights), node_table(tree)
    if new := rows.schema.target.levels[len(tree.classes) :]:
        raise DataError(
            f"The tree has no class {new[0]!r}. Leave those rows out, or fit a new tree."
        )
    make: Callable[..., Recipe[Stats]] = cart if tree.classes else cart_regression
    recipe = make(criterion=criterion or _criterion_of(table), missing=_policy_of(table))
    rows = evolve(rows, features=_known_values(table, rows), target_names=tree.meaning.columns)
    target = evolve(table.target, meaning=PLAIN, weighted=rows.weights is not None)
    target = target.trained(node_criterion(recipe.criterion, recipe.task), rows)
    rows = target.prepared(rows)
    objective = objective_for(recipe, target, rows.target, rows.weights)
    free = np.zeros(len(tree.schema.features), dtype=np.intp)
    grower = Grower.of(
        Problem(recipe, rows, rows.features, target, objective, None, free), None, None
    )
    root = _recounted(grower.context, tree.root, grower.root().entries)
    return evolve(target.tree(root, tree.schema, tree.monotone), shrinkage=tree.shrinkage)


def _recounted(context: GrowthContext, node: Node[Stats], entries: Entries) -> Node[Stats]:
    emptied: list[Branch[Stats]] = []
    (root,) = sent_through(context, [node], entries, Recount(emptied.append))
    if emptied:
        names = ", ".join(dict.fromkeys(repr(branch.split.feature) for branch in emptied))
        warn(
            f"No row reaches some branch of {counted(len(emptied), 'split')} (on {names}), so "
            "those branches are removed. See the new numbers with export.to_text(tree, "
            "numbers=True)."
        )
    return root


def _criterion_of(table: NodeTable) -> Criterion:
    """The built-in one that gives the root its impurity."""
    target, meaning = table.target, table.target.meaning
    known: list[Criterion] = [
        criteria.tweedie(target.power) if target.power else criteria.squared_error
    ]
    if target.column.levels:
        counts = table.figures[0] * (
            class_factors(target.costs, table.figures[0]) if target.costs else 1
        )
        known = [
            each
            for each in (criteria.gini, criteria.entropy, criteria.misclassification)
            if meaning.kind == "estimate"
            or math.isclose(each(shares_of(counts)), table.impurity[0])
        ]
    elif isinstance(target, QuantileTarget):
        known = [target.own_criterion]
    elif meaning.kind in ("survival", "custom"):
        known = [relative_rate] * (meaning.kind == "survival")
    if not known:
        raise DataError(
            "This tree was grown by a criterion that is not built in. Pass it as criterion=."
        )
    return known[0]


def _policy_of(table: NodeTable) -> MissingPolicy:
    routes = [branch.missing for branch in table.branches]
    if any(route.to == "blend" for route in routes):
        return "fractional"
    return "surrogate" if any(route.surrogates for route in routes) else "learned"


def _known_values(table: NodeTable, rows: Rows) -> Matrix:
    """Every feature.

    Those that are not tested, and a new level that would stop a row, are missing.
    """
    multiway = {b.split.feature for b in table.branches if getattr(b.split, "unseen", "") == "stop"}

    def values(feature: int, column: Column) -> Floats:
        given = (
            rows.features.column(feature)
            if column.name in table.tested
            else np.full(len(rows), np.nan)
        )
        if column.name not in multiway or not (is_new := given == len(column.levels)).any():
            return given
        warn(
            f"{column.name!r} has new levels, which count as missing. For branches of their own, "
            f"fit anew."
        )
        return np.where(is_new, np.nan, given)

    return Matrix.of([values(*each) for each in enumerate(table.schema.features)], len(rows))
