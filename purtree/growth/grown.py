"""What the recursion returns: a layer of arrays for each depth, and two ways to read them.

`subtrees` makes the nodes of a tree. `flattened` makes flat arrays, which cost less and are enough
to score the trees of cross-validation's folds.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, repeat
from typing import Any

import numpy as np
from attrs import field, frozen

from purtree.growth.frontier import Children
from purtree.growth.preparation import Problem
from purtree.prediction.forest import FlatForest
from purtree.prediction.split_table import MissingRoutes, SplitTable
from purtree.support.arrays import Floats, Ints, ranges, sizes_of, starts_of
from purtree.support.by_value import many
from purtree.support.trampoline import Recursion, run
from purtree.targets.measure import Totals
from purtree.targets.target import Target
from purtree.tree.node import Answer, Branch, Leaf, Node
from purtree.tree.schema import Schema
from purtree.tree.stats import Stats


@frozen(eq=False)
class SplitNodes:
    """The `nodes` of a layer that split, each of which becomes a `Branch`, and their splits."""

    nodes: Ints
    splits: SplitTable
    gain: Floats
    children: Children


@frozen(eq=False)
class Layer:
    """The nodes of one frontier. Their children are the nodes of the layers `below`, in turn."""

    totals: Totals
    branches: SplitNodes | None = None
    below: list["Layer"] = field(factory=list)


def subtrees(layer: Layer, problem: Problem, n: int | None = None) -> list[Node[Stats]]:
    """The subtrees of a layer's nodes, or of its first n nodes.

    This empties the layer as it goes, so that a tree of many classes is never in memory twice.
    """
    return run(_subtrees(layer, np.arange(len(layer.totals.weight))[:n], problem))


def _subtrees(layer: Layer, nodes: Ints, problem: Problem) -> Recursion[list[Node[Stats]]]:
    """Siblings are made in turn, so they lie together in memory. Walks are then twice as quick."""
    totals, branches, target = layer.totals, layer.branches, problem.target
    if branches is None or not (is_branch := np.isin(nodes, branches.nodes, kind="table")).any():
        return list(leaves_of(totals, nodes, target))
    children, gain = branches.children, branches.gain
    # A node stores its fall in impurity, even if a `SplitScore` chose its split.
    if problem.objective.measure.is_score:
        gain = falls_in_impurity(totals, branches.nodes, children, [p.totals for p in layer.below])

    # Make the children first, a part at a time, and then deal them out to their parents.
    own = branches.nodes.searchsorted(nodes[is_branch])
    sizes = sizes_of(children.starts)[own]
    places = children.places[ranges(children.starts[own], sizes)]
    firsts = starts_of(np.array([len(part.totals.weight) for part in layer.below]))
    part_of, made = firsts.searchsorted(places, "right") - 1, []
    for part, first in enumerate(firsts[:-1]):
        wanted = places[part_of == part] - first
        made.append(iter((yield _subtrees(layer.below.pop(0), wanted, problem))))
    below = map(next, map(made.__getitem__, part_of.tolist()))
    families = list(map(tuple, map(islice, repeat(below), sizes.tolist())))

    stats, impurity, *held = _node_fields(totals, nodes[is_branch], target)
    splits, routes = branches.splits.take(own).to_splits(problem.rows.schema), children.routes(own)
    inner = iter(many(Branch, stats, impurity, splits, families, routes, gain[own].tolist(), *held))
    leaves = leaves_of(totals, nodes[~is_branch], target)
    return [next(inner) if asks else next(leaves) for asks in is_branch.tolist()]


def leaves_of(totals: Totals, nodes: Ints, target: Target[Any]) -> Iterator[Leaf[Stats]]:
    return iter(many(Leaf, *_node_fields(totals, nodes, target)))


def _node_fields(
    totals: Totals, nodes: Ints, target: Target[Any]
) -> tuple[list[Stats], list[float], Sequence[Answer], list[None]]:
    """The stats, impurities, own answers and formulas of some nodes: the fields of a `Leaf`."""
    absent = [None] * len(nodes)
    held: Sequence[Answer] = absent
    if totals.answers is not None:
        held = list(map(tuple, totals.answers[nodes].tolist()))
    return target.stats(totals.figures[nodes]), totals.impurity[nodes].tolist(), held, absent


def falls_in_impurity(
    totals: Totals, nodes: Ints, children: Children, below: list[Totals]
) -> Floats:
    """Each of these nodes' impurity, less the weighted mean of its children's."""
    risks = np.concatenate([part.adjusted_weight * part.impurity for part in below])
    remaining = np.add.reduceat(risks[children.places], children.starts[:-1])
    return np.maximum(totals.impurity[nodes] - remaining / totals.adjusted_weight[nodes], 0)


def flattened(top: Layer, problem: Problem) -> FlatForest:
    """The trees of a layer's nodes, as flat arrays."""
    layers, schema, target = [top], problem.rows.schema, problem.target
    for layer in layers:  # the list grows as it is read
        layers += layer.below
    firsts = starts_of(np.array([len(layer.totals.weight) for layer in layers]))
    n_children, first_child, split = np.zeros((3, firsts[-1]), dtype=np.intp)
    every, child_ids = list[SplitNodes](), [np.arange(firsts[1])]
    n_splits, n_listed = 0, int(firsts[1])
    for layer, first in zip(layers, firsts.tolist(), strict=False):
        if branches := layer.branches:
            nodes, starts = branches.nodes + first, branches.children.starts
            n_children[nodes], first_child[nodes] = sizes_of(starts), starts[:-1] + n_listed
            split[nodes] = np.arange(len(nodes)) + n_splits
            every.append(branches)
            child_ids.append(branches.children.places + n_listed)
            n_splits, n_listed = n_splits + len(nodes), n_listed + int(starts[-1])
    # A forest lists its nodes depth by depth, with each node's children side by side.
    child_id, depths = np.concatenate(child_ids), child_ids[:1]
    while len(below := ranges(first_child[depths[-1]], n_children[depths[-1]])):
        depths.append(child_id[below])
    order, totals = np.concatenate(depths), [layer.totals for layer in layers]
    figures = np.concatenate([each.figures for each in totals])[order]
    held = [each.answers for each in totals if each.answers is not None]
    impurity = np.concatenate([each.impurity for each in totals])[order]
    answers = np.concatenate(held)[order] if held else target.answers(figures)
    shape = n_children[order], starts_of(np.array(list(map(len, depths))))
    asked = partial(_asked, every, split[order][n_children[order] > 0], schema)
    return FlatForest(*shape, schema, target, figures, impurity, answers, asked)


def _asked(
    every: list[SplitNodes], order: Ints, schema: Schema
) -> tuple[SplitTable, MissingRoutes]:
    """The splits of all the layers, and their routes for missing values, in a forest's order."""
    fallback = np.concatenate([order[:0], *(each.children.fallback for each in every)])
    surrogates = [s for each in every for s in each.children.surrogates or [()] * len(each.nodes)]
    routes = MissingRoutes.of(fallback[order], [surrogates[n] for n in order.tolist()], schema)
    return SplitTable.joined([each.splits for each in every]).take(order), routes
