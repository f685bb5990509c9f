"""Growing a tree on a teacher's answers, and choosing its size."""

import math
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve, frozen

from purtree.criteria.custom import CustomTarget
from purtree.criteria.regression import RegressionCriterion, squared_error
from purtree.data.features import Matrix
from purtree.data.rows import Rows
from purtree.growth.choosing import strictness_of
from purtree.growth.grower import Grower
from purtree.growth.preparation import Problem, problem_of
from purtree.growth.recipe import Recipe
from purtree.growth.refit import Recount, sent_through
from purtree.prediction.table import node_table
from purtree.prune.budget import to_leaves
from purtree.prune.risks import typical_cost
from purtree.prune.weakest_link import cost_complexity, path
from purtree.split.selection import fair_gain
from purtree.support.arrays import TIE, Floats
from purtree.support.progress import ProgressRange
from purtree.targets.classes import ClassTarget
from purtree.targets.target import Target
from purtree.traits import Trait, declares, has
from purtree.tree.meaning import Meaning
from purtree.tree.node import Node
from purtree.tree.schema import Column
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, transform

_MOST_LEAVES = 5000
_SPARE = 0.25  # of the price: splits that save as much are kept until the size is chosen


@frozen(eq=False)
class Pupil:
    """A tree of the teacher's answers, whose every leaf has enough real rows.

    Each node's impurity is its risk for a unit of weight, so the usual pruners serve.
    """

    real: Grower[Stats]
    tree: Tree[Stats]
    teacher_loss: float

    @staticmethod
    def of(
        problem: Problem,
        features: Matrix,
        answers: Floats,
        teacher_loss: float,
        price: float,
        threads: int | None,
        progress: ProgressRange,
    ) -> "Pupil":
        """The `features` and `answers` are of the real rows, and then of each copy of them."""
        made = Grower.of(_made_problem(problem, features, answers), None, threads)
        grown = made.grow(None, progress)
        # Most of it could never pay for its leaves, and need not be sent rows again.
        alpha = _SPARE * price * teacher_loss * grown.root.stats.weight
        grown = cost_complexity(_with_risks(grown, problem.target), alpha)
        real = Grower.of(problem, None, threads)
        backed = _recounted(real, grown.root, int(problem.recipe.min_leaf))
        tree = _with_risks(made.tree(_recounted(made, backed)), problem.target)
        return Pupil(real, tree, teacher_loss)

    def best(self, price: float, max_leaves: int | None) -> Tree[Stats]:
        """The subtree that minimises log(the teacher's loss + risk) + price × leaves."""
        steps = path(self.tree if max_leaves is None else to_leaves(self.tree, max_leaves))
        losses = self.teacher_loss + np.array(steps.risks) / self.tree.root.stats.weight
        losses = np.maximum(losses, TIE * losses[-1] + np.finfo(float).tiny)
        charged = np.log(losses) + price * np.array(steps.n_leaves)
        return self.finished(steps.tree(int(charged.argmin())))

    def finished(self, subtree: Tree[Stats]) -> Tree[Stats]:
        """With the real rows' counts, and the teacher's mean answers."""
        tree, table = self.real.tree(_recounted(self.real, subtree.root)), node_table(subtree)
        means = _in_full(table.answers, self.real.context.target)[table.number.argsort()].tolist()
        # `transform` meets the nodes in reverse preorder.
        answered = transform(tree, lambda node: evolve(node, answer=tuple(means.pop())))
        return evolve(answered, meaning=Meaning("estimate", "estimate"))


def _made_problem(problem: Problem, features: Matrix, answers: Floats) -> Problem:
    """A regression on the answers. On probabilities, its splits are those of Gini or entropy."""
    recipe, rows, target = problem.recipe, problem.rows, problem.target
    n_copies, n_classes = len(answers) // len(rows), len(target.column.levels)
    y = answers[:, target.followed] if n_classes <= 2 else answers
    schema = evolve(rows.schema, target=Column(target.column.name, "real"))
    weights = None if rows.weights is None else np.tile(rows.weights, n_copies)
    names = tuple(map(str, range(n_classes))) if n_classes > 2 else ()
    made = Rows(schema, features, y, weights, np.arange(len(y)), len(y), names)
    return problem_of(made, _made_recipe(recipe, target, n_copies, len(y)))


def _made_recipe(
    recipe: Recipe[Stats], target: Target[Any], n_copies: int, n_rows: int
) -> Recipe[Stats]:
    criterion, select = recipe.criterion, recipe.select
    if isinstance(target, ClassTarget):
        criterion = divergence(len(target.column.levels)) if target.is_by_entropy else squared_error
    if has(select, Trait.FAIR_GAIN):  # a made row is worth less than a real one
        select = partial(fair_gain, strictness=strictness_of(select) * math.sqrt(n_copies))
    # The limit on leaves is only a rough one, until the real rows are counted.
    min_leaf = max(math.ceil(recipe.min_leaf * n_copies / 2), n_copies, n_rows // _MOST_LEAVES)
    plain = evolve(recipe, event=None, costs=None, prune=None, select=select, min_leaf=min_leaf)
    return evolve(plain, task="regression", criterion=criterion)


def _in_full(means: Floats, target: Target[Any]) -> Floats:
    """Of two classes, only one's probability is grown on."""
    if len(target.column.levels) != 2:
        return means
    both: Floats = np.hstack([1 - means, means]).clip(0, 1)
    return both if target.followed else both[:, ::-1]


def _with_risks(tree: Tree[Stats], target: Target[Any]) -> Tree[Stats]:
    """A node's distance from the teacher, plus for classes the errors that it expects there."""
    table, n_classes = node_table(tree), len(target.column.levels)
    if not isinstance(target, ClassTarget):
        return tree
    errors = target.training_losses(_in_full(table.answers, target), table.impurity)
    errors /= typical_cost(target.costs)
    distance = table.impurity * (1 if target.is_by_entropy else n_classes)
    risks = (distance + errors)[table.number.argsort()].tolist()
    return transform(tree, lambda node: evolve(node, impurity=risks.pop()))


def _recounted(grower: Grower[Stats], root: Node[Stats], least_rows: int = 1) -> Node[Stats]:
    recount = Recount(least_rows=least_rows)
    return sent_through(grower.context, [root], grower.root().entries, recount)[0]


def _nats(chances: Floats) -> Floats:
    """The entropy of `[class, ...]`. One row is the probability of one class of two."""
    full = np.concatenate([chances, 1 - chances]) if len(chances) == 1 else chances
    nats: Floats = -(full * np.log(np.maximum(full, 1e-300))).sum(axis=0)
    return nats


def _statistics(y: Floats, centre: Floats) -> Floats:
    return np.vstack([y, _nats(np.atleast_2d(y))])


def _divergence(means: Floats) -> Floats:
    excess: Floats = np.maximum(_nats(means[:-1]) - means[-1], 0)
    return excess


@declares(Trait.CONCAVE | Trait.ORDERS_LEVELS)
def _divergence_of_two(means: Floats) -> Floats:
    return _divergence(means)


def divergence(n_classes: int) -> RegressionCriterion | CustomTarget:
    if n_classes > 2:
        return CustomTarget(_statistics, _divergence)
    return RegressionCriterion(_statistics, _divergence_of_two)
