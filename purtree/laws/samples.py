"""The tables that the laws of growth are tried on, and the comparison of their trees."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, TypeAlias, cast

import numpy as np
from attrs import astuple, evolve
from hypothesis import strategies as st
from numpy.typing import ArrayLike
from toolz import valmap

from purtree.criteria.scores import custom_target_of, node_criterion
from purtree.criteria.survival import relative_rate
from purtree.data.categorical import Categorical
from purtree.data.tables import Table, Values
from purtree.growth.recipe import Recipe
from purtree.growth.training import prepare
from purtree.laws.checking import Example, given
from purtree.laws.strategies import CLASSES, Sample, column_like, tables
from purtree.tree.node import Branch, Node
from purtree.tree.schema import Column, Label
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, nodes

TOLERANCE = 1e-9
# Maps a recipe, and any `table=` of the user's own, to the samples that a law is tried on.
Examples: TypeAlias = Callable[..., st.SearchStrategy[Example]]


@cache
def samples_for(*, missing: bool = True, weighted: bool = True) -> Examples:
    def examples(recipe: Recipe[Stats], table: Sample | None = None) -> st.SearchStrategy[Example]:
        if table is None:
            samples = tables(recipe.task, missing=missing, weighted=weighted)
            return given(sample=samples.map(partial(suited, recipe)))(recipe)
        table = table if missing else evolve(table, X=valmap(_without_gaps, table.X))
        rows = st.integers(0, len(table) - 1)
        some = st.sampled_from([1, 8, 16]).flatmap(
            lambda n: st.lists(rows, min_size=n, max_size=30)
        )
        return given(sample=some.map(table.take))(recipe)

    return examples


def _without_gaps(values: Sequence[Label | None]) -> Sequence[Label | None]:
    known = next((value for value in values if value is not None), None)
    return column_like(values, [known if value is None else value for value in values])


def own_table(X: Table, y: str | Values, recipe: Recipe[Stats]) -> Sample:
    """Up to 2,000 rows of a user's table. Its categories keep all their levels in any sample."""
    training = prepare(X, y, recipe)
    columns, targets, _ = training.take(np.random.default_rng(0).permutation(len(training))[:2000])
    schema = training.regrow([0]).schema

    def typed(column: Column, values: Sequence[Label | None]) -> Sequence[Label | None]:
        is_ordered = column.kind == "ordinal"
        return (
            Categorical(values, levels=column.levels, ordered=is_ordered)
            if column.levels
            else values
        )

    return Sample(
        {c.name: typed(c, columns[c.name]) for c in schema.features}, typed(schema.target, targets)
    )


def in_order(values: Sequence[Any]) -> list[Any]:
    """The distinct values that occur, without None."""
    distinct = {tuple(value) if isinstance(value, list) else value for value in values} - {None}
    return sorted(distinct, key=values.levels.index if isinstance(values, Categorical) else None)


def suited(recipe: Recipe[Stats], sample: Sample) -> Sample:
    """The sample with the columns, and the kind of target, that the recipe asks for."""
    n_rows, y = len(sample), cast("Any", sample.y)
    constrained = {
        name: [float(row * (5 + 2 * number) % 7) for row in range(n_rows)]
        for number, (name, _) in enumerate(recipe.monotone or ())
    }
    if custom_target_of(recipe.criterion) == relative_rate:
        y = [(time + 1, (row + 1) % 3 > 0) for row, time in enumerate(y)]
    elif getattr(node_criterion(recipe.criterion, recipe.task), "least_target", 0) > 0:
        y = [value + 1 for value in y]
    elif constrained and recipe.task == "classification":
        y = [CLASSES[CLASSES.index(label) % 2] for label in y]
    return _with_classes_of(recipe, evolve(sample, X={**sample.X, **constrained}, y=y))


def _with_classes_of(recipe: Recipe[Stats], sample: Sample) -> Sample:
    """The sample over the classes that the recipe's costs and class weights name, if any."""
    weighted = [] if isinstance(recipe.class_weight, str) else list(recipe.class_weight or ())
    event = [] if recipe.event is None or callable(recipe.event) else [recipe.event]
    in_costs = [label for pair, _ in recipe.costs or () for label in pair]
    named = list(dict.fromkeys([*event, *dict(weighted), *in_costs]))
    if not named:
        return sample
    if len(named) == 1:  # a second class, of the same type
        spares = ("a", "b", 0, 1, False, True, 0.0, 1.0)
        named += [k for k in spares if type(k) is type(named[0]) and k != named[0]][:1]
    y = [named[CLASSES.index(str(label)) % len(named)] for label in sample.y]
    y[0] = next(label for label in named if dict(weighted).get(label, 1))
    return evolve(sample, y=Categorical(y, levels=named))


def mapped(values: Sequence[Any], kind: type, new_value: Callable[[int], Label]) -> Sequence[Any]:
    """A column of this kind with each value replaced by the `new_value` of its rank."""
    old = values.levels if isinstance(values, Categorical) else in_order(values)
    if not all(isinstance(value, kind) for value in old):
        return values
    new = {value: new_value(rank) for rank, value in enumerate(old)}
    if isinstance(values, Categorical):
        return Categorical(map(new.get, values), levels=new.values(), ordered=values.ordered)
    return list(map(new.get, values))


def strange_rows(sample: Sample) -> dict[str, list[Label | None]]:
    """The sample's rows, then the same with missing and unseen values scattered in."""

    def column(number: int, values: Sequence[Label | None]) -> list[Label | None]:
        unseen: Any = {str: "new", float: 0.25}.get(type(values[0]))
        turns = ((row // 2**number + row) % 4 for row in range(len(values)))
        strange = [[v, None, unseen, None][turn] for v, turn in zip(values, turns, strict=True)]
        return [*values, *strange]

    return {name: column(number, values) for number, (name, values) in enumerate(sample.X.items())}


def close(first: ArrayLike, second: ArrayLike, scale: float = 0.0) -> bool:
    """Equal within the tolerance, relative to their own size or to `scale`, if that is larger."""
    a, b = np.asarray(first, dtype=np.float64), np.asarray(second, dtype=np.float64)
    if a.shape != b.shape:
        return False
    size = np.maximum(np.maximum(np.abs(a), np.abs(b)), scale)
    return bool((np.abs(a - b) <= TOLERANCE * size).all())


def at_most(small: float, large: float, scale: float = 0.0) -> bool:
    return small <= large or close(small, large, scale)


def questions(tree: Tree[Stats]) -> list[object]:
    """Each node's split and routes in preorder, without any statistics."""

    def asked(branch: Branch[Stats]) -> object:
        route = branch.missing
        return branch.split, route.to, [(s.split, s.children) for s in route.surrogates]

    return [asked(node) if isinstance(node, Branch) else None for node in nodes(tree)]


def same_tree(first: Tree[Stats], second: Tree[Stats]) -> bool:
    """The same questions, and the same statistics up to rounding."""

    def figures(node: Node[Stats]) -> list[float]:
        own = np.hstack(astuple(node.stats)).tolist()
        of_split = [node.gain, node.missing.weight] if isinstance(node, Branch) else []
        return [*own, node.impurity, *(node.answer or ()), *of_split]

    scale = max(map(abs, figures(first.root)))
    pairs = zip(map(figures, nodes(first)), map(figures, nodes(second)), strict=True)
    return questions(first) == questions(second) and all(close(a, b, scale) for a, b in pairs)
