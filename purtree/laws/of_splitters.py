"""Laws of splitters, checked through the trees that they grow on one column."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations
from typing import Any, TypeAlias, cast

import numpy as np
from attrs import astuple, evolve
from hypothesis import strategies as st

from purtree import criteria, split, textbook
from purtree.growth.recipe import Recipe
from purtree.laws.checking import Example, expect, given, law_of, laws_among, once
from purtree.laws.samples import at_most, close, questions, same_tree
from purtree.laws.strategies import Sample, tables
from purtree.recipes import cart
from purtree.split.level_table import LevelSums, level_sums
from purtree.split.numbers import value_table
from purtree.support.arrays import Bools, Floats
from purtree.support.checks import raises
from purtree.traits import Trait, has, unwrapped
from purtree.tree.node import Branch
from purtree.tree.schema import Label
from purtree.tree.splits import Groups, Split, Threshold
from purtree.tree.stats import ClassStats

Splitter: TypeAlias = split.NumberSplitter | split.CategorySplitter


def _is_for_numbers(splitter: Splitter) -> bool:
    """The two kinds take different tables, so this tries one, and if that fails, the other."""
    column = split.ValueTable("x", lambda: (np.arange(5.0), np.ones(5)))
    with suppress(Exception):
        return not isinstance(cast("split.NumberSplitter", splitter)(column), split.Grouping)
    recipe = cart(split_categorical=cast("split.CategorySplitter", splitter), max_depth=1)
    error = raises(Sample({"x": list("kl")}, list("ab")).grow, recipe)
    return isinstance(error, AttributeError) and error.name in ("values", "name")


def is_splitter(part: Any) -> bool:
    samples = Sample({"x0": [1.0, 2.0]}, list("ab")), Sample({"x0": list("kl")}, list("ab"))
    return not all(raises(lambda s: s.grow(_recipe(part, s)), sample) for sample in samples)


def _is_for_levels(splitter: Splitter) -> bool:
    return not _is_for_numbers(splitter)


def _recipe(splitter: Splitter, sample: Sample, max_depth: int | None = None) -> Recipe[ClassStats]:
    """The sample was drawn for the splitter's kind, and its first row is complete."""
    common = partial(cart, missing="fractional", max_depth=max_depth)
    if not isinstance(sample.X["x0"][0], str):
        return common(split_numeric=cast("split.NumberSplitter", splitter))
    return common(split_categorical=cast("split.CategorySplitter", splitter))


def _samples(splitter: Splitter, *, missing: bool = True) -> st.SearchStrategy[Example]:
    if _is_for_numbers(splitter):
        return given(sample=tables(kinds=["number"], missing=missing))(splitter)
    return given(sample=tables(kinds=["nominal", "ordinal"], missing=missing))(splitter)


def _parts(question: Split, sample: Sample) -> list[Bools]:
    """The rows that each outcome takes, read off the split as a person would."""
    values = sample.X[question.feature]
    if isinstance(question, Threshold):
        numbers = np.array(values, dtype=float)
        return [numbers <= question.value, numbers > question.value]
    assert isinstance(question, Groups)
    parts = [np.array([value in group for value in values]) for group in question.groups]
    if question.unseen == "last":
        parts[-1] = np.array([value is not None for value in values]) & ~np.any(parts, axis=0)
    return parts


@law_of(_samples)
def parts_cover_the_known_rows(splitter: Splitter, sample: Sample) -> None:
    """A split's parts are disjoint and non-empty, and together hold every row that has a value."""
    root = sample.grow(_recipe(splitter, sample, 1)).root
    if isinstance(root, Branch):
        parts = np.array(_parts(root.split, sample))
        known = [value is not None for value in sample.X[root.split.feature]]
        is_partition = parts.any(axis=1).all() and (parts.sum(axis=0) == known).all()
        expect(is_partition, f"It gave {root.split}.")


@law_of(partial(_samples, missing=False))
def statistics_are_true(splitter: Splitter, sample: Sample) -> None:
    """The children's statistics and the gain are those of the rows in the parts."""
    tree = sample.grow(_recipe(splitter, sample, 1))
    if isinstance(root := tree.root, Branch):
        weights = np.array(sample.weights or np.ones(len(sample)))
        by_class = np.array([[label == k for label in sample.y] for k in tree.classes]) * weights
        counts = by_class @ np.transpose(_parts(root.split, sample))
        claimed = [child.stats.counts for child in root.children]
        expect(close(claimed, counts.T), f"It claims {claimed} for {counts.T.tolist()}.")
        gain = criteria.gain(counts, criteria.gini)
        expect(close(root.gain, gain, 1), f"It claims a gain of {root.gain} for {gain}.")


@law_of(_samples)
def repeatable(splitter: Splitter, sample: Sample) -> None:
    """The same table gives the same splits."""
    first, second = (sample.grow(_recipe(splitter, sample)) for _ in range(2))
    expect(first == second, f"First it gave\n{first}\nand then\n{second}")


@law_of(partial(_samples, missing=False), applies=_is_for_levels)
def same_on_a_batch(splitter: Splitter, sample: Sample) -> None:
    """A node's grouping does not depend on the other nodes in the table.

    Splitters for categories: those for numbers see no nodes.
    """

    def one_at_a_time(table: split.LevelTable) -> split.Grouping:
        group = cast("split.CategorySplitter", splitter)
        n_nodes, n_levels = table.weights.shape
        singles = (level_sums(table).take(np.array([node]), n_levels) for node in range(n_nodes))
        groupings = [group(single.table(ordered=table.ordered)) for single in singles]
        branches = np.array([grouping.branches[0] for grouping in groupings])
        return split.Grouping(branches, unseen=groupings[0].unseen)

    together = sample.grow(_recipe(splitter, sample))
    alone = sample.grow(cart(split_categorical=one_at_a_time, missing="fractional"))
    expect(questions(together) == questions(alone), f"Together\n{together}\nand alone\n{alone}")


@law_of(_samples, applies=lambda s: has(s, Trait.FOR_LEVELS) or _is_for_numbers(s))
def equals_brute_force(splitter: Splitter, sample: Sample) -> None:
    """The split is the best that trying every candidate finds.

    The built-in splitters for categories, and any for numbers: their candidates are known.
    """
    recipe = _recipe(splitter, sample, 1)
    reference = textbook.grow(sample.X, sample.y, recipe, weights=sample.weights)
    expect(same_tree(sample.grow(recipe), reference), f"Brute force gives\n{reference}")


@law_of(_samples, applies=lambda splitter: unwrapped(splitter) is split.binned)
def exact_with_enough_bins(splitter: Splitter, sample: Sample) -> None:
    """With as many bins as distinct values, the tree is the one that `midpoint` grows.

    `binned`.
    """
    bins = max(2, *(len(set(values) - {None}) for values in sample.X.values()))
    enough = partial(cast("Any", splitter), bins=bins)
    expect(sample.grow(_recipe(enough, sample)) == sample.grow(_recipe(split.midpoint, sample)))


def _share_gained(splitter: Splitter, values: Sequence[Label], is_first: Iterable[object]) -> float:
    """How much of the impurity of two classes one split on these values removes."""
    sample = Sample({"x0": values}, ["a" if each else "b" for each in is_first])
    root = sample.grow(_recipe(splitter, sample, 1)).root
    return root.gain / root.impurity if isinstance(root, Branch) else 0.0


def _ranges(splitter: Splitter) -> list[Example]:
    """Thresholds that are the same for any column are tried only from 0 to 100."""
    columns = (value_table("x0", np.linspace(0, high, 9), np.ones(9)) for high in (100, 600))
    first, second = (cast("Any", splitter)(column).thresholds for column in columns)
    is_fixed = first is not None and np.array_equal(first, second)
    spreads = [(20, 0, 100), (1000, 0, 100), *([] if is_fixed else [(100, 300, 900)])]
    return [{"n": n, "low": low, "high": high} for n, low, high in spreads]


@law_of(once, cases=_ranges, applies=_is_for_numbers)
def can_cut_across_the_range(splitter: Splitter, n: int, low: float, high: float) -> None:
    """Of evenly spread values, it can part the lowest 50%, 20% or 80% from the others.

    Splitters for numbers. The cuts need only be near: coarse thresholds pass, if they favour
    neither end of the range. Waive this for thresholds that suit one particular column.
    """
    percent = np.arange(n) * 100 / n
    x = (low + percent * (high - low) / 100).tolist()
    middle, *ends = (_share_gained(splitter, x, percent < step) for step in (50, 20, 80))
    found = f"It removes {middle:.0%} at 50%, {ends[0]:.0%} at 20%, and {ends[1]:.0%} at 80%."
    expect(middle >= 0.4 and min(ends) >= 0.4 * max(ends), found)


def _separates(splitter: Splitter, first: Sequence[str], levels: str) -> bool:
    """Whether it parts the levels `first`, which are of one class, from all the others."""
    values = [level for level in levels for _ in range(30 if level in first else 20)]
    return close(_share_gained(splitter, values, (level in first for level in values)), 1)


def _odd_levels(splitter: Splitter) -> list[Example]:
    return [{"levels": each, "odd": each[end]} for each in ("kl", "klmn") for end in (0, -1)]


@law_of(once, cases=_odd_levels, applies=_is_for_levels)
def finds_the_odd_level(splitter: Splitter, levels: str, odd: str) -> None:
    """If the first or the last level is of one class, and the rest of another, it parts them.

    Splitters for categories. Waive this for one that is not meant to look at the classes.
    """
    expect(_separates(splitter, odd, levels))


@law_of(once, cases=lambda _: [{"n": 1}, {"n": 2}, {"n": 3}], applies=_is_for_levels)
def level_order_does_not_matter(splitter: Splitter, n: int) -> None:
    """If it can part some n of five levels from the rest, then it can part any n of them.

    Splitters for categories. One that only ever cuts the levels in their order passes too.
    """
    groups = ["".join(group) for group in combinations("klmno", n)]
    parted = [group for group in groups if _separates(splitter, group, "klmno")]
    is_in_order = set(parted) <= {groups[0], groups[-1]}
    expect(parted == groups or is_in_order, f"Of the levels klmno, it parts only {parted}.")


@law_of(once, cases=lambda _: [{"sizes": [200, 20, 20, 200]}], applies=_is_for_levels)
def level_sizes_do_not_matter(splitter: Splitter, sizes: list[int]) -> None:
    """If it groups levels of one size by their class shares, it does so for uneven sizes too.

    Splitters for categories. The first class has 20%, 80%, 20% and 80% of the four levels.
    """

    def finds_the_best(sizes: list[int]) -> bool:
        level = np.arange(4).repeat(sizes)
        is_first = (np.arange(len(level)) % 5 == 0) ^ (level % 2 == 1)
        values = ["klmn"[each] for each in level]
        best = _share_gained(split.subsets, values, is_first)
        return close(_share_gained(splitter, values, is_first), best)

    expect(finds_the_best(sizes) or not finds_the_best([100] * 4))


@law_of(partial(_samples, missing=False), applies=_is_for_levels)
def returns_the_best_that_it_tried(splitter: Splitter, sample: Sample) -> None:
    """The grouping gains as much as the best of those that the splitter had `table.gains` score.

    Splitters for categories. Waive this for one that charges some groupings a penalty.
    """
    tried = [0.0]

    class Watched(LevelSums):
        def gains(self, one_side: Callable[[Floats], Floats]) -> Floats:
            tried.append((gains := super().gains(one_side)).max(initial=0))
            return gains

    def watched(table: split.LevelTable) -> split.Grouping:
        levels = Watched(*astuple(level_sums(table), recurse=False))
        return cast("split.CategorySplitter", splitter)(levels.table(ordered=table.ordered))

    root = evolve(sample, X={"x0": sample.X["x0"]}).grow(_recipe(watched, sample, 1)).root
    gain = root.gain if isinstance(root, Branch) else 0.0
    expect(at_most(max(tried), gain, 1), f"On x0 it gains {gain}, but it had found {max(tried)}.")


LAWS = laws_among(globals())
