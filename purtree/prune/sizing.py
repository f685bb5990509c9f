"""From held-out losses to a size and a shrinkage, wherever the held-out rows are kept."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, TypeAlias, final, get_args

import numpy as np
from attrs import evolve, fields_dict, frozen

from purtree.data.folds import Folds
from purtree.data.rows import Targets
from purtree.growth.preparation import Problem
from purtree.prediction.forest import FlatForest
from purtree.prediction.losses import Losses, RowFigures
from purtree.prediction.table import cut, node_table
from purtree.prune.budget import best_branches
from purtree.prune.early_stopping import EarlyStop, stopped_early
from purtree.prune.greedy import leaves_after
from purtree.prune.risks import Risk, node_risks
from purtree.prune.weakest_link import Links
from purtree.support import layout
from purtree.support.arrays import TIE, Floats, Ints, first_best, sum_by
from purtree.support.checks import check_amount, check_choice
from purtree.targets.target import Loss
from purtree.traits import Trait, has, options_of, steps_of
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

Order: TypeAlias = Literal["weakest_link", "best_first"]
_SIZE_RATIO = 1.12
Rule: TypeAlias = Literal["minimum", "one_se"] | float
LossName: TypeAlias = Literal["error", "brier", "log", "squared", "deviance"]
# The strengths of shrinkage that are tried, in rows of average weight.
_AFTER_SIZING, _WITH_SIZING = (0.0, 1.0, 3.0, 10.0, 30.0, 100.0), (3.0, 10.0, 30.0, 100.0, 300.0)
_LEAST_BENEFIT = 0.002  # of the held-out loss: for less, plain means are the clearer answer


@frozen(eq=False)
class Steps:
    """A list of ever smaller subtrees of one tree, and the matching subtrees of other trees."""

    alphas: tuple[float, ...]
    risks: tuple[float, ...]
    n_leaves: tuple[int, ...]
    # For each node of the folds' trees, the first step that makes it a leaf.
    becomes_leaf: Callable[[FlatForest], Ints]
    own: Ints  # the same for the tree itself

    @staticmethod
    def of(tree: Tree[Stats], order: Order, risk: Risk, max_leaves: int | None) -> "Steps":
        """Under `max_leaves`, best-first steps pass through a tree's best subtree of that size."""
        if order == "weakest_link":
            return _weakest_link(node_table(tree), risk)
        return _best_first(node_table(tree), risk, max_leaves)

    def sums(self, forest: FlatForest, losses: Losses, becomes_leaf: Ints) -> Floats:
        """The held-out sums `[figure, step]`.

        A node is a branch before its own step, and a leaf from there up to its parent's, so its
        losses count over two stretches of the list.
        """
        n_steps = len(self.alphas)
        becomes_leaf = np.where(forest.is_forced, n_steps, becomes_leaf)
        vanishes = np.where(forest.parent < 0, n_steps, becomes_leaf[forest.parent])
        ever_leaf = (becomes_leaf < vanishes).nonzero()[0]
        first, last = becomes_leaf.take(ever_leaf), vanishes.take(ever_leaf)
        start, at = np.zeros_like(becomes_leaf), partial(sum_by, n_groups=n_steps + 1)
        with np.errstate(invalid="ignore"):
            changes = [
                at(first, leaf) - at(last, leaf) + at(start, ending) - at(becomes_leaf, ending)
                for leaf, ending in zip(losses.as_leaf[:, ever_leaf], losses.ending, strict=True)
            ]
            sums = np.cumsum(changes, axis=1)[:, :-1]
            # A user's loss may be negative. Any other total is below 0 only by rounding.
            return np.where(
                losses.as_leaf.min(axis=1, keepdims=True) < 0, sums, np.maximum(sums, 0)
            )


def _weakest_link(table: FlatForest, risk: Risk) -> Steps:
    """Other trees are tried at the geometric mean of each step's range of α, by unit of weight."""
    links = Links.of(table, risk)
    alphas, risks, n_leaves = links.steps()
    typical = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf) / table.weight[0]

    def becomes_leaf(forest: FlatForest) -> Ints:
        alpha = Links.of(forest, risk).alpha / forest.weight[forest.root]
        return np.asarray((typical * (1 + TIE)).searchsorted(alpha))

    return Steps(alphas, risks, n_leaves, becomes_leaf, np.searchsorted(alphas, links.alpha))


def _best_first(table: FlatForest, risk: Risk, most: int | None) -> Steps:
    """Sizes on a geometric grid. A step's α is what the step before saves for each further leaf."""

    def leaves_in(forest: FlatForest) -> Ints:
        best = None
        if most and most < np.bincount(forest.root, forest.is_leaf).max():
            best = best_branches(forest, node_risks(forest, "impurity"), most)
        return leaves_after(forest, node_risks(forest, risk), best)

    risks, leaves = node_risks(table, risk), leaves_in(table)
    branch = leaves.argsort()[: (~table.is_leaf).sum()]
    sizes = np.append(1, leaves[branch])
    totals = risks[0] + np.append(0, (table.child_sums(risks) - risks)[branch].cumsum())
    grid = np.rint(_SIZE_RATIO ** np.arange(math.log(sizes[-1], _SIZE_RATIO) + 1))
    grid = np.append(grid, min(most or 1, len(table)))
    grid = np.maximum(grid, table.n_children[0] * table.is_forced[0])
    kept = np.unique(sizes.searchsorted(grid, "right") - 1)[::-1]
    sizes, totals = sizes[kept], np.maximum(totals[kept], 0 if risks.min() >= 0 else -np.inf)
    alphas = np.append(0, np.diff(totals) / -np.diff(sizes))
    return Steps(
        tuple(alphas.tolist()),
        tuple(totals.tolist()),
        tuple(sizes.tolist()),
        lambda forest: (-sizes).searchsorted(-leaves_in(forest), "right"),
        (-sizes).searchsorted(-leaves, "right"),
    )


@final
@frozen
class CrossValidation:
    """A tree's pruning path with each step's held-out loss, and the step `chosen`.

    `cv_risks` add up the held-out losses: by default, the cost of mistakes or their squares.
    `shrinkage` is the strength for `shrink` that does best at the chosen step.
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
        figures = self.alphas, self.n_leaves, self.risks, self.cv_risks, self.standard_errors
        columns = *figures, marks
        header = ["alpha", "leaves", "training risk", "cross-validated risk", "standard error", ""]
        return layout.table(header, zip(*columns, strict=True))


@frozen(eq=False)
class Plan:
    """The options of `cross_validation`, which describes each of them."""

    folds: Folds
    rule: Rule
    risk: Risk
    seed: int
    shrink: bool
    loss: LossName | Loss | None
    price: float
    order: Order
    stop_early: bool

    def __attrs_post_init__(self) -> None:
        if isinstance(self.rule, str):
            check_choice("rule", self.rule, ("minimum", "one_se"))
        else:
            check_amount("rule", self.rule)
        check_amount("price", self.price, most=1)
        check_choice("order", self.order, get_args(Order))

    @property
    def is_joint(self) -> bool:
        """Whether size and shrinkage are chosen together. Otherwise the size is chosen first."""
        return self.loss is not None

    def early_stop(self, problem: Problem) -> EarlyStop | None:
        """A new rule for one growth, if the plan has one. The rule goes by best-first order.

        It also goes by shares of the risk, which mean nothing unless a pure node's is 0.
        """
        stops = self.stop_early and self.order == "best_first"
        stops &= not problem.objective.measure.has_floor
        return EarlyStop(problem, self.price) if stops else None


def plan_of(pruner: object) -> Plan | None:
    """The plan of a recipe's pruner, if its first step is `cross_validated`."""
    if not has(steps_of(pruner)[0], Trait.CROSS_VALIDATES):
        return None
    return Plan(*map(options_of(pruner).__getitem__, fields_dict(Plan)))


@frozen(eq=False)
class Sizing:
    """A plan applied to one tree: the subtrees and the strengths of shrinkage to choose among."""

    plan: Plan
    tree: Tree[Any]
    steps: Steps
    loss: Loss
    strengths: Floats
    max_leaves: int | None
    has_floor: bool = False  # see `Measure.has_floor`

    @staticmethod
    def of(plan: Plan, tree: Tree[Stats], problem: Problem, n_rows: float) -> "Sizing":
        named = problem.target.answer_losses()
        if not callable(plan.loss):
            check_choice("loss", plan.loss or "error", tuple(named))
        loss = _checked(plan.loss) if callable(plan.loss) else named[plan.loss or "error"]
        strengths: Sequence[float] = _WITH_SIZING if plan.shrink else (0.0,)
        if not plan.is_joint:
            strengths = (0.0,) if tree.classes else _AFTER_SIZING
        row_weight, max_leaves = tree.root.stats.weight / n_rows, None
        if rule := plan.early_stop(problem):
            tree, max_leaves = stopped_early(tree, rule, row_weight), problem.recipe.max_leaves
        steps = Steps.of(tree, plan.order, plan.risk, max_leaves)
        tried, has_floor = np.array(strengths) * row_weight, problem.objective.measure.has_floor
        return Sizing(plan, tree, steps, loss, tried, max_leaves, has_floor)

    def figures(self, forest: FlatForest) -> RowFigures:
        """Each row's loss at each strength, then the squares of those that choose the size."""
        shrunk = list(map(forest.shrunk_answers, self.strengths.tolist()))
        is_joint = self.plan.is_joint

        def figures(truth: Targets, node: Ints) -> Floats:
            losses = np.array([self.loss(truth, answers.take(node, axis=0)) for answers in shrunk])
            return np.concatenate([losses, np.square(losses if is_joint else losses[:1])])

        return figures

    def table(self, sums: Floats, weight: float) -> CrossValidation:
        """From the `figures` of rows of this total weight, summed to `[figure, step]`."""
        steps, plan = self.steps, self.plan
        losses, squares = np.split(sums, [len(self.strengths)])
        step = np.arange(len(steps.alphas))
        strength = first_best(-losses.T, TIE * abs(losses[0, -1])) if plan.is_joint else step * 0
        loss = losses[strength, step]
        errors = _standard_errors(loss, squares[strength, step], weight)
        charge = plan.price * np.array(steps.n_leaves)
        lacks_zero = loss.min() < 0 or (self.has_floor and plan.price > 0)
        compared = _on_their_spread(loss, errors, weight) if lacks_zero else loss
        chosen = _chosen_step(compared, errors, charge, plan.rule)
        # Where a larger tree would do better, that says more than the noise among the small ones.
        chosen = max(chosen, sum(n > (self.max_leaves or n) for n in steps.n_leaves))
        best, benefit = strength[chosen], _LEAST_BENEFIT * abs(loss[chosen])
        if not plan.is_joint and losses[:, chosen].min() < loss[chosen] - benefit:
            best = losses[:, chosen].argmin()
        figures = tuple(loss.tolist()), tuple(errors.tolist())
        shrinkage = float(self.strengths[best])
        return CrossValidation(
            steps.alphas, steps.n_leaves, steps.risks, *figures, chosen, shrinkage
        )

    def pruned(self, table: CrossValidation) -> Tree[Any]:
        tree = cut(self.tree, self.steps.own <= table.chosen)
        return evolve(tree, shrinkage=table.shrinkage) if self.plan.shrink else tree


def _checked(loss: Loss) -> Loss:
    def checked(truth: Targets, answers: Floats) -> Floats:
        losses = np.asarray(loss(truth, answers), dtype=np.float64)
        if losses.shape != (len(truth),) or not (losses > -np.inf).all():
            raise ValueError("loss= must give a number for each row, from (y, answers).")
        return losses

    return checked


def _standard_errors(losses: Floats, squares: Floats, weight: float) -> Floats:
    """Of each step's total loss."""
    with np.errstate(over="ignore", invalid="ignore"):
        variance = np.nan_to_num(squares - losses * (losses / weight), nan=np.inf)
    errors: Floats = np.sqrt(np.maximum(variance, 0))
    return errors


def _on_their_spread(losses: Floats, errors: Floats, weight: float) -> Floats:
    """Losses that have no natural zero, all moved by one amount so that shares of them make sense.

    The least becomes the weight times a row's standard deviation, about as a squared error is.
    """
    best = losses.argmin()
    return np.asarray(losses - losses[best] + errors[best] * math.sqrt(weight))


def _chosen_step(losses: Floats, errors: Floats, charge: Floats, rule: Rule) -> int:
    """The rule's choice, by log(loss) + charge."""
    factor = np.exp(np.minimum(charge, 100))
    losses, errors = losses * factor, errors * factor

    def last_within(limit: float) -> int:
        return int((losses <= limit + TIE * losses[-1]).nonzero()[0][-1])

    best = last_within(losses.min())
    if isinstance(rule, str):
        return last_within(losses[best] + errors[best]) if rule == "one_se" else best
    return last_within(losses[best] * (1 + rule))
