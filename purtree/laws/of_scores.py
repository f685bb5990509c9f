"""Laws of split scores."""

import math
from collections.abc import Iterator
from functools import partial
from typing import cast

import numpy as np
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from purtree.criteria.custom import column_by_column
from purtree.criteria.regression import RegressionCriterion
from purtree.criteria.scores import SplitScore, custom_target_of, node_criterion
from purtree.laws.checking import Example, expect, given, law_of, laws_among, once, scope_of
from purtree.laws.samples import at_most, close
from purtree.support.arrays import Floats
from purtree.support.checks import raises
from purtree.traits import unwrapped


def _score(part: object) -> SplitScore:
    return cast("SplitScore", unwrapped(part))


def _targets(part: object) -> Floats | None:
    """The numbers `[column, row]` that the score is tried on, or None if it is for classes."""
    y: Floats | None = scope_of(part, "y")
    is_numeric = isinstance(_score(part).impurity, RegressionCriterion)
    return np.arange(1.0, 41)[None] if y is None and is_numeric else y


def _is_for_classes(part: object) -> bool:
    return _targets(part) is None


def _tables(part: object, n_branches: int = 2) -> st.SearchStrategy[Example]:
    """Sums `[statistic, branch]`, with rows in every branch."""
    if (y := _targets(part)) is not None:
        side = st.lists(st.integers(0, y.shape[1] - 1), min_size=2, max_size=8)
        return given(sums=st.builds(partial(_sums_of, part, y), *[side] * n_branches))(part)
    count, n_classes = st.integers(0, 3) | st.integers(0, 100), scope_of(part, "classes")

    def table(n: int) -> st.SearchStrategy[Floats]:
        branches = st.tuples(*[st.lists(count, min_size=n, max_size=n).filter(any)] * n_branches)
        return branches.map(lambda counts: np.array(counts, dtype=float).T)

    return given(sums=table(n_classes) if n_classes else st.integers(2, 6).flatmap(table))(part)


def _sums_of(part: object, y: Floats, *sides: ArrayLike) -> Floats:
    """Of branches that hold these rows of `y`."""
    each = cast("RegressionCriterion", node_criterion(_score(part), "regression"))
    target = custom_target_of(each) or column_by_column(each, len(y))
    centre = y[:, np.concatenate(sides)].mean(axis=1, keepdims=True).repeat(y.shape[1], axis=1)
    by_row = np.vstack([np.ones(y.shape[1]), target.statistics(y.copy(), centre)])
    return np.array([by_row[:, np.asarray(side)].sum(axis=1) for side in sides]).T


def _clear_splits(part: object) -> list[Floats]:
    """One class against the others; or low targets against high ones, in several ways."""
    if (y := _targets(part)) is None:
        is_first = np.arange(scope_of(part, "classes") or 2) == 0
        return [np.array([100.0 * is_first, 100 * ~is_first / (len(is_first) - 1)]).T]
    keys = [*y, (y - y.mean(axis=1, keepdims=True)).prod(axis=0), abs(y[0] - y[0].mean())]
    return [10 * _sums_of(part, y, *np.array_split(key.argsort(kind="stable"), 2)) for key in keys]


def _alike(part: object, sums: Floats) -> Floats:
    """Branches of the same sizes that tell nothing: each is the whole node in small."""
    sizes = sums.sum(axis=0) if _is_for_classes(part) else sums[0]
    return np.outer(sums.sum(axis=1), sizes / sizes.sum())


def _excess(part: object, sums: Floats) -> float:
    """How much more the split scores than one that tells nothing."""
    values = _value(part, sums), _value(part, _alike(part, sums))
    return 0.0 if values[0] == values[1] or close(*values) else values[0] - values[1]


def _value(part: object, sums: Floats) -> float:
    return float(_score(part).score(sums.copy()))


def _same(first: ArrayLike, second: ArrayLike) -> bool:
    return bool(np.array_equal(first, second)) or close(first, second, 1)


def _with_a_class_absent(part: object, sums: Floats) -> Iterator[Example]:
    yield {"sums": sums}
    for absent in range(len(sums)) if _is_for_classes(part) else ():
        yield {"sums": (sums + 1) * (np.arange(len(sums)) != absent)[:, None]}


@law_of(_tables, cases=_with_a_class_absent)
def never_nan(part: object, sums: Floats) -> None:
    """The score is a number or −∞, where a class is absent too."""
    expect(not math.isnan(_value(part, sums)), "It gave nan.")


@law_of(_tables)
def same_on_a_batch(part: object, sums: Floats) -> None:
    """A batch sums[statistic, branch, ...] gives what its members give one at a time."""
    members = np.stack([sums, sums[:, ::-1] * 2, sums + sums[:, :1]], axis=-1)
    alone = np.array([_value(part, members[..., n]) for n in range(3)])
    for layout in np.arange(3), np.array([[0, 1, 0], [1, 2, 1]]):
        together = np.asarray(_score(part).score(members[..., layout]))
        is_same = together.shape == layout.shape and _same(together, alone[layout])
        found = f"Together they give {together.tolist()}, and alone {alone[layout].tolist()}."
        expect(is_same, found)


@law_of(_tables)
def input_unchanged(part: object, sums: Floats) -> None:
    """The sums are not modified."""
    _score(part).score(handed := sums.copy())
    expect(np.array_equal(handed, sums), f"They became {handed.tolist()}.")


@law_of(_tables)
def branch_order_does_not_matter(part: object, sums: Floats) -> None:
    """The two branches can be swapped, since a grouping of levels has no first side."""
    values = _value(part, sums), _value(part, sums[:, ::-1])
    expect(_same(*values), f"It gave {values[0]}, and swapped {values[1]}.")


@law_of(_tables, applies=_is_for_classes)
def symmetric(part: object, sums: Floats) -> None:
    """The order of the classes does not matter.

    Scores for classes.
    """
    for other in sums[::-1], np.roll(sums, 1, axis=0):
        values = _value(part, sums), _value(part, other)
        expect(_same(*values), f"It gave {values[0]}, but {values[1]} for {other.tolist()}.")


@law_of(_tables)
def least_when_branches_are_alike(part: object, sums: Floats) -> None:
    """No split that is allowed scores less than one of the same sizes that tells nothing."""
    value, alike = _value(part, sums), _value(part, _alike(part, sums))
    holds = value == -math.inf or value >= alike or _same(value, alike)
    expect(holds, f"It gave {value}, and for branches that are alike {alike}.")


def _takes_any_number_of_branches(part: object) -> bool:
    sums = _clear_splits(part)[0]
    return not any(raises(_value, part, sums[:, each]) for each in ([0], [0, 1, 1]))


@law_of(partial(_tables, n_branches=3), applies=_takes_any_number_of_branches)
def every_branch_counts(part: object, sums: Floats) -> None:
    """A third branch counts as the first two do: the three can be given in any order.

    Scores that accept one branch and three. If yours is meant for two and fails, waive this.
    """
    for order in [1, 2, 0], [0, 2, 1]:
        values = _value(part, sums), _value(part, sums[:, order])
        expect(_same(*values), f"It gave {values[0]}, and in the order {order} {values[1]}.")


@law_of(once, cases=lambda part: [{"splits": np.array(_clear_splits(part))}])
def rewards_a_clear_split(part: object, splits: Floats) -> None:
    """A split that separates the targets well can score more than one that tells nothing."""
    expect(any(_excess(part, sums) > 0 for sums in splits), "None of these splits does.")


def _slivers(part: object) -> Iterator[Example]:
    clear = 1e9 * max(_clear_splits(part), key=partial(_excess, part))
    for side in clear.T:
        yield {"clear": clear, "sliver": np.array([1e-10 * side, clear.sum(1) - 1e-10 * side]).T}


@law_of(once, cases=_slivers)
def a_sliver_scores_little(part: object, clear: Floats, sliver: Floats) -> None:
    """To split a few rows off a great many is worth at most a fifth as much as to halve them.

    Waive this for a score that seeks one extreme branch, however small.
    """
    little, much = _excess(part, sliver), _excess(part, clear)
    found = f"Above a split that tells nothing, the sliver scores {little}, and the halves {much}."
    expect(much <= 0 or at_most(little, much / 5), found)


LAWS = laws_among(globals())
