"""The value that says how to grow and prune a tree."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Generic, Literal, Protocol, TypeAlias, final, get_args

from attrs import evolve, field, fields, frozen

from purtree.criteria.names import Criterion, built_ins
from purtree.criteria.scores import SplitScore
from purtree.split.categories import CategorySplitter
from purtree.split.numbers import NumberSplitter
from purtree.split.selection import Selection
from purtree.support.arrays import Floats
from purtree.support.by_value import Restorable, snapshot, value_key
from purtree.support.checks import check_amount, check_choice, check_count, check_count_or_share
from purtree.targets import kind_for
from purtree.traits import check_part, described
from purtree.tree.schema import Label
from purtree.tree.splits import Groups, MissingPolicy, Split, n_outcomes
from purtree.tree.stats import S, S_co, Stats
from purtree.tree.whole import Tree

if TYPE_CHECKING:
    from purtree.growth.training import Training


ClassWeight: TypeAlias = tuple[tuple[Label, float], ...] | Literal["balanced"] | None
Costs: TypeAlias = tuple[tuple[tuple[Label, Label], float], ...] | None


# A class, or a function from the classes' weights to the position of one, if any.
Event: TypeAlias = Label | Callable[[Floats], int | None] | None
MaxFeatures: TypeAlias = float | Literal["sqrt", "log2"] | None


class Pruner(Protocol[S]):
    """What `fit` calls on the grown tree."""

    def __call__(self, tree: Tree[S], training: Training[S], /) -> Tree[S]: ...


def _stored(value: object) -> Any:
    """An option as a recipe stores it: a mapping as sorted pairs, and a part as a snapshot."""
    if isinstance(value, Mapping):
        return tuple(sorted(value.items(), key=lambda pair: repr(pair[0])))
    return snapshot(value) if callable(value) else value


def _stored_split(split: Split | None) -> Split | None:
    """With its groups as tuples, so that the recipe can be hashed."""
    if not isinstance(split, Split | None):
        raise TypeError(
            f"first_split={split!r:.60} is no split. Give a Threshold, Groups or Presence."
        )
    if isinstance(split, Groups):
        if not all(isinstance(group, tuple | list) for group in split.groups):
            raise TypeError(
                "Each group of a split is a tuple of levels, as in (('a',), ('b', 'c'))."
            )
        return evolve(split, groups=tuple(map(tuple, split.groups)))
    return split


@final
@frozen(kw_only=True, getstate_setstate=False, repr=False)
class Recipe(Restorable, Generic[S_co]):
    """An algorithm's parts and limits, as made by `classifier`, `cart` and the like.

    `help(cart)` explains the options. `attrs.evolve(recipe, ...)` takes them in the same form.
    """

    task: Literal["classification", "regression"]
    criterion: Criterion = field(converter=_stored, eq=value_key)
    split_numeric: NumberSplitter = field(converter=_stored, eq=value_key)
    split_categorical: CategorySplitter = field(converter=_stored, eq=value_key)
    select: Selection = field(converter=_stored, eq=value_key)
    missing: MissingPolicy
    max_depth: int | None = None
    min_split: int = 2
    min_leaf: float = 1  # rows, or below 1 a share of them
    min_leaf_weight: float = 0.0
    min_gain: float = 0.0
    min_impurity: float = 0.0
    prune: Callable[..., Tree[S_co]] | None = field(default=None, converter=_stored, eq=value_key)
    class_weight: ClassWeight = field(default=None, converter=_stored)
    costs: Costs = field(default=None, converter=_stored)
    event: Event = field(default=None, converter=_stored)
    max_leaves: int | None = None
    monotone: tuple[tuple[str, int], ...] | None = field(default=None, converter=_stored)
    max_features: MaxFeatures = None
    seed: int = 0
    size_limit: float = 3e8
    first_split: Split | None = field(default=None, converter=_stored_split)
    max_terms: int = 0

    def __attrs_post_init__(self) -> None:
        kind_for(self.task, self.criterion).check_criterion(self.criterion)
        check_part("split_numeric", self.split_numeric, 1, "split.midpoint")
        check_part("split_categorical", self.split_categorical, 1, "split.subsets")
        check_part("select", self.select, 1, "split.highest_gain")
        if self.prune is not None:
            check_part("prune", self.prune, 2, "prune.lift(f), for an f that takes only the tree")
        check_choice("missing", self.missing, get_args(MissingPolicy))
        if self.max_depth is not None:
            check_count("max_depth", self.max_depth, 0)
        check_count("min_split", self.min_split, 1)
        check_count_or_share("min_leaf", self.min_leaf)
        if self.max_leaves is not None:
            check_count("max_leaves", self.max_leaves, 1)
        if isinstance(self.max_features, str):
            check_choice("max_features", self.max_features, ("sqrt", "log2"))
        elif self.max_features is not None and self.max_features != 1:
            check_count_or_share("max_features", self.max_features)
        check_count("seed", self.seed, 0)
        check_count("max_terms", self.max_terms, 0)
        self._check_monotone()
        for name in ("min_leaf_weight", "min_gain", "min_impurity", "size_limit"):
            check_amount(name, getattr(self, name))
        self._check_class_options()
        self._check_first_split()

    def __repr__(self) -> str:
        return f"Recipe({', '.join(written_option(self, field.name) for field in fields(Recipe))})"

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
        if self.task != "classification" and (self.class_weight or self.costs):
            raise ValueError("class_weight and costs need classes. For regression, use weights=.")
        if self.task != "classification" and self.event is not None:
            raise ValueError(
                "event= names a class, but this recipe predicts a number. Leave it out."
            )

    def _check_first_split(self) -> None:
        n_leaves = n_outcomes(self.first_split) if self.first_split else 0
        if n_leaves and (self.max_depth == 0 or (self.max_leaves or n_leaves) < n_leaves):
            raise ValueError(
                f"first_split= needs a depth of 1 and {n_leaves} leaves. Raise max_depth= or "
                "max_leaves= to that."
            )

    def _check_monotone(self) -> None:
        pairs = self.monotone or ()
        if not isinstance(pairs, tuple) or not all(isinstance(pair, tuple) for pair in pairs):
            raise ValueError(f"monotone={pairs!r} is not understood. Give {{column: +1 or -1}}.")
        for name, direction in pairs:
            if isinstance(direction, bool) or direction not in (1, -1, 0):
                raise ValueError(
                    f"monotone[{name!r}]={direction!r} is no direction. Give +1 or -1."
                )


_LARGEST_FACTOR = 1e15  # times the largest weight, it still adds up within a float
_COSTS_FORM = "{(true, predicted): cost}"


def written_option(recipe: Recipe[Stats], name: str) -> str:
    """As `name=value`, with each part by its name, and a pruner with all its options."""
    value = getattr(recipe, name)
    built_in = next((known for known, each in built_ins().items() if each is value), None)
    return f"{name}={built_in or described(value, in_full=name == 'prune')}"


def check_recipe_type(recipe: object) -> None:
    if not isinstance(recipe, Recipe):
        raise TypeError(
            f"recipe={recipe!r:.60} is no Recipe. Call one to make it, as in pt.cart()."
        )


def refuse_max_terms(recipe: Recipe[Stats], operation: str, remedy: str = "use fit") -> None:
    """For all that works by the engine, which grows only constant answers."""
    check_recipe_type(recipe)
    if recipe.max_terms:
        raise ValueError(
            f"{operation} works only with constant answers, and max_terms= asks for formulas. "
            f"Leave that out, or {remedy}."
        )


def least_gain(recipe: Recipe[Stats]) -> float:
    """A split score may well be negative, so for one a `min_gain` of 0 is no limit."""
    is_free = isinstance(recipe.criterion, SplitScore) and not recipe.min_gain
    return -sys.float_info.max if is_free else recipe.min_gain
