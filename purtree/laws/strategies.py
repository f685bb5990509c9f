"""Hypothesis strategies for distributions, tables, recipes and trees."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias, TypeVar, final

import numpy as np
from attrs import evolve, frozen
from hypothesis import strategies as st
from toolz import curry

from purtree import criteria, split
from purtree.data.categorical import Categorical
from purtree.fitting import grow
from purtree.growth.recipe import Recipe
from purtree.recipes import c45, cart, cart_regression, id3
from purtree.support.arrays import Floats
from purtree.support.checks import check_choice
from purtree.tree.schema import Label
from purtree.tree.splits import MissingPolicy
from purtree.tree.stats import S, Stats
from purtree.tree.whole import Tree

__all__ = ["Sample", "contingency_tables", "distributions", "recipes", "tables", "trees"]

T = TypeVar("T")
Task: TypeAlias = Literal["classification", "regression"]
_Kind: TypeAlias = Literal["number", "nominal", "ordinal"]
CLASSES = "abcdefghij"
_TASKS: tuple[Task, ...] = ("classification", "regression")
_KINDS: tuple[_Kind, ...] = ("number", "nominal", "ordinal")
_POLICIES: tuple[MissingPolicy, ...] = ("learned", "fractional", "surrogate", "impute", "drop")


@final
@frozen
class Sample:
    """A training table. Its `repr` is Python that makes it again."""

    X: dict[str, Sequence[Label | None]]
    y: Sequence[Label | None]
    weights: list[float] | None = None

    def __len__(self) -> int:
        return len(self.y)

    def grow(self, recipe: Recipe[S]) -> Tree[S]:
        return grow(self.X, self.y, recipe, weights=self.weights)

    def take(self, rows: Sequence[int]) -> "Sample":
        """These rows, in this order."""

        def column(values: Sequence[Label | None]) -> Sequence[Label | None]:
            return column_like(values, [values[row] for row in rows])

        weights = self.weights and [self.weights[row] for row in rows]
        X = {name: column(values) for name, values in self.X.items()}
        return Sample(X, column(self.y), weights)


def column_like(model: object, values: Sequence[Label | None]) -> Sequence[Label | None]:
    """The values, with the levels that the model column declares, if any."""
    if isinstance(model, Categorical):
        return Categorical(values, levels=model.levels, ordered=model.ordered)
    return values


def distributions(min_classes: int = 1, max_classes: int = 12) -> st.SearchStrategy[Floats]:
    """Class shares `[class]`, often with zeros, ties and very small ones."""
    count = st.integers(0, 4) | st.integers(0, 1000) | st.sampled_from([0, 10**6])
    counts = st.integers(min_classes, max_classes).flatmap(lambda n: _exactly(count, n)).filter(any)
    return counts.map(lambda counts: np.array(counts) / sum(counts))


@st.composite
def contingency_tables(draw: st.DrawFn, max_classes: int = 6, max_branches: int = 5) -> Floats:
    """Counts `[class, branch]`, not all zero."""
    n_classes, n_branches = draw(st.integers(1, max_classes)), draw(st.integers(1, max_branches))
    count = st.integers(0, 3) | st.integers(0, 100)
    counts = draw(_exactly(count, n_classes * n_branches).filter(any))
    return np.array(counts, dtype=np.float64).reshape(n_classes, n_branches)


@st.composite
def tables(
    draw: st.DrawFn,
    task: Task = "classification",
    *,
    max_rows: int = 30,
    kinds: Sequence[_Kind] = _KINDS,
    missing: bool = True,
    weighted: bool = True,
) -> Sample:
    """Mixed tables with ties, weights and missing values. The first row is always complete.

    Classes are "a", "b", and so on; numeric targets are never negative.
    """
    check_choice("task", task, _TASKS)
    for kind in kinds:
        check_choice("kinds", kind, _KINDS)
    drawn = draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=4))
    pools = [draw(_pools(kind == "number", missing)) for kind in drawn]
    targets: Sequence[Label] = [0.0, 0.1, 0.3, 1.0, 2.0, 2.5, 7.0, 40.0]
    if task == "classification":
        targets = CLASSES[: draw(st.sampled_from([2, 2, 3, 6, 10]))]
    weights = draw(st.sampled_from([[1.0], [1.0, 2.0, 3.0, 0.1, 0.7]][: 1 + weighted]))
    # Drawn row by row, so that shrinking can delete a row.
    features = st.tuples(*map(st.sampled_from, pools))
    row = st.tuples(features, st.sampled_from(targets), st.sampled_from(weights))
    least = draw(st.sampled_from([1, max_rows // 4 + 1, max_rows // 2 + 1]))
    cells, y, weight = zip(*draw(st.lists(row, min_size=least, max_size=max_rows)), strict=True)
    X: dict[str, Sequence[Label | None]] = {}
    for kind, pool, (first, *rest) in zip(drawn, pools, zip(*cells, strict=True), strict=True):
        values = [pool[0] if first is None else first, *rest]
        levels = [v for v in pool if v is not None]
        is_ordinal, name = kind == "ordinal", f"x{len(X)}"
        X[name] = Categorical(values, levels=levels, ordered=True) if is_ordinal else values
    return Sample(X, list(y), list(weight) if set(weight) != {1} else None)


@st.composite
def _pools(draw: st.DrawFn, numbers: bool, missing: bool) -> list[Label | None]:
    """The values that a column's cells are drawn from."""
    pool: list[Label | None] = [*"klmnop"[: draw(st.integers(2, 6))]]
    if numbers:
        pool = [value / 2 for value in range(-1, draw(st.sampled_from([2, 6, 100])))]
    return pool + [None] * math.ceil(len(pool) / 3) * (missing and draw(st.booleans()))


@st.composite
def recipes(
    draw: st.DrawFn,
    task: Task = "classification",
    *,
    policies: Sequence[MissingPolicy] = _POLICIES,
    limits: bool = True,
) -> Recipe[Stats]:
    """The built-in recipes, with their parts and limits mixed at random."""
    check_choice("task", task, _TASKS)
    recipe: Recipe[Stats]
    if task == "classification":
        recipe = draw(st.sampled_from([cart(), id3(), c45(), c45(min_cases=1)]))
        impurities = [recipe.criterion, criteria.gini, criteria.entropy, criteria.misclassification]
        recipe = evolve(recipe, criterion=draw(st.sampled_from(impurities)))
    else:
        criterion = draw(st.sampled_from([criteria.squared_error, criteria.poisson]))
        recipe = cart_regression(criterion=criterion)
    by_rank: list[split.NumberSplitter] = [split.midpoint, split.observed, _three_bins]
    numeric = [recipe.split_numeric, *by_rank]
    categorical = [recipe.split_categorical, split.multiway, split.one_vs_rest, split.subsets]
    recipe = evolve(
        recipe,
        split_numeric=draw(st.sampled_from(numeric)),
        split_categorical=draw(st.sampled_from(categorical)),
        missing=draw(st.sampled_from(policies)),
    )
    return draw(_limited(recipe)) if limits else recipe


@st.composite
def _limited(draw: st.DrawFn, recipe: Recipe[Stats]) -> Recipe[Stats]:
    def rarely(default: T, *others: T) -> T:
        return draw(st.sampled_from([default] * 3 * len(others) + list(others)))

    return evolve(
        recipe,
        max_depth=rarely(recipe.max_depth, 1, 2, 3),
        min_split=rarely(recipe.min_split, 3, 6),
        min_leaf=rarely(recipe.min_leaf, 2, 3),
        min_leaf_weight=rarely(recipe.min_leaf_weight, 1.0, 2.5),
        min_gain=rarely(recipe.min_gain, 0.05),
        min_impurity=rarely(recipe.min_impurity, 0.3),
    )


@st.composite
def trees(draw: st.DrawFn, task: Task | None = None, *, max_rows: int = 30) -> Tree[Stats]:
    """Unpruned trees from `tables` and `recipes`; by default, of either task."""
    task = task or draw(st.sampled_from(_TASKS))
    return draw(tables(task, max_rows=max_rows)).grow(draw(recipes(task)))


def _exactly(items: st.SearchStrategy[T], n: int) -> st.SearchStrategy[list[T]]:
    return st.lists(items, min_size=n, max_size=n)


_three_bins = curry(split.binned, bins=3)
