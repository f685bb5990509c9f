"""The keywords that every recipe takes: their types, and the words for them in its help."""

from collections.abc import Callable, Iterable, Mapping
from inspect import signature
from textwrap import fill
from typing import Literal, Protocol, TypedDict, TypeVar

from purtree import criteria, split
from purtree.criteria.names import NumberCriterion
from purtree.growth.recipe import MaxFeatures, Pruner, Recipe, written_option
from purtree.tree.schema import Label
from purtree.tree.splits import MissingPolicy, Split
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
    min_leaf: float
    min_leaf_weight: float
    min_gain: float
    min_impurity: float
    max_leaves: int | None
    first_split: Split | None
    monotone: Mapping[str, int] | None
    max_features: MaxFeatures
    seed: int
    size_limit: float


class ClassOptions(Options, total=False):
    criterion: criteria.ClassCriterion | criteria.SplitScore
    event: Label | None
    prune: Pruner[ClassStats] | None
    class_weight: Amounts[Label] | Literal["balanced"] | None
    costs: Amounts[tuple[Label, Label]] | None


class RegressionOptions(Options, total=False):
    criterion: NumberCriterion
    prune: Pruner[RegressionStats] | None


MEANINGS = {
    "criterion": "What a split is scored by: a function in `criteria`, or one of your own.",
    "split_numeric": "Where a number may be cut.",
    "split_categorical": "How a category's levels are grouped into branches.",
    "select": "The rule that chooses among the features' best splits.",
    "missing": 'For missing values: "learned", "fractional", "surrogate", "impute" or "drop".',
    "prune": "The function of (tree, training) that `fit` prunes by, or None.",
    "max_depth": "The most questions on a path from the root to a leaf.",
    "max_leaves": "The most leaves that `fit` returns.",
    "max_terms": "The most terms in a linear formula for each node. With 0, a node has a constant.",
    "first_split": "A `Threshold`, `Groups` or `Presence` for the root, which pruning keeps.",
    "min_split": "The fewest rows that a node needs in order to be split.",
    "min_leaf": "The fewest rows in a child. A number below 1 is a share of all the rows.",
    "min_leaf_weight": "The least total weight in a child.",
    "min_gain": "The least gain for which a node is split.",
    "min_impurity": "The least impurity that a node needs in order to be split.",
    "monotone": "{column: +1 or -1}: the answer may only rise, or only fall, as the column rises.",
    "max_features": 'How many features each node draws: a number, a share, "sqrt" or "log2".',
    "seed": "The seed for drawing the features, and the folds of `classifier` and `regressor`.",
    "size_limit": "The size beyond which a tree is refused. See the manual's page on input data.",
    "event": "The class of interest, whose rate the tree shows.",
    "class_weight": '{class: factor} or "balanced". It multiplies the weights of the rows.',
    "costs": "{(true, predicted): cost}. A mistake that is not listed costs 1.",
}


def list_options(make: Callable[[], Recipe[Stats]]) -> None:
    """Add each option to a recipe's docstring, with the default that the recipe really has."""
    recipe, lines = make(), ["", "    Options, with their defaults:", ""]
    taken = ClassOptions if recipe.task == "classification" else RegressionOptions
    for name in filter(
        {*taken.__annotations__, *signature(make).parameters}.__contains__, MEANINGS
    ):
        default = fill(written_option(recipe, name), 92, subsequent_indent=" " * 12)
        lines += [f"    {default}", f"        {MEANINGS[name]}"]
    make.__doc__ = "\n".join([(make.__doc__ or "").rstrip(), *lines])
