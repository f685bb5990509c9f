"""Choosing α by cross-validation (Breiman et al., 1984, section 3.4)."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import reduce, wraps
from typing import ParamSpec, TypeVar

import numpy as np
from attrs import asdict, evolve

from purtree.data.folds import Fold, Folds, folds_of
from purtree.data.rows import Rows
from purtree.growth.grower import Grower, grown_before_pruning, over_samples, together
from purtree.growth.grown import Layer, flattened, subtrees
from purtree.growth.recipe import Recipe
from purtree.growth.training import Training, grower_of
from purtree.prediction.forest import FlatForest
from purtree.prediction.losses import node_losses
from purtree.prediction.routing import Visits
from purtree.prediction.table import node_table
from purtree.prune.risks import Risk
from purtree.prune.sizing import CrossValidation, LossName, Order, Plan, Rule, Sizing, plan_of
from purtree.support.arrays import Floats
from purtree.support.trampoline import run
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
    "stop_early": True,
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
    stop_early: bool = False,
) -> Tree[S]:
    """The step that `cross_validation` chooses, and if `shrink` is set, its shrinkage too.

    >>> import purtree as pt
    >>> training = pt.prepare(pt.datasets.penguins(), "species", pt.cart())
    >>> cross_validated(training.regrow(), training).n_leaves
    8
    """
    plan = Plan(folds, rule, risk, seed, shrink, loss, price, order, stop_early)
    return Sizing.pruned(*_scored(plan, tree, grower_of(tree, training)))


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
    stop_early: bool = False,
) -> CrossValidation:
    """Score every step of the tree's pruning path on held-out rows.

    `folds` is a number of seeded folds (stratified for classes), a fold label for each row of the
    table, a scikit-learn splitter, or pairs `(train, test)` of row numbers. In a recipe it may also
    name a column of labels, of which more than 20 are dealt into five folds. `rule` chooses the
    smallest tree at the "minimum" loss, within "one_se" (standard error) of it, or within a share
    of it, such as 0.02. With a `price`, it compares log(loss) + price × leaves. The steps follow
    the `order` "weakest_link" of `path`, or that of `best_first`, by this `risk`.

    `loss` is "error", "brier", "log", "squared", the criterion's own "deviance", or a function of
    the targets and `answers[row, output]`. With it and `shrink`, size and shrinkage are chosen
    together. Without it the size goes by errors, as in CART, and a shrinkage is chosen afterwards.

    With `stop_early` in best-first order, the trees stop growing where a split is almost sure to be
    pruned, and the step chosen is within the recipe's `max_leaves`. Weakest-link order ignores it.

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
    plan = Plan(folds, rule, risk, seed, shrink, loss, price, order, stop_early)
    return _scored(plan, tree, grower_of(tree, training))[1]


def grown_and_pruned(plan: Plan, grower: Grower[S]) -> tuple[Tree[S], Tree[S]]:
    """The tree on all the rows, and `cross_validated` of that tree.

    On a small table the tree and its folds' trees grow together, which is several times quicker.
    """
    grower = evolve(grower, early_stop=plan.early_stop)
    rows, progress = grower.context.rows, grower.progress
    folds = folds_of(rows, plan.folds, plan.seed)
    samples = [np.arange(len(rows)), *(fold.train for fold in folds)]
    if not folds or grower.validation is not None or len(together(grower, samples)) > 1:
        tree, rest = grown_before_pruning(grower)
        return tree, Sizing.pruned(*_scored(plan, tree, rest))
    layer = run(grower.growth(samples, progress))
    forest = flattened(layer, grower.problem)
    tree = grower.tree(subtrees(layer, grower.problem, 1)[0])
    sizing = Sizing.of(plan, tree, grower.problem, len(rows))
    sums = _held_out_sums(sizing, rows, forest, folds)
    return tree, sizing.pruned(sizing.table(sums, _tested_weight(rows, folds)))


def _scored(plan: Plan, tree: Tree[Stats], grower: Grower[Stats]) -> tuple[Sizing, CrossValidation]:
    """Grow a tree for each fold, and score the steps of `tree` by those trees."""
    rows, grower = grower.context.rows, evolve(grower, early_stop=plan.early_stop)
    sizing = Sizing.of(plan, tree, grower.problem, len(rows))
    if not (folds := folds_of(rows, plan.folds, plan.seed)):
        no_losses = np.zeros((2 * len(sizing.strengths), len(sizing.steps.alphas)))
        return sizing, sizing.table(no_losses, 1)

    def score(layer: Layer, which: slice) -> Floats:
        if grower.validation is None:
            return _held_out_sums(sizing, rows, flattened(layer, grower.problem), folds[which])
        pairs = zip(map(grower.tree, subtrees(layer, grower.problem)), folds[which], strict=True)
        return reduce(np.add, (_held_out_sums(sizing, rows, node_table(t), [f]) for t, f in pairs))

    sums = np.sum(over_samples(grower, [fold.train for fold in folds], score), axis=0)
    return sizing, sizing.table(sums, _tested_weight(rows, folds))


def _held_out_sums(sizing: Sizing, rows: Rows, forest: FlatForest, folds: list[Fold]) -> Floats:
    """The test rows' losses, `[figure, step]`. The folds' trees are the last in the forest."""
    tested, roots = [fold.test for fold in folds], np.arange(forest.n_roots)[-len(folds) :]
    start = Visits(np.concatenate(tested), roots.repeat(list(map(len, tested))))
    losses = node_losses(forest, rows, sizing.figures(forest), start)
    return sizing.steps.sums(forest, losses, sizing.steps.becomes_leaf(forest))


def _tested_weight(rows: Rows, folds: list[Fold]) -> float:
    return sum(float(rows.weights_or_ones().take(fold.test).sum()) for fold in folds)
