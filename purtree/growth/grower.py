"""Training rows, read and sorted once, from which any number of trees can grow."""

from collections.abc import Sequence
from typing import Any, Generic, final

import numpy as np
from attrs import evolve, frozen

from purtree.engine.context import GrowthContext, SearchColumns
from purtree.engine.index import level_codes, sort_columns
from purtree.growth.choosing import strictness_of
from purtree.growth.drawing import Place
from purtree.growth.grown import Grown, Layer, grown
from purtree.growth.in_memory import MemoryFrontier
from purtree.growth.limits import check_classes
from purtree.growth.preparation import Problem, constraints_of
from purtree.growth.recipe import Recipe
from purtree.growth.recursion import Watcher, grow_frontier
from purtree.growth.validation import Validation, check_validation, pre_pruned, validation_losses
from purtree.support.arrays import Floats, Ints
from purtree.support.progress import ProgressRange
from purtree.support.threads import Workers
from purtree.support.trampoline import Recursion, run
from purtree.tree.node import Node
from purtree.tree.stats import S_co, Stats
from purtree.tree.whole import Tree


@final
@frozen(eq=False)
class Grower(Generic[S_co]):
    recipe: Recipe[S_co]
    context: GrowthContext
    order: Ints  # [numeric column, position]: the rows by rising value
    multipliers: Floats | None
    validation: Validation | None
    progress: ProgressRange | None = None  # of whatever a pruner grows
    # The samples of rows that a pruner will want trees for, and a forest that ends with those.
    ahead: tuple[list[Ints], Grown] | None = None

    @staticmethod
    def of(problem: Problem, validation: Validation | None, threads: int | None) -> "Grower[Any]":
        recipe = problem.recipe
        check_classes(problem.rows, recipe)
        check_validation(validation)
        rows, searched, workers = problem.rows, problem.searched, Workers.of(threads)
        index, order = sort_columns(
            rows.schema, searched, rows.weights, recipe.split_numeric, workers
        )
        cuts = dict(zip(index.feature.tolist(), index.cuts, strict=True))
        context = GrowthContext(
            rows,
            searched,
            problem.target,
            problem.objective,
            recipe.missing,
            recipe.split_categorical,
            SearchColumns(rows.schema, cuts, len(rows), problem.directions),
            index,
            level_codes(rows.schema, searched),
            strictness_of(recipe.select),
            workers,
        )
        return Grower(recipe, context, order, problem.multipliers, validation)

    def root(self) -> MemoryFrontier:
        return self.roots([np.arange(len(self.context.rows))])

    def roots(self, samples: Sequence[Ints]) -> MemoryFrontier:
        return MemoryFrontier.of_samples(self.context, self.order, samples, self.recipe.size_limit)

    def grow(self, rows: Ints | None = None, watcher: Watcher | None = None) -> Tree[S_co]:
        frontier = self.root() if rows is None else self.roots([rows])
        return self.tree(
            self.forest(
                grow_frontier(frontier, self.recipe, Place.at(self.recipe), None, watcher)
            ).roots()[0]
        )

    def forest(self, growth: Recursion[Layer]) -> Grown:
        return grown(
            run(growth),
            self.context.rows.schema,
            self.context.target,
            self.context.objective.measure,
        )

    def tree(self, root: Node[Stats]) -> Tree[S_co]:
        tree: Tree[S_co] = self.context.target.tree(
            root, self.context.rows.schema, constraints_of(self.recipe)
        )
        if self.validation is None:
            return tree
        return pre_pruned(tree, validation_losses(tree, self.validation, self.multipliers))

    def on_threads(self, threads: int) -> "Grower[S_co]":
        return evolve(self, context=evolve(self.context, workers=Workers(threads)))

    def growth(self, samples: Sequence[Ints], progress: ProgressRange | None) -> Recursion[Layer]:
        """Of a tree for each sample of rows."""
        place = Place.at(self.recipe, (), len(samples))
        return grow_frontier(self.roots(samples), self.recipe, place, progress)
