"""Training rows, read and sorted once, from which any number of trees can grow."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
from attrs import evolve, frozen

from purtree.engine.context import SearchColumns, SearchContext
from purtree.engine.sorting import level_codes, sort_columns
from purtree.growth.choosing import chooser
from purtree.growth.frontier import Batch, Choices, Frontier, Summary
from purtree.growth.grown import Layer, subtrees
from purtree.growth.in_memory import MemoryFrontier
from purtree.growth.position import Position
from purtree.growth.preparation import Problem
from purtree.growth.recipe import Recipe
from purtree.growth.recursion import Choose, MustStop, grow_frontier, must_stop
from purtree.growth.size_limit import check_classes
from purtree.growth.validation import Validation, check_validation, pre_pruned, validation_losses
from purtree.support.arrays import Bools, Ints, batches
from purtree.support.progress import Progress, ProgressRange
from purtree.support.threads import Workers
from purtree.support.trampoline import Recursion, run
from purtree.tree.node import Node
from purtree.tree.stats import S, S_co, Stats
from purtree.tree.whole import Tree

_GROWTH_SHARE = 0.2  # of a fit, as far as progress is concerned
R = TypeVar("R")
_ENTRIES_AT_ONCE, _COUNTS_AT_ONCE, _CELLS_FOR_THREADS = 1 << 17, 1 << 22, 1 << 15


@frozen(eq=False)
class Grower(Generic[S_co]):
    """A `Problem` whose columns are sorted, so that a tree can grow on any sample of its rows."""

    problem: Problem
    context: SearchContext
    order: Ints  # [numeric column, position]: the rows by rising value
    validation: Validation | None
    progress: ProgressRange | None  # the part of a fit's progress that is still to be reported
    # Makes a further stopping rule for each growth, beside those of the recipe.
    early_stop: Callable[[Problem], MustStop | None] | None = None

    @staticmethod
    def of(
        problem: Problem,
        validation: Validation | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> "Grower[Any]":
        recipe = problem.recipe
        check_classes(problem.rows, recipe)
        check_validation(validation)
        rows, searched, workers = problem.rows, problem.searched, Workers.of(threads)
        splitter = recipe.split_numeric
        index, order = sort_columns(rows.schema, searched, rows.weights, splitter, workers)
        cuts = dict(zip(index.feature.tolist(), index.cuts, strict=True))
        columns = SearchColumns(rows.schema, cuts, len(rows), problem.directions)
        context = SearchContext(
            rows,
            searched,
            problem.target,
            problem.objective,
            recipe.missing,
            recipe.split_categorical,
            columns,
            index,
            level_codes(rows.schema, searched),
            workers,
        )
        reporting = ProgressRange(progress) if progress else None
        return Grower(problem, context, order, validation, reporting)

    @property
    def recipe(self) -> Recipe[Any]:
        return self.problem.recipe

    def root(self) -> MemoryFrontier:
        return self.roots([np.arange(len(self.context.rows))])

    def roots(self, samples: Sequence[Ints]) -> MemoryFrontier:
        """A frontier with one root for each sample of rows."""
        return MemoryFrontier.of_samples(self.context, self.order, samples, self.recipe.size_limit)

    def growth(
        self, samples: Sequence[Ints], progress: ProgressRange | None = None
    ) -> Recursion[Layer]:
        """The recursion that grows a tree on each sample of rows."""
        position = Position.at(self.recipe, (), len(samples))
        early_stop = self.early_stop(self.problem) if self.early_stop else None
        return growth_by(self.recipe, self.roots(samples), position, progress, early_stop)

    def grow(self, rows: Ints | None = None, progress: ProgressRange | None = None) -> Tree[S_co]:
        """The unpruned tree on some rows: by default, on all."""
        rows = np.arange(len(self.context.rows)) if rows is None else rows
        return self.tree(subtrees(run(self.growth([rows], progress)), self.problem)[0])

    def tree(self, root: Node[Stats]) -> Tree[S_co]:
        """The tree with this root. If there are validation rows, it is cut back by them."""
        tree: Tree[S_co] = self.problem.tree(root)
        if self.validation is None:
            return tree
        return pre_pruned(tree, validation_losses(tree, self.validation, self.recipe.criterion))

    def on_threads(self, threads: int) -> "Grower[S_co]":
        return evolve(self, context=evolve(self.context, workers=Workers(threads)))


def growth_by(
    recipe: Recipe[Stats],
    frontier: Frontier,
    position: Position,
    progress: ProgressRange | None = None,
    early_stop: MustStop | None = None,
) -> Recursion[Layer]:
    """The recursion from a frontier, with the recipe's rules for stopping and for choosing."""

    def stopping(summary: Summary, position: Position) -> Bools:
        stops = must_stop(recipe, summary, position)
        return stops | early_stop(summary, position) if early_stop else stops

    choosing = chooser(recipe)
    if progress:
        choosing = _reporting(choosing, progress, recipe.max_depth)
    return grow_frontier(frontier, position, stopping, choosing)


def _reporting(choose: Choose, progress: ProgressRange, max_depth: int | None) -> Choose:
    """`choose`, which also reports progress after each depth.

    It guesses the depths that remain, as the halvings that would leave the largest node one row.
    """
    done, ahead = 0.0, {0: 1.0}  # the share of the work that lies at each depth and below it

    def reporting(batch: Batch, position: Position) -> Choices:
        nonlocal done
        choices, depth = choose(batch, position), position.depth
        if len(choices.node):
            depths_left = max(float(np.log2(batch.nodes.rows.max())), 2.0)
            step = ahead[depth] / min(depths_left, (max_depth or np.inf) - depth)
            done, ahead[depth + 1] = done + step * position.share, ahead[depth] - step
            progress.advance(min(done, 1.0))
        return choices

    return reporting


def grown_before_pruning(grower: Grower[S]) -> tuple[Tree[S], Grower[S]]:
    """The tree on all the rows, and a grower that reports the rest of a fit's progress."""
    whole = grower.progress
    tree = grower.grow(None, whole and whole.part(0, _GROWTH_SHARE))
    return tree, evolve(grower, progress=whole and whole.part(_GROWTH_SHARE, 1))


def together(grower: Grower[Stats], samples: Sequence[Ints]) -> list[slice]:
    """The samples in groups that are small enough to grow at once."""
    schema = grower.context.rows.schema
    width = max(len(schema.features), len(schema.target.levels))
    budget = min(_ENTRIES_AT_ONCE, _COUNTS_AT_ONCE // width)
    return batches(np.array(list(map(len, samples))), budget)


def over_samples(
    grower: Grower[Stats], samples: Sequence[Ints], use: Callable[[Layer, slice], R]
) -> list[R]:
    """`use(layer, which)` for each group. The layer holds the roots of `samples[which]`."""
    groups, rows, n_threads = together(grower, samples), grower.context.rows, 1
    if len(rows) * len(rows.schema.features) > _CELLS_FOR_THREADS:
        n_threads = min(grower.context.workers.count, len(groups))
    each = grower.on_threads(max(grower.context.workers.count // n_threads, 1))
    abandoned, reporting, done = threading.Event(), threading.Lock(), [0.0] * len(groups)

    def report(number: int, share: float) -> None:
        if abandoned.is_set():  # Ctrl-C reaches only the main thread
            raise InterruptedError
        if grower.progress:
            with reporting:
                done[number] = share
                grower.progress.advance(sum(done) / len(groups))

    def one_group(number: int) -> R:
        which, progress = groups[number], ProgressRange(partial(report, number))
        return use(run(each.growth(samples[which], progress)), which)

    try:
        return Workers(n_threads).map(one_group, range(len(groups)))
    finally:
        abandoned.set()
