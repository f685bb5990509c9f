"""Edits that grow a subtree anew."""

from collections.abc import Iterable
from functools import partial
from typing import cast

import numpy as np
from attrs import evolve

from purtree.edit.places import NodePlace, replaced
from purtree.edit.user_split import Site, warn_of_small_leaves
from purtree.growth.choosing import decide
from purtree.growth.given_split import check_feature
from purtree.growth.grower import growth_by
from purtree.growth.grown import subtrees
from purtree.growth.position import Position
from purtree.growth.refit import with_levels_met
from purtree.growth.training import Training
from purtree.inspection.worked_example import Gain, tables_of
from purtree.split.selection import Candidates
from purtree.support.checks import check_count
from purtree.support.composition import compose_left
from purtree.support.trampoline import run
from purtree.tree.node import Node
from purtree.tree.splits import Split
from purtree.tree.stats import S, Stats
from purtree.tree.whole import Tree


def impose(tree: Tree[S], path: NodePlace, split: Split, training: Training[S]) -> Tree[S]:
    """The tree with this split at the path, and fresh, unpruned subtrees below it.

    `training` is the rows that the tree was grown on. Its recipe places missing values and grows
    the subtrees, but its limits do not bar the split itself. To force a first split that pruning
    and cross-validation respect, give the recipe `first_split=` instead.

    >>> import purtree as pt
    >>> training = pt.prepare(pt.datasets.penguins(), "species", pt.cart(max_depth=1))
    >>> tree = impose(training.regrow(), (), pt.Threshold("body_mass_g", 4500), training)
    >>> [child.stats.weight for child in tree.root.children]
    [229.0, 115.0]
    """
    site = Site.of(tree, path, training)
    grower, (branch, children, parts, frontiers) = site.grower, site.divided(split)
    if (named := with_levels_met(grower.context, branch, site.entries)) != branch.split:
        branch, children, parts, frontiers = site.divided(named)
    below = list[Node[Stats]]()
    position = Position.at(grower.recipe, site.path)
    for part in position.below(*children.descent_from(np.array([0])), parts):
        below += subtrees(run(growth_by(grower.recipe, next(frontiers), part)), grower.problem)
    listed = tuple(map(below.__getitem__, children.places.tolist()))
    edited = replaced(tree, path, cast("Node[S]", evolve(branch, children=listed)))
    warn_of_small_leaves(tree, edited, grower)
    return edited


def regrow(
    tree: Tree[S],
    path: NodePlace,
    training: Training[S],
    *,
    features: Iterable[str] | None = None,
    depth: int | None = None,
) -> Tree[S]:
    """The tree with a fresh, unpruned subtree at the path: on these `features`, at most so deep.

    >>> import purtree as pt
    >>> training = pt.prepare(pt.datasets.weather(), "play", pt.id3())
    >>> regrow(training.regrow(), 0, training, features=["windy"]).root.split.feature
    'windy'
    """
    site = Site.of(tree, path, training)
    recipe = site.grower.recipe
    if features is not None:
        allowed = [features] if isinstance(features, str) else list(features)
        for name in allowed:
            check_feature(name, tree.schema)
        select = compose_left(partial(_among, allowed), recipe.select)
        recipe = evolve(recipe, select=select, max_features=None, first_split=None)
    if depth is not None:
        check_count("depth", depth, 0)
        first = recipe.first_split if depth else None
        recipe = evolve(recipe, max_depth=len(site.path) + depth, first_split=first)
    growth = growth_by(recipe, site.frontier(), Position.at(recipe, site.path))
    return replaced(tree, path, cast("Node[S]", subtrees(run(growth), site.grower.problem)[0]))


def candidates(tree: Tree[S], path: NodePlace, training: Training[S]) -> list[Gain]:
    """Each feature's best split at a node, the greatest gain first. Any can go to `resplit`.

    >>> import purtree as pt
    >>> training = pt.prepare(pt.datasets.weather(), "play", pt.id3())
    >>> [(row.feature, round(row.gain, 2)) for row in candidates(training.regrow(), 1, training)]
    [('humidity', 0.97), ('temperature', 0.57), ('windy', 0.02)]
    """
    site = Site.of(tree, path, training)
    frontier, recipe = site.frontier(), evolve(site.grower.recipe, max_features=None)
    batch = frontier.batch(frontier.summary(), np.array([0]))
    (table,) = tables_of(decide(recipe, batch, Position.at(recipe, site.path)), tree.schema)
    return sorted((row for row in table if row.split), key=lambda row: -row.gain)


def _among(allowed: list[str], candidates: Candidates) -> Candidates:
    return candidates.keep(np.isin(candidates.features, allowed)[:, None])
