"""Laws of split scores, tried on splits of two branches."""

import math
from functools import partial
from typing import cast

import numpy as np
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from purtree.criteria.regression import RegressionCriterion
from purtree.criteria.scores import SplitScore
from purtree.laws.checking import Example, expect, given, law_of, laws_among, scope_of
from purtree.laws.samples import close
from purtree.support.arrays import Floats
from purtree.traits import unwrapped


def _score(part: object) -> SplitScore:
    return cast("SplitScore", unwrapped(part))


def _is_for_classes(part: object) -> bool:
    return not isinstance(_score(part).impurity, RegressionCriterion)


def _tables(part: object) -> st.SearchStrategy[Example]:
    """Sums `[statistic, branch]`, with rows in both branches."""
    if isinstance(criterion := _score(part).impurity, RegressionCriterion):
        side = st.lists(st.integers(1, 40), min_size=2, max_size=8)
        return given(sums=st.builds(partial(_sums_of, criterion), side, side))(part)
    count, n_classes = st.integers(0, 3) | st.integers(0, 100), scope_of(part, "classes")

    def table(n: int) -> st.SearchStrategy[Floats]:
        branch = st.lists(count, min_size=n, max_size=n).filter(any)
        return st.builds(lambda *branches: np.array(branches, dtype=float).T, branch, branch)

    return given(sums=table(n_classes) if n_classes else st.integers(2, 6).flatmap(table))(part)


def _sums_of(criterion: RegressionCriterion, *sides: list[int]) -> Floats:
    centre = np.concatenate(sides).mean()
    statistics = (criterion.statistics(np.array(y, float), np.full(len(y), centre)) for y in sides)
    by_side = [[len(y), *own.sum(axis=1)] for y, own in zip(sides, statistics, strict=True)]
    return np.array(by_side).T


def _value(part: object, sums: Floats) -> float:
    return float(_score(part).score(sums.copy()))


def _same(first: ArrayLike, second: ArrayLike) -> bool:
    return bool(np.array_equal(first, second)) or close(first, second, 1)


@law_of(_tables)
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
    sizes = sums.sum(axis=0) if _is_for_classes(part) else sums[0]
    value, alike = _value(part, sums), _value(part, np.outer(sums.sum(axis=1), sizes / sizes.sum()))
    holds = value == -math.inf or value >= alike or _same(value, alike)
    expect(holds, f"It gave {value}, and for branches that are alike {alike}.")


LAWS = laws_among(globals())
