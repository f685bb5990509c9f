"""Choosing α by cross-validation (Breiman et al., 1984, section 3.4)."""

from collections.abc import Sequence
from functools import reduce
from typing import Literal, TypeAlias, final

import numpy as np
from attrs import evolve, frozen

from purtree.data.folds import Fold, Folds, folds_of
from purtree.growth.grown import Grown
from purtree.growth.resampling import over_samples
from purtree.growth.training import Training, grower_of
from purtree.prediction.forest import Forest
from purtree.prediction.losses import Losses, node_losses
from purtree.prediction.routing import Visits
from purtree.prediction.table import node_table
from purtree.prune.risks import Risk
from purtree.prune.shrinking import best_strength, shrunk_losses, strengths_for
from purtree.prune.weakest_link import Links, cost_complexity
from purtree.support import layout
from purtree.support.arrays import TIE, Floats, sum_by
from purtree.support.options import check_amount, check_choice
from purtree.traits import Trait, declares
from purtree.tree.stats import S
from purtree.tree.whole import Tree

Rule: TypeAlias = Literal["minimum", "one_se"] | float


@final
@frozen
class CrossValidation:
    """A tree's pruning path with each step's held-out loss, and the step `chosen`.

    `cv_risks` add up the cost of the held-out mistakes, or their squares for regression.
    `shrinkage` is the strength for `shrink` that does best at the chosen step: 0 for classes.
    """

    alphas: tuple[float, ...]
    n_leaves: tuple[int, ...]
    risks: tuple[float, ...]
    cv_risks: tuple[float, ...]
    standard_errors: tuple[float, ...]
    chosen: int
    shrinkage: float

    def __str__(self) -> str:
        marks = ["chosen" if step == self.chosen else "" for step in range(len(self.alphas))]
        columns = (
            self.alphas,
            self.n_leaves,
            self.risks,
            self.cv_risks,
            self.standard_errors,
            marks,
        )
        header = ["alpha", "leaves", "training risk", "cross-validated risk", "standard error", ""]
        return layout.table(header, zip(*columns, strict=True))


@declares(Trait.CROSS_VALIDATES)
def cross_validated(
    tree: Tree[S],
    training: Training[S],
    *,
    folds: Folds = 10,
    rule: Rule = 0.02,
    risk: Risk = "error",
    seed: int = 0,
    shrink: bool = False,
) -> Tree[S]:
    """The step that `cross_validation` chooses, and if `shrink` is set, its shrinkage too.

    >>> import purtree as pt
    >>> training = pt.prepare(pt.datasets.penguins(), "species", pt.cart())
    >>> cross_validated(training.regrow(), training).n_leaves
    8
    """
    table = cross_validation(tree, training, folds=folds, rule=rule, risk=risk, seed=seed)
    pruned = cost_complexity(tree, table.alphas[table.chosen], risk)
    return evolve(pruned, shrinkage=table.shrinkage) if shrink else pruned


def cross_validation(
    tree: Tree[S],
    training: Training[S],
    *,
    folds: Folds = 10,
    rule: Rule = 0.02,
    risk: Risk = "error",
    seed: int = 0,
) -> CrossValidation:
    """Score every step of the tree's pruning path on held-out rows.

    `folds` is a number of seeded folds, stratified for classes, or a fold label for each row of
    the table. `rule` chooses the smallest tree at the "minimum" loss, within "one_se" (standard
    error) of it, or within a share of it, such as 0.02. `risk` is that of the path.

    The folds' trees are grown by the recipe, so the figures are those of the tree as it was
    grown: they know nothing of edits by hand.

    >>> import purtree as pt
    >>> training = pt.prepare(pt.datasets.penguins(), "species", pt.cart())
    >>> table = cross_validation(training.regrow(), training)
    >>> table.n_leaves[table.chosen], table.cv_risks[table.chosen]
    (8, 11.0)
    """
    check_rule(rule)
    alphas, risks, n_leaves = Links.of(node_table(tree), risk).steps()
    grower = grower_of(tree, training)
    rows, weight = grower.context.rows, tree.root.stats.weight
    strengths, every = strengths_for(tree, len(rows)), folds_of(rows, folds, seed)
    typical = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf) / weight

    def sums_on(forest: Forest, roots: Sequence[int], some: Sequence[Fold]) -> Floats:
        tested = [fold.test for fold in some]
        start = Visits(np.concatenate(tested), np.repeat(roots, list(map(len, tested))))
        losses = node_losses(forest, rows, shrunk_losses(forest, strengths), start)
        return sums_by_alpha(forest, losses, typical, risk)

    def score(forest: Grown, roots: range, which: slice) -> Floats:
        if grower.validation is None:
            return sums_on(forest, roots, every[which])
        trees = map(grower.tree, forest.roots()[roots.start :])
        return reduce(
            np.add,
            (sums_on(node_table(t), [0], [f]) for t, f in zip(trees, every[which], strict=True)),
        )

    sums = np.zeros((2 + len(strengths), len(alphas)))
    if every:
        sums = np.sum(over_samples(grower, [fold.train for fold in every], score), axis=0)
    errors = standard_errors(sums, weight)
    chosen = choose_step(sums[0], errors, rule)
    figures = tuple(sums[0].tolist()), tuple(errors.tolist())
    return CrossValidation(
        alphas, n_leaves, risks, *figures, chosen, best_strength(sums[:, chosen], strengths)
    )


def check_rule(rule: Rule) -> None:
    if isinstance(rule, str):
        check_choice("rule", rule, ("minimum", "one_se"))
    else:
        check_amount("rule", rule)


def standard_errors(sums: Floats, weight: float) -> Floats:
    """Of each step's total loss, from the sums `[figure, step]` of the rows' losses."""
    with np.errstate(over="ignore", invalid="ignore"):
        variance = np.nan_to_num(sums[1] - sums[0] * (sums[0] / weight), nan=np.inf)
    errors: Floats = np.sqrt(np.maximum(variance, 0))
    return errors


def choose_step(losses: Floats, errors: Floats, rule: Rule) -> int:
    def last_within(limit: float) -> int:
        return int((losses <= limit + TIE * losses[-1]).nonzero()[0][-1])

    best = last_within(losses.min())
    if isinstance(rule, str):
        return last_within(losses[best] + errors[best]) if rule == "one_se" else best
    return last_within(losses[best] * (1 + rule))


def sums_by_alpha(forest: Forest, losses: Losses, alphas: Floats, risk: Risk) -> Floats:
    """The held-out sums `[figure, alpha]` of trees pruned at rising alphas per unit of weight.

    A node is a branch below its own α and a leaf from there up to its parent's, so its losses
    count over two stretches of the list.
    """
    becomes_leaf = (alphas * (1 + TIE)).searchsorted(
        Links.of(forest, risk).alpha / forest.weight[forest.root]
    )
    vanishes = np.where(forest.parent < 0, len(alphas), becomes_leaf[forest.parent])
    ever_leaf, n_steps = becomes_leaf < vanishes, len(alphas) + 1
    with np.errstate(invalid="ignore"):
        changes = [
            sum_by(becomes_leaf[ever_leaf], as_leaf[ever_leaf], n_steps)
            - sum_by(vanishes[ever_leaf], as_leaf[ever_leaf], n_steps)
            + sum_by(becomes_leaf * 0, ending, n_steps)
            - sum_by(becomes_leaf, ending, n_steps)
            for as_leaf, ending in zip(losses.as_leaf, losses.ending, strict=True)
        ]
        return np.maximum(np.cumsum(changes, axis=1)[:, :-1], 0)
