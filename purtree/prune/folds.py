"""Choosing α by cross-validation (Breiman et al., 1984, section 3.4)."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Literal, TypeAlias, cast, final

import numpy as np
from attrs import evolve, frozen

from purtree.data.errors import DataError
from purtree.data.rows import Rows
from purtree.data.tables import Values, read_cells
from purtree.growth.grower import Grower
from purtree.growth.training import Training, grower_of
from purtree.prediction.losses import Losses, node_losses
from purtree.prediction.table import node_table
from purtree.prune.risks import Risk
from purtree.prune.shrinking import best_strength, shrunk_losses, strengths_for
from purtree.prune.weakest_link import Links, cost_complexity
from purtree.support import layout
from purtree.support.arrays import TIE, Floats, Ints, sum_by
from purtree.support.options import check_amount, check_choice, check_count
from purtree.support.progress import ProgressRange
from purtree.support.threads import Workers
from purtree.traits import Trait, declares
from purtree.tree.stats import S, Stats
from purtree.tree.whole import Tree

Rule: TypeAlias = Literal["minimum", "one_se"] | float

_CELLS_FOR_THREADS = 1 << 15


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
    folds: int | Values = 10,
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
    folds: int | Values = 10,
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
    alphas, risks, n_leaves = Links.of(tree, risk).steps()
    grower = grower_of(tree, training)
    rows, weight = grower.context.rows, tree.root.stats.weight
    fold, strengths = _folds(rows, folds, seed), strengths_for(tree, len(rows))
    sums = np.zeros((2 + len(strengths), len(alphas)))
    if len(rows) > 1:
        score = partial(
            held_out_sums, alphas=np.array(alphas) / weight, risk=risk, strengths=strengths
        )
        sums = _over_folds(grower, fold, score)
    errors = standard_errors(sums, weight)
    chosen = choose_step(sums[0], errors, rule)
    figures = tuple(sums[0].tolist()), tuple(errors.tolist())
    return CrossValidation(
        alphas, n_leaves, risks, *figures, chosen, best_strength(sums[:, chosen], strengths)
    )


def held_out_sums(
    tree: Tree[Stats], rows: Rows, *, alphas: Floats, risk: Risk, strengths: Floats
) -> Floats:
    """Sums `[figure, step]` for a path whose `alphas` are given per unit of weight.

    Each step is tried at the geometric mean of its range, scaled by this tree's weight.
    """
    typical = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf) * tree.root.stats.weight
    losses = node_losses(tree, rows, shrunk_losses(tree, strengths))
    return sums_by_alpha(tree, losses, typical, risk)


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


def sums_by_alpha(tree: Tree[Stats], losses: Losses, alphas: Floats, risk: Risk) -> Floats:
    """The held-out sums `[figure, alpha]` of the tree pruned at each of these rising alphas.

    A node is a branch below its own α and a leaf from there up to its parent's, so its losses
    count over two stretches of the list.
    """
    becomes_leaf = (alphas * (1 + TIE)).searchsorted(Links.of(tree, risk).alpha)
    vanishes = np.append(len(alphas), becomes_leaf[node_table(tree).parent[1:]])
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


def _over_folds(
    grower: Grower[Stats], fold: Ints, score: Callable[[Tree[Stats], Rows], Floats]
) -> Floats:
    """Grow a tree without each fold, and add up its scores on that fold."""
    rows, n_folds = grower.context.rows, int(fold.max()) + 1
    is_large = len(rows) * len(rows.schema.features) > _CELLS_FOR_THREADS
    threads = min(grower.context.workers.count, n_folds) if is_large else 1
    each_fold = grower.on_threads(max(grower.context.workers.count // threads, 1))
    abandoned, reporting, done = threading.Event(), threading.Lock(), [0.0] * n_folds

    def report(number: int, share: float) -> None:
        if abandoned.is_set():  # Ctrl-C reaches only the main thread
            raise InterruptedError
        if grower.progress:
            with reporting:
                done[number] = share
                grower.progress.advance(sum(done) / n_folds)

    def one_fold(number: int) -> Floats:
        tree = each_fold.grow(
            (fold != number).nonzero()[0], ProgressRange(lambda share: report(number, share))
        )
        return score(tree, rows.take((fold == number).nonzero()[0]))

    try:
        sums: Floats = np.sum(Workers(threads).map(one_fold, range(n_folds)), axis=0)
    finally:
        abandoned.set()
    return sums


def dealt_folds(n_rows: int, classes: Ints | None, n_folds: int, seed: int) -> Ints:
    """The rows shuffled, sorted by class if there are classes, and dealt out in turn."""
    dealt = np.random.default_rng(seed).permutation(n_rows)
    if classes is not None:
        dealt = dealt[classes[dealt].argsort(kind="stable")]
    return dealt.argsort() % n_folds


def _folds(rows: Rows, folds: int | Values, seed: int) -> Ints:
    """Each row's fold, numbered from 0 with none empty."""
    if not hasattr(folds, "__len__"):
        check_count("folds", folds, 2)
        check_count("seed", seed, 0)
        classes = rows.classes if rows.schema.target.is_categorical else None
        return dealt_folds(len(rows), classes, cast("int", folds), seed)
    labels = read_cells(folds, "folds").coded().codes
    if len(labels) != rows.n_given or labels.min() < 0:
        raise DataError(
            f"folds has {np.count_nonzero(labels >= 0)} labels for {rows.n_given} rows. "
            "Give one for each row of the table."
        )
    distinct, fold = np.unique(labels[rows.origin], return_inverse=True)
    if len(distinct) < 2:
        raise DataError("folds puts every row in the same fold. Give two or more.")
    return fold
