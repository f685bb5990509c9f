"""The value that says how to grow and prune a tree."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import (
    TYPE_CHECKING,
    Generic,
    Literal,
    Protocol,
    TypeAlias,
    TypeVar,
    cast,
    final,
    get_args,
)

import numpy as np
from attrs import frozen
from toolz import compose_left, curry
from toolz.functoolz import Compose

from purtree.criteria.classes import ClassCriterion
from purtree.criteria.regression import RegressionCriterion
from purtree.split.categories import CategorySplitter
from purtree.split.numbers import NumberSplitter
from purtree.split.selection import Selection
from purtree.support.options import check_amount, check_choice, check_count
from purtree.tree.schema import Label
from purtree.tree.stats import S, S_co
from purtree.tree.whole import Tree

if TYPE_CHECKING:
    from purtree.growth.training import Training

T = TypeVar("T")

MissingPolicy: TypeAlias = Literal["fractional", "learned", "surrogate", "impute", "drop"]
ClassWeight: TypeAlias = tuple[tuple[Label, float], ...] | Literal["balanced"] | None
Costs: TypeAlias = tuple[tuple[tuple[Label, Label], float], ...] | None


class Pruner(Protocol[S]):
    """What `fit` calls on the grown tree."""

    def __call__(self, tree: Tree[S], training: "Training[S]", /) -> Tree[S]: ...


def by_value(part: T) -> T:
    """A part that compares, hashes and pickles by value: `partial` becomes `toolz.curry`."""
    frozen_part: object = part
    if isinstance(part, partial | curry):
        keywords = {name: by_value(value) for name, value in (part.keywords or {}).items()}
        frozen_part = curry(part.func, *map(by_value, part.args), **keywords)
    elif isinstance(part, Compose):
        frozen_part = compose_left(*map(by_value, (part.first, *part.funcs)))
    elif isinstance(part, list) or getattr(part, "ndim", 0) > 0:
        frozen_part = tuple(map(by_value, np.asarray(part, dtype=object).tolist()))
    return cast("T", frozen_part)


def steps_of(part: object) -> list[object]:
    """The plain functions that a part is composed and configured from."""
    if isinstance(part, Compose):
        return [step for inner in (part.first, *part.funcs) for step in steps_of(inner)]
    return [getattr(part, "func", part)]


@final
@frozen(kw_only=True)
class Recipe(Generic[S_co]):
    """An algorithm's parts and limits, as made by `id3`, `c45`, `cart` or `cart_regression`."""

    task: Literal["classification", "regression"]
    criterion: ClassCriterion | RegressionCriterion
    split_numeric: NumberSplitter
    split_categorical: CategorySplitter
    select: Selection
    missing: MissingPolicy
    max_depth: int | None = None
    min_split: int = 2
    min_leaf: int = 1
    min_leaf_weight: float = 0.0
    min_gain: float = 0.0
    min_impurity: float = 0.0
    prune: "Callable[..., Tree[S_co]] | None" = None
    class_weight: ClassWeight = None
    costs: Costs = None

    def __attrs_post_init__(self) -> None:
        self._check_criterion()
        _check_part("split_numeric", self.split_numeric, 1, "split.midpoint")
        _check_part("split_categorical", self.split_categorical, 1, "split.subsets")
        _check_part("select", self.select, 1, "split.highest_gain")
        if self.prune is not None:
            _check_part("prune", self.prune, 2, "prune.lift(f), for an f that takes only the tree")
        check_choice("missing", self.missing, get_args(MissingPolicy))
        if self.max_depth is not None:
            check_count("max_depth", self.max_depth, 0)
        check_count("min_split", self.min_split, 1)
        check_count("min_leaf", self.min_leaf, 1)
        for name in ("min_leaf_weight", "min_gain", "min_impurity"):
            check_amount(name, getattr(self, name))
        self._check_class_options()

    def _check_criterion(self) -> None:
        for_regression = isinstance(self.criterion, RegressionCriterion)
        if self.task == "regression" and not for_regression:
            raise ValueError(
                f"criterion={self.criterion!r} is not for regression. Give criteria.squared_error, "
                "criteria.poisson or another RegressionCriterion."
            )
        if self.task == "classification":
            if for_regression:
                raise ValueError("criterion= is a regression criterion. Use cart_regression.")
            _check_part("criterion", self.criterion, 1, "criteria.gini")

    def _check_class_options(self) -> None:
        for name, given in [("class_weight", self.class_weight), ("costs", self.costs)]:
            if given is None or (name, given) == ("class_weight", "balanced"):
                continue
            if not isinstance(given, tuple):
                form = "{class: weight} or 'balanced'" if name == "class_weight" else _COSTS_FORM
                raise ValueError(f"{name}={given!r} is not understood. Give {form}.")
            for key, amount in given:
                check_amount(f"{name}[{key!r}]", amount, most=_LARGEST_FACTOR)
        for pair, _ in self.costs or ():
            if not isinstance(pair, tuple) or len(pair) != 2:
                raise ValueError(f"costs has the key {pair!r}. Give {_COSTS_FORM}.")
        if self.task == "regression" and (self.class_weight or self.costs):
            raise ValueError("class_weight and costs need classes. For regression, use weights=.")


_LARGEST_FACTOR = 1e15  # times the largest weight, it still adds up within a float
_COSTS_FORM = "{(true, predicted): cost}"


def frozen_option(value: object) -> object:
    """An option as a recipe stores it: a mapping as sorted pairs, and a part by value."""
    if isinstance(value, Mapping):
        return tuple(sorted(value.items(), key=lambda pair: repr(pair[0])))
    return by_value(value) if callable(value) else value


def _check_part(name: str, part: object, n_arguments: int, example: str) -> None:
    if not callable(part):
        raise ValueError(f"{name}={part!r} is not a function. Give one, such as {example}.")
    plain = partial(part.func, *part.args, **part.keywords) if isinstance(part, curry) else part
    try:
        signature = inspect.signature(plain.first if isinstance(plain, Compose) else plain)
    except ValueError as error:
        if isinstance(plain, partial):
            raise ValueError(f"{name}={part!r} sets an option that the function lacks.") from error
        return
    try:
        signature.bind(*range(n_arguments))
    except TypeError as error:
        raise ValueError(
            f"{name}={part!r} cannot be called with {n_arguments} positional argument(s): {error}. "
            f"Give a function such as {example}."
        ) from None
