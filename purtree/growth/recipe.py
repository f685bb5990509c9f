"""The value that says how to grow and prune a tree."""

from collections.abc import Callable, Mapping
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    Literal,
    Protocol,
    TypeAlias,
    cast,
    final,
    get_args,
)

from attrs import field, fields, frozen

from purtree.criteria.classes import ClassCriterion
from purtree.criteria.regression import RegressionCriterion
from purtree.split.categories import CategorySplitter
from purtree.split.numbers import NumberSplitter
from purtree.split.selection import Selection
from purtree.support.by_value import snapshot, value_key
from purtree.support.options import check_amount, check_choice, check_count
from purtree.targets import kind_for
from purtree.traits import check_part
from purtree.tree.schema import Label
from purtree.tree.splits import MissingPolicy
from purtree.tree.stats import S, S_co
from purtree.tree.whole import Tree

if TYPE_CHECKING:
    from purtree.growth.training import Training


ClassWeight: TypeAlias = tuple[tuple[Label, float], ...] | Literal["balanced"] | None
Costs: TypeAlias = tuple[tuple[tuple[Label, Label], float], ...] | None


class Pruner(Protocol[S]):
    """What `fit` calls on the grown tree."""

    def __call__(self, tree: Tree[S], training: "Training[S]", /) -> Tree[S]: ...


@final
@frozen(kw_only=True)
class Recipe(Generic[S_co]):
    """An algorithm's parts and limits, as made by `id3`, `c45`, `cart` or `cart_regression`."""

    task: Literal["classification", "regression"]
    criterion: ClassCriterion | RegressionCriterion = field(eq=value_key)
    split_numeric: NumberSplitter = field(eq=value_key)
    split_categorical: CategorySplitter = field(eq=value_key)
    select: Selection = field(eq=value_key)
    missing: MissingPolicy
    max_depth: int | None = None
    min_split: int = 2
    min_leaf: int = 1
    min_leaf_weight: float = 0.0
    min_gain: float = 0.0
    min_impurity: float = 0.0
    prune: "Callable[..., Tree[S_co]] | None" = field(default=None, eq=value_key)
    class_weight: ClassWeight = None
    costs: Costs = None

    def __attrs_post_init__(self) -> None:
        kind_for(self.task).check_criterion(self.criterion)
        check_part("split_numeric", self.split_numeric, 1, "split.midpoint")
        check_part("split_categorical", self.split_categorical, 1, "split.subsets")
        check_part("select", self.select, 1, "split.highest_gain")
        if self.prune is not None:
            check_part("prune", self.prune, 2, "prune.lift(f), for an f that takes only the tree")
        check_choice("missing", self.missing, get_args(MissingPolicy))
        if self.max_depth is not None:
            check_count("max_depth", self.max_depth, 0)
        check_count("min_split", self.min_split, 1)
        check_count("min_leaf", self.min_leaf, 1)
        for name in ("min_leaf_weight", "min_gain", "min_impurity"):
            check_amount(name, getattr(self, name))
        self._check_class_options()

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(Recipe)}

    def __setstate__(self, state: dict[str, object]) -> None:
        """A field that an older pickle lacks takes its default."""
        Recipe.__init__(self, **cast("dict[str, Any]", state))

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


_LARGEST_FACTOR = 1e15  # times the largest weight, it still adds up within a float
_COSTS_FORM = "{(true, predicted): cost}"


def frozen_option(value: object) -> object:
    """An option as a recipe stores it: a mapping as sorted pairs, and a part as a snapshot."""
    if isinstance(value, Mapping):
        return tuple(sorted(value.items(), key=lambda pair: repr(pair[0])))
    return snapshot(value) if callable(value) else value


def check_recipe_type(recipe: object) -> None:
    if not isinstance(recipe, Recipe):
        raise TypeError(
            f"recipe={recipe!r:.60} is no Recipe. Call one to make it, as in pt.cart()."
        )
