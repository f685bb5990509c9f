"""Edits that keep a tree's questions, and count its nodes again.

A branch that is left without rows is removed, with a `DataWarning`. A question that is left with
one branch gives way to that branch.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain, product
from typing import cast

import numpy as np
from attrs import evolve

from purtree.criteria.names import IMPURITIES, Criterion, built_ins, name_of
from purtree.data.errors import DataError, warn
from purtree.data.features import Matrix
from purtree.data.rows import Rows
from purtree.data.tables import Table, Values, read_table
from purtree.edit.places import NodePlace, node_at, replaced
from purtree.edit.user_split import Site, warn_of_small_leaves
from purtree.engine.context import Entries, SearchContext
from purtree.growth.grower import Grower
from purtree.growth.preparation import problem_of
from purtree.growth.recipe import Recipe
from purtree.growth.refit import Recount, sent_through
from purtree.growth.training import Training
from purtree.prediction.new_rows import labelled_rows
from purtree.prediction.table import NodeTable, node_table, refuse_formulas
from purtree.recipes import cart, cart_regression
from purtree.support.arrays import Floats, shares_of
from purtree.support.layout import counted
from purtree.targets import kind_for
from purtree.targets.classes import class_factors
from purtree.targets.quantiles import QuantileTarget
from purtree.tree.meaning import Origin
from purtree.tree.node import Branch, Node
from purtree.tree.schema import Column, positions_of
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
    edited = replaced(tree, path, cast("Node[S]", node))
    warn_of_small_leaves(tree, edited, site.grower)
    return edited


def refit(
    tree: Tree[S],
    X: Table,
    y: str | Values,
    *,
    weights: str | Values | None = None,
    criterion: Criterion | None = None,
) -> Tree[S]:
    """The same questions, with every node's counts and answer taken from these rows.

    The tree keeps its criterion, class weights and policy for missing values. One grown by a
    `criterion` of your own needs that again. A branch that no row reaches is removed, with a
    warning, and a level that a multiway split has no branch for gains a leaf.

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [1, 9]}, [10, 20], pt.cart_regression())
    >>> pt.predict(refit(tree, {"x": [0, 2, 7]}, [11, 13, 30]), {"x": [1, 9]}).tolist()
    [12.0, 30.0]
    """
    refuse_formulas(tree, "refit", "Fit a new tree to these rows.")
    table = node_table(tree)
    origin = tree.origin or _assumed_origin(table, criterion)
    recipe = _recipe_of(table, origin, criterion)
    read = set(table.tested)
    if origin.missing == "drop":  # a gap in any feature leaves a row out
        read |= positions_of(tree.schema).keys() & read_table(X).readers
    rows = labelled_rows(table, X, y, weights, tuple(sorted(read)))
    if new := rows.schema.target.levels[len(tree.classes) :]:
        raise DataError(
            f"The tree has no class {new[0]!r}. Leave those rows out, or fit a new tree."
        )
    columns = tree.meaning.columns or (tree.schema.target.name,)
    is_table = kind_for(recipe.task, recipe.criterion, is_several=len(columns) > 1).reads_table
    targets = rows.target.reshape((len(rows), -1) if is_table else -1)
    features = _known_values(table, rows, read)
    rows = evolve(rows, features=features, target=targets, target_names=columns)
    _warn_if_weighted_twice(origin, rows)
    grower = Grower.of(problem_of(rows, recipe))
    refitted = grower.tree(_recounted(grower.context, tree.root, grower.root().entries))
    new_origin = cast("Origin", refitted.origin)
    still_absent = set(new_origin.absent)
    absent = tuple(pair for pair in origin.absent if pair[0] not in read or pair in still_absent)
    origin = evolve(new_origin, absent=absent, keeps_first_split=origin.keeps_first_split)
    return evolve(
        refitted,
        shrinkage=tree.shrinkage,
        monotone=tree.monotone,
        cutoff=tree.cutoff,
        origin=origin,
    )


def _warn_if_weighted_twice(origin: Origin, rows: Rows) -> None:
    if origin.class_weights and not origin.is_balanced and rows.weights is not None:
        factors = np.array(origin.class_weights)[rows.classes]
        if np.ptp(factors) and np.allclose(shares_of(rows.weights), shares_of(factors), atol=0):
            warn(
                "These weights are the tree's class weights, which refit applies by itself, so "
                "they count twice. Leave them out of weights=."
            )


def _recounted(context: SearchContext, node: Node[Stats], entries: Entries) -> Node[Stats]:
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


def _recipe_of(table: NodeTable, origin: Origin, criterion: Criterion | None) -> Recipe[Stats]:
    """A recipe that counts rows as the tree's own did."""
    target, classes = table.target, table.target.column.levels
    criterion = criterion or built_ins(target.power, target.meaning.quantile).get(origin.criterion)
    if criterion is None:
        raise DataError(
            "This tree was grown by a criterion that is not built in. Pass it as criterion=."
        )
    factors = dict(zip(classes, origin.class_weights, strict=False))
    make: Callable[..., Recipe[Stats]] = cart if classes else cart_regression
    return make(
        criterion=criterion,
        missing=origin.missing,
        event=target.event,
        costs=dict(zip(product(classes, classes), chain(*target.costs or ()), strict=False)),
        class_weight="balanced" if origin.is_balanced else factors or None,
    )


def _assumed_origin(table: NodeTable, criterion: Criterion | None) -> Origin:
    """For a tree from an older file: what its nodes suggest, with a warning."""
    target, routes = table.target, [branch.missing for branch in table.branches]
    missing: MissingPolicy = "fractional"
    if not any(route.to == "blend" for route in routes):
        missing = "surrogate" if any(route.surrogates for route in routes) else "learned"
    name = _likely_criterion(table)
    assumed = f", the criterion {name}" if name and not criterion else ""
    warn(
        "This tree does not record how it was made, as older files do not. So refit assumes "
        f"missing={missing!r}{assumed}{' and no class weights' if target.column.levels else ''}. "
        "If that is wrong, pass criterion= or weights=, or fit the tree again."
    )
    return Origin(name, missing)


def _likely_criterion(table: NodeTable) -> str:
    target, counts = table.target, table.figures
    if not target.column.levels:
        if isinstance(target, QuantileTarget):
            return name_of(target.own_criterion, 0)
        plain = "tweedie" if target.power else "squared_error"
        return {"survival": "survival", "custom": ""}.get(target.meaning.kind, plain)
    counts = counts * (class_factors(target.costs, counts[0]) if target.costs else 1)
    shares = counts.T / counts.sum(axis=1)
    return next((n for n, f in IMPURITIES.items() if np.allclose(f(shares), table.impurity)), "")


def _known_values(table: NodeTable, rows: Rows, read: set[str]) -> Matrix:
    """Every feature. Those not `read`, and a new level that would stop a row, are missing."""
    multiway = {b.split.feature for b in table.branches if getattr(b.split, "unseen", "") == "stop"}

    def values(feature: int, column: Column) -> Floats:
        given = rows.features.column(feature) if column.name in read else np.full(len(rows), np.nan)
        if column.name not in multiway or not (is_new := given == len(column.levels)).any():
            return given
        remedy = "For branches of their own, fit anew."
        warn(f"{column.name!r} has new levels, which count as missing. {remedy}")
        return np.where(is_new, np.nan, given)

    return Matrix.of([values(*each) for each in enumerate(table.schema.features)], len(rows))
