"""The named algorithms, each a short composition of parts."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, Protocol, TypedDict, TypeVar, Unpack

from attrs import fields
from toolz import compose_left, curry

from purtree import criteria, prune, split
from purtree.growth.recipe import Pruner, Recipe, frozen_option
from purtree.support.options import check_amount, suggestion
from purtree.traits import Trait, any_step
from purtree.tree.schema import Label
from purtree.tree.splits import MissingPolicy
from purtree.tree.stats import ClassStats, RegressionStats, Stats

K_co = TypeVar("K_co", covariant=True)


class Amounts(Protocol[K_co]):
    """A mapping to numbers. Unlike `Mapping`, it lets `dict[str, float]` pass for labels."""

    def items(self) -> Iterable[tuple[K_co, float]]: ...


class Options(TypedDict, total=False):
    split_numeric: split.NumberSplitter
    split_categorical: split.CategorySplitter
    select: split.Selection
    missing: MissingPolicy
    max_depth: int | None
    min_split: int
    min_leaf: int
    min_leaf_weight: float
    min_gain: float
    min_impurity: float


class ClassOptions(Options, total=False):
    criterion: criteria.ClassCriterion
    prune: Pruner[ClassStats] | None
    class_weight: Amounts[Label] | Literal["balanced"] | None
    costs: Amounts[tuple[Label, Label]] | None


class RegressionOptions(Options, total=False):
    criterion: criteria.RegressionCriterion
    prune: Pruner[RegressionStats] | None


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


CLASS_RECIPES: dict[str, Callable[..., Recipe[ClassStats]]] = {"cart": cart, "c45": c45, "id3": id3}
_CART = {
    "split_numeric": split.midpoint,
    "split_categorical": split.subsets,
    "select": split.highest_gain,
    "missing": "learned",
}
_KEYWORDS = [field.name for field in fields(Recipe) if field.name != "task"]


def _recipe(options: Mapping[str, object], **defaults: object) -> Recipe[Any]:
    for name in options:
        if name not in _KEYWORDS:
            raise TypeError(f"A recipe has no option {name!r}. {suggestion(name, _KEYWORDS)}")
    settings: dict[str, Any] = defaults | {k: frozen_option(v) for k, v in options.items()}
    recipe: Recipe[Stats] = Recipe(**settings)
    _check_pairings(recipe)
    return recipe


def _check_pairings(recipe: Recipe[Stats]) -> None:
    if any_step(recipe.split_numeric, Trait.FOR_LEVELS):
        raise ValueError(
            "split_numeric= is a splitter for categories. Pass it as split_categorical=."
        )
    if any_step(recipe.split_categorical, Trait.FOR_NUMBERS):
        raise ValueError("split_categorical= is a splitter for numbers. Pass it as split_numeric=.")
    if recipe.task == "classification":
        return
    if any_step(recipe.prune, Trait.NEEDS_CLASSES):
        raise ValueError("prune= counts errors, so it needs classes. Use prune.cross_validated.")
    if any_step(recipe.split_numeric, Trait.NEEDS_CLASSES):
        raise ValueError("split.least_side needs classes. For regression, use min_leaf_weight=.")
