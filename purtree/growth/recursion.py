"""The grower: it takes all the nodes of one depth, and returns their finished subtrees."""

from collections.abc import Callable
from itertools import pairwise
from typing import Protocol, final

import numpy as np
from attrs import evolve, frozen

from purtree.growth.recipe import Recipe
from purtree.growth.summary import Summary, stopping_rules
from purtree.growth.survey import Choices, Survey
from purtree.split.selection import highest_gain
from purtree.support.arrays import Ints
from purtree.support.bulk import collector_paused, many
from purtree.support.trampoline import Recursion
from purtree.tree.node import Branch, Leaf, Node
from purtree.tree.splits import MissingRoute, Split
from purtree.tree.stats import Stats


@final
@frozen(eq=False)
class Fork:
    """For each node that splits, its missing route and its run of `children` in the next level."""

    routes: list[MissingRoute]
    starts: Ints
    children: Ints


class Level(Protocol):
    """The nodes of one depth, wherever their rows are kept."""

    def summary(self) -> Summary: ...

    def batches(self, nodes: Ints) -> list[Ints]:
        """These nodes in groups small enough to search at once."""

    def open(self, summary: Summary, nodes: Ints) -> "Batch": ...


class Batch(Protocol):
    """Some nodes of a level, ready to be searched."""

    def survey(self, *, winners_only: bool = False) -> Survey:
        """With `winners_only`, only each node's highest gain need be true."""

    def divide(self, choices: Choices) -> tuple[Fork, Level]: ...


@final
@frozen
class Span:
    """The stretch of the whole job, from 0 to 1, that a call is responsible for."""

    report: Callable[[float], object]
    start: float = 0.0
    stop: float = 1.0

    def advance(self, share: float) -> None:
        self.report(self.part(share, 1).start)

    def part(self, start: float, stop: float) -> "Span":
        length = self.stop - self.start
        return evolve(self, start=self.start + start * length, stop=self.start + stop * length)


def grow_level(
    level: Level, recipe: Recipe[Stats], depth: int, span: Span | None
) -> Recursion[list[Node[Stats]]]:
    summary = level.summary()
    stops = np.logical_or.reduce(list(stopping_rules(summary, recipe, depth).values()))
    pending = level.batches((~stops).nonzero()[0])
    branches: dict[int, Node[Stats]] = {}
    for number, nodes in enumerate(pending, start=1):
        batch = level.open(summary, nodes)
        if number == len(pending):
            del level  # or every depth would keep its row order alive
        choices = batch.survey(winners_only=recipe.select is highest_gain).choose(recipe)
        if not choices.splits:
            continue
        fork, below = batch.divide(choices)
        rest = span and _advance(
            span.part((number - 1) / len(pending), number / len(pending)), summary, recipe, depth
        )
        call = grow_level(below, recipe, depth + 1, rest)
        del batch, below
        subtrees = yield call
        branches |= assemble(
            summary, nodes.take(choices.node), choices.splits, choices.gain.tolist(), fork, subtrees
        )
    return with_leaves(summary, branches)


def assemble(
    summary: Summary,
    nodes: Ints,
    splits: list[Split],
    gains: list[float],
    fork: Fork,
    subtrees: list[Node[Stats]],
) -> dict[int, Node[Stats]]:
    """A branch for each of the nodes that split."""
    in_order = tuple(map(subtrees.__getitem__, fork.children.tolist()))
    numbers = nodes.tolist()
    with collector_paused():
        children = [in_order[first:stop] for first, stop in pairwise(fork.starts.tolist())]
    stats = list(map(summary.stats.__getitem__, numbers))
    impurity = summary.impurity.take(nodes).tolist()
    return dict(
        zip(
            numbers,
            many(Branch, stats, impurity, splits, children, fork.routes, gains),
            strict=True,
        )
    )


def with_leaves(summary: Summary, branches: dict[int, Node[Stats]]) -> list[Node[Stats]]:
    ends = [node for node in range(len(summary.stats)) if node not in branches]
    leaves = iter(
        many(Leaf, list(map(summary.stats.__getitem__, ends)), summary.impurity.take(ends).tolist())
    )
    return [
        branches[node] if node in branches else next(leaves) for node in range(len(summary.stats))
    ]


def _advance(span: Span, summary: Summary, recipe: Recipe[Stats], depth: int) -> Span:
    """Report one level done, of as many as halving its largest node would take."""
    levels_left = max(float(np.log2(summary.n_entries.max())), 2.0)
    if recipe.max_depth is not None:
        levels_left = min(levels_left, recipe.max_depth - depth)
    span.advance(1 / levels_left)
    return span.part(1 / levels_left, 1)
