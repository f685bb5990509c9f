"""From held-out losses to a size and a shrinkage, wherever the held-out rows are kept."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, final

import numpy as np
from attrs import evolve, frozen

from purtree.data.rows import Targets
from purtree.prediction.forest import Forest
from purtree.prediction.losses import RowFigures
from purtree.prediction.table import cut
from purtree.prune.risks import Risk
from purtree.prune.steps import Order, Steps
from purtree.support import layout
from purtree.support.arrays import TIE, Floats, Ints, first_best
from purtree.support.options import check_amount, check_choice
from purtree.targets.target import Loss, Target
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

Rule: TypeAlias = Literal["minimum", "one_se"] | float
LossName: TypeAlias = Literal["error", "brier", "log", "squared", "deviance"]
# The strengths of shrinkage that are tried, in rows of average weight.
_AFTER_SIZING, _WITH_SIZING = (0.0, 1.0, 3.0, 10.0, 30.0, 100.0), (3.0, 10.0, 30.0, 100.0, 300.0)
_LEAST_BENEFIT = 0.002  # of the held-out loss: for less, plain means are the clearer answer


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


@final
@frozen(eq=False)
class Sizing:
    """The options of `cross_validation`, made ready for one tree."""

    tree: Tree[Any]
    steps: Steps
    loss: Loss
    strengths: Floats
    is_joint: bool  # the size is chosen under shrinkage, and not before it
    shrink: bool
    rule: Rule
    price: float

    @staticmethod
    def of(
        tree: Tree[Stats],
        target: Target[Any],
        n_rows: float,
        *,
        loss: LossName | Loss | None,
        shrink: bool,
        rule: Rule,
        risk: Risk,
        price: float,
        order: Order,
    ) -> "Sizing":
        check_rule(rule)
        check_amount("price", price, most=1)
        named = target.answer_losses()
        if not callable(loss):
            check_choice("loss", loss or "error", tuple(named))
        strengths: Sequence[float] = _WITH_SIZING if shrink else (0.0,)
        if loss is None:
            strengths = (0.0,) if tree.classes else _AFTER_SIZING
        return Sizing(
            tree,
            Steps.of(tree, order, risk),
            _checked(loss) if callable(loss) else named[loss or "error"],
            np.array(strengths) * (tree.root.stats.weight / n_rows),
            loss is not None,
            shrink,
            rule,
            price,
        )

    def figures(self, forest: Forest) -> RowFigures:
        """Each row's loss at each strength, then the squares of those that choose the size."""
        shrunk = list(map(forest.shrunk_answers, self.strengths.tolist()))

        def figures(truth: Targets, node: Ints) -> Floats:
            losses = np.array([self.loss(truth, answers.take(node, axis=0)) for answers in shrunk])
            return np.concatenate([losses, np.square(losses if self.is_joint else losses[:1])])

        return figures

    def table(self, sums: Floats, weight: float) -> CrossValidation:
        """From the `figures` of rows of this total weight, summed to `[figure, step]`."""
        (losses, squares), steps = np.split(sums, [len(self.strengths)]), self.steps
        step = np.arange(len(steps.alphas))
        strength = first_best(-losses.T, TIE * losses[0, -1]) if self.is_joint else step * 0
        loss = losses[strength, step]
        errors = _standard_errors(loss, squares[strength, step], weight)
        chosen = _chosen_step(loss, errors, self.price * np.array(steps.n_leaves), self.rule)
        best = strength[chosen]
        if not self.is_joint and losses[:, chosen].min() < loss[chosen] * (1 - _LEAST_BENEFIT):
            best = losses[:, chosen].argmin()
        figures = tuple(loss.tolist()), tuple(errors.tolist())
        return CrossValidation(
            steps.alphas, steps.n_leaves, steps.risks, *figures, chosen, float(self.strengths[best])
        )

    def pruned(self, table: CrossValidation) -> Tree[Any]:
        tree = cut(self.tree, self.steps.own <= table.chosen)
        return evolve(tree, shrinkage=table.shrinkage) if self.shrink else tree


def _checked(loss: Loss) -> Loss:
    def checked(truth: Targets, answers: Floats) -> Floats:
        losses = np.asarray(loss(truth, answers), dtype=np.float64)
        if losses.shape != (len(truth),) or not (losses >= 0).all():
            raise ValueError(
                "loss= must give a number of 0 or more for each row, from (y, answers)."
            )
        return losses

    return checked


def check_rule(rule: Rule) -> None:
    if isinstance(rule, str):
        check_choice("rule", rule, ("minimum", "one_se"))
    else:
        check_amount("rule", rule)


def _standard_errors(losses: Floats, squares: Floats, weight: float) -> Floats:
    """Of each step's total loss."""
    with np.errstate(over="ignore", invalid="ignore"):
        variance = np.nan_to_num(squares - losses * (losses / weight), nan=np.inf)
    errors: Floats = np.sqrt(np.maximum(variance, 0))
    return errors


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
