"""How many steps to take: the folds' trees grow side by side, until they stop improving."""

import math
from collections.abc import Iterator
from itertools import islice, repeat
from typing import Any

import numpy as np
from attrs import evolve

from purtree.data.errors import DataError
from purtree.data.folds import Fold, folds_of
from purtree.formulas.growing import plain_leaf, steps_from, subtree
from purtree.formulas.options import check_options
from purtree.formulas.sample import Sample
from purtree.formulas.selection import model_of
from purtree.growth.preparation import Problem
from purtree.growth.validation import Validation
from purtree.prune.sizing import Plan
from purtree.support.arrays import TIE, first_best
from purtree.support.progress import Progress
from purtree.tree.formula import Formula
from purtree.tree.splits import n_outcomes
from purtree.tree.whole import NodePath, Tree

MOST_LEAVES = 12  # unless `max_leaves` says otherwise
_PATIENCE = 2  # the steps that are tried beyond the best so far


def with_formulas(
    problem: Problem, plan: Plan | None, validation: Validation | None, progress: Progress | None
) -> Tree[Any]:
    """The tree of the size that the plan chooses, or without one, as large as the limits allow."""
    _check_possible(problem, validation)
    recipe, target = problem.recipe, problem.target
    if classes := target.column.levels:
        problem = evolve(problem, target=evolve(target, event=classes[target.followed]))
    every_row = Sample(problem, np.arange(len(problem.rows)))
    if classes and not np.ptp(every_row.y):  # one class has no odds
        return problem.tree(plain_leaf(every_row))
    # A forced split is one step, however many leaves it makes. Each later step adds one leaf.
    fewest, least_leaves = (1, n_outcomes(recipe.first_split)) if recipe.first_split else (0, 1)
    most = fewest + max((recipe.max_leaves or MOST_LEAVES) - least_leaves, 0)
    n_steps = _best_size(every_row, plan, range(fewest, most + 1), progress) if plan else most
    root = model_of(every_row)
    steps = {step.path: step for step in islice(steps_from(root), n_steps)}
    return problem.tree(subtree(root, (), steps))


def _check_possible(problem: Problem, validation: Validation | None) -> None:
    check_options(problem.recipe)
    name, n_classes = problem.target.column.name, len(problem.target.column.levels)
    if n_classes > 2:
        raise DataError(
            f"max_terms= needs a target of two classes, and {name!r} has {n_classes}. Leave it "
            "out, set one class against the rest, or treat the target as a number."
        )
    if problem.target.reads_table:
        raise DataError("max_terms= needs a target of one column. Fit a tree for each column.")
    if validation is not None:
        raise ValueError(
            "max_terms= does not work with validation=. To size the tree on certain rows, give "
            "folds=[(training_rows, validation_rows)]."
        )


def _best_size(sample: Sample, plan: Plan, sizes: range, progress: Progress | None) -> int:
    """The number of steps with the least held-out loss × exp(price × (leaves + terms))."""
    if len(sizes) == 1 or not (folds := folds_of(sample.problem.rows, plan.folds, plan.seed)):
        return sizes[0]
    by_size = zip(*(_held_out(sample.problem, fold) for fold in folds), strict=True)
    price, costs = plan.price * sample.family.prices, list[float]()
    for results in islice(by_size, sizes.start, sizes.stop):
        loss, parts = np.mean(results, axis=0)
        costs.append(math.log(loss) + price * parts if loss else -math.inf)
        best = int(first_best(-np.array(costs), 100 * TIE))
        if progress:
            progress(len(costs) / (len(sizes) + 1))
        if len(costs) > best + _PATIENCE:
            break
    return sizes[best]


def _held_out(problem: Problem, fold: Fold) -> Iterator[tuple[float, int]]:
    """After 0, 1, 2, ... steps: the loss on the test rows, and the number of leaves and terms."""
    root, test = model_of(Sample(problem, fold.train)), Sample(problem, fold.test)
    leaves: dict[NodePath, tuple[Sample, float, int]] = {}

    def add_leaf(path: NodePath, rows: Sample, formula: Formula) -> None:
        leaves[path] = rows, rows.loss(rows.sums(formula)), 1 + len(formula.terms)

    def totals() -> tuple[float, int]:
        _, losses, parts = zip(*leaves.values(), strict=True)
        return sum(losses), sum(parts)

    add_leaf((), test, root.formula)
    yield totals()
    for step in steps_from(root):
        parts = step.divided(leaves.pop(step.path)[0])
        for k, (rows, child) in enumerate(zip(parts, step.children, strict=True)):
            add_leaf((*step.path, k), rows, child.formula)
        yield totals()
    yield from repeat(totals())
