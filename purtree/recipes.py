"""The named algorithms, each a short composition of parts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Unpack

from attrs import evolve
from toolz import curry

from purtree import criteria, prune, split
from purtree.criteria.survival import relative_rate
from purtree.data.errors import warn
from purtree.data.folds import Folds, GroupLabels, are_labels
from purtree.formulas.options import check_options
from purtree.growth.options import MEANINGS, ClassOptions, RegressionOptions, list_options
from purtree.growth.recipe import Recipe
from purtree.prune.folds import PRICE, RECOMMENDED
from purtree.support.arrays import Floats
from purtree.support.by_value import snapshot
from purtree.support.checks import check_amount, suggestion
from purtree.support.composition import compose_left
from purtree.traits import Trait, any_step, has, options_of
from purtree.tree.stats import ClassStats, RegressionStats, Stats


def classifier(
    *, folds: Folds = 5, max_terms: int = 0, **options: Unpack[ClassOptions]
) -> Recipe[ClassStats]:
    """The recommended recipe for classes: CART by entropy and the fair gain, sized for its rates.

    `event` is the class whose rate the tree is to show; of two classes, by default the rarer. Size
    and shrinkage are chosen together, by the log loss on `folds`. Those may be labels, or their
    column's name; more than 20 labels are groups, such as customers, and are dealt into five folds.

    With `max_terms`, each node holds a formula of at most so many terms for the event's log odds.
    That needs two classes. This recipe may improve from release to release.

    >>> import purtree as pt
    >>> late = [True] * 100 + [False] * 900
    >>> status = ["bad"] * 20 + ["good"] * 80 + ["bad"] * 9 + ["good"] * 891
    >>> tree = pt.fit({"late": late}, status, classifier())
    >>> tree.event, tree.n_leaves
    ('bad', 2)
    """
    given: dict[str, object] = {
        name: value for name, value in options.items() if (name, value) != ("event", None)
    }
    return _recipe(
        given,
        task="classification",
        criterion=criteria.entropy,
        event=rarer_of_two,
        max_terms=max_terms,
        **_recommended(folds, options.get("seed", 0)),
    )


def regressor(
    *, folds: Folds = 5, max_terms: int = 0, **options: Unpack[RegressionOptions]
) -> Recipe[RegressionStats]:
    """The recommended recipe for numbers: as `classifier`, by the criterion's own deviance.

    With `max_terms`, each node holds a linear formula of at most so many terms, by squared error.

    >>> import purtree as pt
    >>> pt.fit({"x": range(100)}, [1] * 50 + [5] * 50, regressor()).root.split.value
    49.0
    """
    recommended = _recommended(folds, options.get("seed", 0)) | {"max_terms": max_terms}
    return _recipe(options, task="regression", criterion=criteria.squared_error, **recommended)


def survival(*, folds: Folds = 10, **options: Unpack[RegressionOptions]) -> Recipe[RegressionStats]:
    """A tree for a target of two columns, time and event, as rpart's method "exp" grows it.

    It predicts the rate of events, relative to that among all the rows. The limits are rpart's,
    and the size is chosen by the deviance on `folds`. A `SplitScore` as the `criterion` is given
    each branch's weight, then its events, then the events expected at the rate of all the rows.

    >>> import purtree as pt
    >>> table = {"ill": [0, 1] * 20, "time": [9, 2, 8, 1] * 10, "died": [0, 1, 1, 1] * 10}
    >>> tree = pt.fit(table, ["time", "died"], survival())
    >>> pt.predict(tree, {"ill": [0, 1]}).round(2).tolist()
    [0.49, 2.25]
    """
    score = options.get("criterion")
    if isinstance(score, criteria.SplitScore) and has(score.impurity, Trait.GINI):  # the default
        options["criterion"] = evolve(score, impurity=relative_rate)
    sizing = curry(prune.cross_validated, folds=folds, loss="deviance", rule="minimum", price=PRICE)
    parts = _CART | {"select": compose_left(split.positive_gain, split.highest_gain)}
    return _recipe(
        options,
        task="regression",
        criterion=relative_rate,
        min_split=20,
        min_leaf=7,
        prune=sizing,
        **parts,
    )


def rarer_of_two(class_weights: Floats) -> int | None:
    return int(class_weights[1] <= class_weights[0]) if len(class_weights) == 2 else None


def _recommended(folds: Folds, seed: int) -> dict[str, object]:
    folds = snapshot(folds)
    own = {"folds": GroupLabels(folds) if are_labels(folds) else folds, "seed": seed}
    sizing = curry(prune.cross_validated, **RECOMMENDED | own)
    parts = {"split_numeric": split.rounded, "select": split.fair_gain, "prune": sizing}
    return _CART | parts | {"min_leaf": 5}


def id3(**options: Unpack[ClassOptions]) -> Recipe[ClassStats]:
    """Quinlan's ID3 (1986): the highest information gain, a branch a level, and no pruning.

    >>> import purtree as pt
    >>> pt.fit(pt.datasets.weather(), "play", id3()).n_leaves
    5
    """
    return _recipe(
        options,
        task="classification",
        criterion=criteria.entropy,
        split_numeric=split.midpoint,
        split_categorical=split.multiway,
        select=compose_left(split.positive_gain, split.highest_gain),
        missing="fractional",
    )


def c45(*, min_cases: float = 2, **options: Unpack[ClassOptions]) -> Recipe[ClassStats]:
    """Quinlan's C4.5 (1993), release 8, as in Weka's J48.

    `min_cases` is J48's `-M`: the weight that two branches of a split must each have. It
    configures the default `split_numeric` and `select`.

    >>> import purtree as pt
    >>> pt.fit(pt.datasets.penguins(), "species", c45(min_cases=20)).n_leaves
    3
    """
    check_amount("min_cases", min_cases)
    return _recipe(
        options,
        task="classification",
        criterion=criteria.entropy,
        split_numeric=compose_left(split.observed, curry(split.least_side, min_cases=min_cases)),
        split_categorical=split.multiway,
        select=compose_left(
            split.slack,
            curry(split.two_branches, min_cases=min_cases),
            split.mdl_charge,
            split.many_level_exception,
            split.above_average_gain,
            split.positive_gain,
            split.highest_gain_ratio,
        ),
        missing="fractional",
        prune=prune.error_based,
    )


def cart(**options: Unpack[ClassOptions]) -> Recipe[ClassStats]:
    """CART (Breiman et al., 1984): two-way splits by Gini, sized by cross-validation.

    >>> import purtree as pt
    >>> pt.fit(pt.datasets.penguins(), "species", cart(max_depth=2)).n_leaves
    4
    """
    return _recipe(
        options,
        task="classification",
        criterion=criteria.gini,
        prune=prune.cross_validated,
        **_CART,
    )


def cart_regression(**options: Unpack[RegressionOptions]) -> Recipe[RegressionStats]:
    """CART for a numeric target: squared error, sized and shrunk by cross-validation.

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [1, 2, 9]}, [10, 12, 50], cart_regression(max_depth=1))
    >>> pt.predict(tree, {"x": [0, 10]}).tolist()
    [11.0, 50.0]
    """
    return _recipe(
        options,
        task="regression",
        criterion=criteria.squared_error,
        prune=curry(prune.cross_validated, shrink=True),
        **_CART,
    )


CLASS_RECIPES: dict[str, Callable[..., Recipe[ClassStats]]] = {
    "auto": classifier,
    "cart": cart,
    "c45": c45,
    "id3": id3,
}
NUMBER_RECIPES: dict[str, Callable[..., Recipe[RegressionStats]]] = {
    "auto": regressor,
    "cart": cart_regression,
}
_CART: dict[str, object] = {
    "split_numeric": split.midpoint,
    "split_categorical": split.subsets,
    "select": split.highest_gain,
    "missing": "learned",
}


def _recipe(options: Mapping[str, object], **defaults: object) -> Recipe[Any]:
    for name in options:
        if name not in MEANINGS:
            raise TypeError(f"A recipe has no option {name!r}. {suggestion(name, MEANINGS)}")
    if "prune" in options and "prune" in defaults:
        _check_folds_are_used(options_of(defaults["prune"]).get("folds"), options["prune"])
    settings: dict[str, Any] = {**defaults, **options}
    recipe: Recipe[Stats] = Recipe(**settings)
    _check_pairings(recipe)
    if recipe.max_terms:
        check_options(recipe)
    return recipe


def _check_folds_are_used(folds: object, pruner: object) -> None:
    """A recipe's `folds` go to its own pruner, and so are lost under another."""
    remedy = "Give the folds to that pruner instead, or leave them out."
    if isinstance(folds, str):
        raise ValueError(f"With prune=, the column {folds!r} would be a feature. {remedy}")
    if isinstance(folds, GroupLabels) and pruner:
        warn(f"With prune=, the labels in folds= are not used. {remedy}")


def _check_pairings(recipe: Recipe[Stats]) -> None:
    if any_step(recipe.split_numeric, Trait.FOR_LEVELS):
        raise ValueError(
            "split_numeric= is a splitter for categories. Pass it as split_categorical=."
        )
    if any_step(recipe.split_categorical, Trait.FOR_NUMBERS):
        raise ValueError("split_categorical= is a splitter for numbers. Pass it as split_numeric=.")
    is_two_way = has(getattr(recipe.criterion, "score", None), Trait.TWO_WAY)
    if is_two_way and has(recipe.split_categorical, Trait.MULTIWAY):
        raise ValueError(
            "This split score compares two branches. Use split_categorical=split.subsets."
        )
    if recipe.task == "classification":
        return
    if any_step(recipe.prune, Trait.NEEDS_CLASSES):
        raise ValueError("prune= counts errors, so it needs classes. Use prune.cross_validated.")
    if any_step(recipe.split_numeric, Trait.NEEDS_CLASSES):
        raise ValueError("split.least_side needs classes. For regression, use min_leaf_weight=.")


for _make in classifier, regressor, survival, id3, c45, cart, cart_regression:
    list_options(_make)
