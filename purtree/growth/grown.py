"""What growth returns: arrays for each depth. They become nodes only where a tree is wanted."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, final

import numpy as np
from attrs import evolve, frozen

from purtree.prediction.forest import Forest
from purtree.prediction.questions import BLEND, STOP, MissingRoutes, Questions, Surrogates
from purtree.support.arrays import Floats, Ints, ranges, starts_of
from purtree.support.bulk import many, objects
from purtree.targets.measure import Measure, Totals
from purtree.targets.target import Target
from purtree.tree.node import Answer, Branch, Leaf, Node
from purtree.tree.schema import Schema
from purtree.tree.splits import MissingRoute
from purtree.tree.stats import Stats

_NODES_AT_ONCE = 1 << 13
_PLAIN_ROUTES = {0: MissingRoute(0), 1: MissingRoute(1), BLEND: MissingRoute("blend")}


@final
@frozen(eq=False)
class Children:
    """For each node that splits, its run of `places` among the children, and its missing route."""

    starts: Ints
    places: Ints
    fallback: Ints  # a child, BLEND or STOP
    missing_weight: Floats
    surrogates: Surrogates | None = None

    def routes(self, which: Ints) -> list[MissingRoute]:
        return _routes(self.fallback, self.missing_weight, self.surrogates, which)


@final
@frozen(eq=False)
class Branching:
    """Some `nodes` of a layer, their splits, and the layers that hold their children in turn."""

    nodes: Ints
    questions: Questions
    gain: Floats
    children: Children
    below: list["Layer"]


@final
@frozen(eq=False)
class Layer:
    """Some nodes of one depth, with all that is below them."""

    totals: Totals
    branchings: list[Branching]


@final
@frozen(eq=False, slots=False)
class Grown(Forest):
    """The trees of a layer's nodes. The fields here are over their branches, in order."""

    questions: Questions
    gain: Floats
    fallback: Ints
    missing_weight: Floats
    surrogates: Surrogates | None
    holds_answers: bool

    @staticmethod
    def of(top: Layer, schema: Schema, target: Target[Any]) -> "Grown":
        layers, branchings, branch_ids, child_ids = _listed(top)
        questions = Questions.joined([b.questions for b in branchings])
        n_nodes, n_roots = sum(len(each.totals.weight) for each in layers), len(top.totals.weight)
        n_children, first_child, branch = np.zeros((3, n_nodes), dtype=np.intp)
        n_children[branch_ids] = questions.n_outcomes
        first_child[branch_ids] = starts_of(questions.n_outcomes)[:-1]
        branch[branch_ids] = np.arange(len(branch_ids))
        depths: list[Ints] = [np.arange(n_roots)]
        while len(below := ranges(first_child.take(depths[-1]), n_children.take(depths[-1]))):
            depths.append(child_ids.take(below))
        order = np.concatenate(depths)
        n_children = n_children.take(order)
        branch = branch.take(order).compress(n_children > 0)

        def by_node(arrays: Iterable[Floats]) -> Floats:
            return np.concatenate(list(arrays)).take(order, axis=0)

        def by_branch(arrays: Iterable[Floats | Ints]) -> Floats:
            joined: Floats = np.concatenate([np.zeros(0), *arrays], dtype=np.float64)
            return joined.take(branch)

        surrogates = None
        if any(b.children.surrogates for b in branchings):
            every = [s for b in branchings for s in b.children.surrogates or [()] * len(b.nodes)]
            surrogates = list(map(every.__getitem__, branch.tolist()))
        figures = by_node(layer.totals.figures for layer in layers)
        held = [layer.totals.answers for layer in layers if layer.totals.answers is not None]
        return Grown(
            n_children,
            starts_of(np.array(list(map(len, depths)))),
            schema,
            target,
            figures,
            by_node(layer.totals.impurity for layer in layers),
            by_node(held) if held else target.answers(figures),
            questions.take(branch),
            by_branch(b.gain for b in branchings),
            by_branch(b.children.fallback for b in branchings).astype(np.intp),
            by_branch(b.children.missing_weight for b in branchings),
            surrogates,
            bool(held),
        )

    def asked(self) -> tuple[Questions, MissingRoutes]:
        return self.questions, MissingRoutes.of(self.fallback, self.surrogates, self.schema)

    def roots(self, n: int | None = None) -> list[Node[Stats]]:
        """The trees as nodes: the first n, or else all."""
        index = (
            np.arange(len(self)) if n is None or n == self.n_roots else (self.root < n).nonzero()[0]
        )
        branch, nodes = (~self.is_leaf).cumsum() - 1, np.empty(len(self), dtype=object)
        routes_of = partial(_routes, self.fallback, self.missing_weight, self.surrogates)
        # From the last node back, a piece at a time: the collector has to read every long list.
        for stop in range(len(index), 0, -_NODES_AT_ONCE):
            piece = index[max(stop - _NODES_AT_ONCE, 0) : stop]
            is_leaf = self.is_leaf.take(piece)
            leaf, inner = piece.compress(is_leaf), piece.compress(~is_leaf)
            nodes[leaf] = objects(many(Leaf, *self._described(leaf), self._held(leaf)))
            own = branch.take(inner)
            splits, routes = self.questions.take(own).splits(self.schema), routes_of(own)
            described = self._described(inner)
            gain = self.gain.take(own).tolist()
            held = self._held(inner)
            first, size = self.first_child.take(inner), self.n_children.take(inner)
            for start, end in list(pairwise(inner.searchsorted(self.depth_starts).tolist()))[::-1]:
                if start < end:
                    at = slice(start, end)
                    below = _in_runs(nodes.take(ranges(first[at], size[at])).tolist(), size[at])
                    stats, impurity = (column[at] for column in described)
                    made = many(
                        Branch, stats, impurity, splits[at], below, routes[at], gain[at], held[at]
                    )
                    nodes[inner[at]] = objects(made)
        roots: list[Node[Stats]] = nodes[: n or self.n_roots].tolist()
        return roots

    def _described(self, index: Ints) -> tuple[list[Stats], list[float]]:
        return self.target.stats(self.figures.take(index, axis=0)), self.impurity[index].tolist()

    def _held(self, index: Ints) -> Sequence[Answer]:
        if not self.holds_answers:
            return [None] * len(index)
        return list(map(tuple, self.own_answers[index].tolist()))


def _listed(top: Layer) -> tuple[list[Layer], list[Branching], Ints, Ints]:
    """Every layer and branching; and by their place in those layers, the branches and children."""
    layers, branchings = [top], list[Branching]()
    branch_ids: list[Ints] = [np.zeros(0, dtype=np.intp)]
    child_ids = branch_ids.copy()
    first, n_nodes = 0, len(top.totals.weight)
    for layer in layers:  # which grows as it is read
        for branching in layer.branchings:
            branchings.append(branching)
            layers += branching.below
            branch_ids.append(branching.nodes + first)
            child_ids.append(branching.children.places + n_nodes)
            n_nodes += len(branching.children.places)
        first += len(layer.totals.weight)
    return layers, branchings, np.concatenate(branch_ids), np.concatenate(child_ids)


def _in_runs(nodes: list[Node[Stats]], sizes: Ints) -> list[tuple[Node[Stats], ...]]:
    if len(nodes) == 2 * len(sizes):
        return list(zip(nodes[::2], nodes[1::2], strict=True))
    return [tuple(nodes[first:stop]) for first, stop in pairwise(starts_of(sizes).tolist())]


def grown(top: Layer, schema: Schema, target: Target[Any], measure: Measure) -> Grown:
    """A branch's gain is its fall in impurity, even if a score chose its split."""
    forest = Grown.of(top, schema, target)
    if not measure.is_score:
        return forest
    risk = forest.adjusted_weight * forest.impurity
    fall = np.maximum(risk - forest.child_sums(risk), 0) / forest.adjusted_weight
    return evolve(forest, gain=fall[~forest.is_leaf])


def _routes(
    fallback: Ints, missing_weight: Floats, surrogates: Surrogates | None, branch: Ints
) -> list[MissingRoute]:
    def route(to: int, weight: float, number: int) -> MissingRoute:
        stand_ins = surrogates[number] if surrogates else ()
        return MissingRoute(
            "blend" if to == BLEND else "stop" if to == STOP else to, weight, stand_ins
        )

    shared = {} if surrogates else _PLAIN_ROUTES
    listed = fallback[branch].tolist(), missing_weight[branch].tolist()
    return [
        (not weight and shared.get(to)) or route(to, weight, number)
        for to, weight, number in zip(*listed, branch.tolist(), strict=True)
    ]
