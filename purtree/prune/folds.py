"""Choosing α by cross-validation (Breiman et al., 1984, section 3.4)."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce, wraps
from typing import ParamSpec, TypeVar

import numpy as np
from attrs import asdict

from purtree.data.folds import Fold, Folds, folds_of
from purtree.growth.grower import Grower
from purtree.growth.grown import Grown
from purtree.growth.recipe import Recipe
from purtree.growth.resampling import over_samples
from purtree.growth.training import Training, grower_of
from purtree.prediction.forest import Forest
from purtree.prediction.losses import node_losses
from purtree.prediction.routing import Visits
from purtree.prediction.table import node_table
from purtree.prune.risks import Risk
from purtree.prune.sizing import CrossValidation, LossName, Plan, Rule, Sizing, plan_of
from purtree.prune.steps import Order
from purtree.support.arrays import Floats
from purtree.targets.target import Loss
from purtree.traits import Trait, declares, has
from purtree.tree.stats import S, Stats
from purtree.tree.whole import Tree

P = ParamSpec("P")
R = TypeVar("R")
PRICE = 0.0006  # a leaf must lower the held-out loss by this share
RECOMMENDED = {
    "folds": 5,
    "loss": "deviance",
    "risk": "both",
    "order": "best_first",
    "shrink": True,
    "rule": "minimum",
    "price": PRICE,
}


def _following_the_recipe(function: Callable[P, R]) -> Callable[P, R]:
    """Unless a `loss` is given, the options default to those of a recommended recipe's training."""

    @wraps(function)
    def following(*given: P.args, **options: P.kwargs) -> R:
        training = given[1] if len(given) > 1 else options.get("training")
        if isinstance(training, Training) and "loss" not in options:
            for name, value in _recommended_options(training.recipe).items():
                options.setdefault(name, value)
        return function(*given, **options)

    return following


def _recommended_options(recipe: Recipe[Stats]) -> Mapping[str, object]:
    """Such a recipe is known by its pruning or, if it has none, by its fair gain."""
    if recipe.prune is None:
        return RECOMMENDED if has(recipe.select, Trait.FAIR_GAIN) else {}
    plan = plan_of(recipe.prune)
    return asdict(plan, recurse=False) if plan and plan.loss == "deviance" and plan.price else {}


@declares(Trait.CROSS_VALIDATES)
@_following_the_recipe
def cross_validated(
    tree: Tree[S],
    training: Training[S],
    *,
    folds: Folds = 10,
    rule: Rule = 0.02,
    risk: Risk = "error",
    seed: int = 0,
    shrink: bool = False,
    loss: LossName | Loss | None = None,
    price: float = 0.0,
    order: Order = "weakest_link",
) -> Tree[S]:
    """The step that `cross_validation` chooses, and if `shrink` is set, its shrinkage too.

    >>> import purtree as pt
    >>> training = pt.prepare(pt.datasets.penguins(), "species", pt.cart())
    >>> cross_validated(training.regrow(), training).n_leaves
    8
    """
    plan = Plan(folds, rule, risk, seed, shrink, loss, price, order)
    sizing, table = _scored(plan, tree, grower_of(tree, training))
    return sizing.pruned(table)


@_following_the_recipe
def cross_validation(
    tree: Tree[S],
    training: Training[S],
    *,
    folds: Folds = 10,
    rule: Rule = 0.02,
    risk: Risk = "error",
    seed: int = 0,
    shrink: bool = False,
    loss: LossName | Loss | None = None,
    price: float = 0.0,
    order: Order = "weakest_link",
) -> CrossValidation:
    """Score every step of the tree's pruning path on held-out rows.

    `folds` is a number of seeded folds (stratified for classes), a fold label for each row of the
    table, a scikit-learn splitter, or pairs `(train, test)` of row numbers. `rule` chooses the
    smallest tree at the "minimum" loss, within "one_se" (standard error) of it, or within a share
    of it, such as 0.02. With a `price`, it compares log(loss) + price × leaves. The steps follow
    the `order` "weakest_link" of `path`, or that of `best_first`, by this `risk`.

    `loss` is "error", "brier", "log", "squared", the criterion's own "deviance", or a function of
    the targets and `answers[row, output]`. With it and `shrink`, size and shrinkage are chosen
    together. Without it the size goes by errors, as in CART, and a shrinkage is chosen afterwards.

    The defaults are `cart`'s. On a training of `classifier`, `regressor` or `survival` they are
    that recipe's own, so that the table explains what `fit` chose, unless a `loss` is given.

    The folds' trees are grown by the recipe, so the figures are those of the tree as it was
    grown: they know nothing of edits by hand.

    >>> import purtree as pt
    >>> training = pt.prepare(pt.datasets.penguins(), "species", pt.cart())
    >>> table = cross_validation(training.regrow(), training)
    >>> table.n_leaves[table.chosen], table.cv_risks[table.chosen]
    (8, 11.0)
    """
    plan = Plan(folds, rule, risk, seed, shrink, loss, price, order)
    return _scored(plan, tree, grower_of(tree, training))[1]


def _scored(plan: Plan, tree: Tree[Stats], grower: Grower[Stats]) -> tuple[Sizing, CrossValidation]:
    rows = grower.context.rows
    sizing = Sizing.of(plan, tree, grower.context.target, len(rows))
    return sizing, _table(sizing, grower, folds_of(rows, plan.folds, plan.seed))


def _table(sizing: Sizing, grower: Grower[Stats], every: list[Fold]) -> CrossValidation:
    rows, steps = grower.context.rows, sizing.steps

    def sums_on(forest: Forest, roots: Sequence[int], some: Sequence[Fold]) -> Floats:
        tested = [fold.test for fold in some]
        start = Visits(np.concatenate(tested), np.repeat(roots, list(map(len, tested))))
        losses = node_losses(forest, rows, sizing.figures(forest), start)
        return steps.sums(forest, losses, steps.becomes_leaf(forest))

    def score(forest: Grown, roots: range, which: slice) -> Floats:
        if grower.validation is None:
            return sums_on(forest, roots, every[which])
        trees = map(grower.tree, forest.roots()[roots.start :])
        return reduce(
            np.add,
            (sums_on(node_table(t), [0], [f]) for t, f in zip(trees, every[which], strict=True)),
        )

    if not every:
        return sizing.table(np.zeros((2 * len(sizing.strengths), len(steps.alphas))), 1)
    sums = np.sum(over_samples(grower, [fold.train for fold in every], score), axis=0)
    tested_weight = sum(float(rows.weights_or_ones().take(fold.test).sum()) for fold in every)
    return sizing.table(sums, tested_weight)
