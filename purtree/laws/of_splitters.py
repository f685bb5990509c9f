"""Laws of splitters, checked through the trees that they grow on one column."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias, cast

import numpy as np
from hypothesis import strategies as st

from purtree import criteria, split, textbook
from purtree.growth.recipe import Recipe
from purtree.laws.checking import (
    EXAMPLES,
    Example,
    Law,
    Report,
    applicable,
    check_all,
    check_function,
    expect,
    given,
    law_of,
    laws_among,
)
from purtree.laws.samples import close, questions, same_tree
from purtree.laws.strategies import Sample, tables
from purtree.recipes import cart
from purtree.split.level_table import level_sums
from purtree.support.arrays import Bools
from purtree.traits import Trait, has, unwrapped
from purtree.tree.node import Branch
from purtree.tree.splits import Groups, Split, Threshold
from purtree.tree.stats import ClassStats

Splitter: TypeAlias = split.NumberSplitter | split.CategorySplitter


def _is_for_numbers(splitter: Splitter) -> bool:
    """The two kinds take different tables, so this tries one, and if that fails, the other."""
    column = split.ValueTable("x", lambda: (np.arange(5.0), np.ones(5)))
    with suppress(Exception):
        return not isinstance(cast("split.NumberSplitter", splitter)(column), split.Grouping)
    try:
        recipe = cart(split_categorical=cast("split.CategorySplitter", splitter), max_depth=1)
        Sample({"x": list("kl")}, list("ab")).grow(recipe)
    except Exception as error:
        return isinstance(error, AttributeError) and error.name in ("values", "name")
    return False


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


@law_of(partial(_samples, missing=False), applies=lambda splitter: not _is_for_numbers(splitter))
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


LAWS = laws_among(globals())


def splitter_laws(splitter: Splitter) -> tuple[Law[Splitter], ...]:
    """The laws that apply to a splitter for numbers or for categories."""
    check_function("splitter", splitter, "split.midpoint")
    return applicable(LAWS, splitter)


def check_splitter(
    splitter: Splitter, *, waive: Iterable[str] = (), examples: int = EXAMPLES, seed: int = 0
) -> Report:
    """Check `splitter_laws`, but for those named in `waive`. Raises `LawViolation`."""
    return check_all(splitter_laws(splitter), splitter, waive, examples, seed)
