"""Laws of class criteria."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from hypothesis import strategies as st

from purtree import criteria
from purtree.criteria import ClassCriterion, RegressionCriterion
from purtree.laws import of_regression
from purtree.laws.comparing import TOLERANCE, at_most, close
from purtree.laws.law import (
    EXAMPLES,
    Example,
    Law,
    Report,
    applicable,
    check_all,
    expect,
    given,
    law,
)
from purtree.laws.strategies import contingency_tables, distributions
from purtree.support.arrays import Floats

_ROUNDING = 1e-12  # of the criterion's scale: what a second difference may show by rounding alone

_one = given(p=distributions())
_table = given(counts=contingency_tables())


def _two(part: object) -> st.SearchStrategy[Example]:
    def of_size(n: int) -> st.SearchStrategy[Example]:
        return given(p=distributions(n, n), q=distributions(n, n))(part)

    return st.integers(2, 10).flatmap(of_size)


def _value(f: ClassCriterion, p: Floats) -> float:
    return float(f(p.copy()))


def _scale(f: ClassCriterion) -> float:
    return abs(_value(f, np.array([0.5, 0.5])))


@law(_one)
def finite_and_non_negative(f: ClassCriterion, p: Floats) -> None:
    """The impurity is a finite number, not below 0, at zero shares too."""
    value = _value(f, p)
    expect(math.isfinite(value) and at_most(0, value, _scale(f)), f"It gave {value}.")


@law(_two)
def same_on_a_batch(f: ClassCriterion, p: Floats, q: Floats) -> None:
    """A batch p[class, ...] gives what its members give one at a time."""
    members = np.array([[p, q, p], [q, (p + q) / 2, q]])
    alone = np.array([[_value(f, member) for member in row] for row in members])
    for batch, expected in (members[0].T, alone[0]), (np.moveaxis(members, -1, 0), alone):
        together = f(batch.copy())
        expect(close(together, expected, _scale(f)), f"Together {together}, alone {expected}.")


@law(_one)
def input_untouched(f: ClassCriterion, p: Floats) -> None:
    """The shares are not modified."""
    handed = p.copy()
    f(handed)
    expect(np.array_equal(handed, p), f"They became {handed.tolist()}.")


@law(_one)
def zero_exactly_when_pure(f: ClassCriterion, p: Floats) -> None:
    """The impurity is 0 if one class has everything, and above 0 otherwise."""
    value = _value(f, p)
    expect(close(value, 0, _scale(f)) if p.max() == 1 else value > 0, f"It gave {value}.")


@law(_one)
def symmetric(f: ClassCriterion, p: Floats) -> None:
    """The order of the classes does not matter."""
    for other in p[::-1], np.roll(p, 1), np.sort(p):
        values = _value(f, p), _value(f, other)
        expect(
            close(*values, _scale(f)), f"It gave {values[0]}, but {values[1]} for {other.tolist()}."
        )


@law(_one)
def greatest_at_uniform(f: ClassCriterion, p: Floats) -> None:
    """No distribution is more impure than the uniform one."""
    uniform = np.full(len(p), 1 / len(p))
    for other in p, 0.9 * uniform + 0.1 * p, 0.999 * uniform + 0.001 * p:
        values = _value(f, other), _value(f, uniform)
        expect(
            at_most(*values, _scale(f)),
            f"{other.tolist()} gave {values[0]}, and uniform {values[1]}.",
        )


@law(_one)
def absent_class_changes_nothing(f: ClassCriterion, p: Floats) -> None:
    """A further class of share 0 leaves the impurity as it is."""
    values = _value(f, p), _value(f, np.append(p, 0.0))
    expect(
        close(*values, _scale(f)), f"It gave {values[0]}, and with the absent class {values[1]}."
    )


@law(_two)
def concave(f: ClassCriterion, p: Floats, q: Floats) -> None:
    """A mix of two nodes is at least as impure as their average."""
    # A small dent shows only on a line through it, and only at steps of about its own size.
    ends = np.vstack(
        [q, np.eye(len(p)), np.random.default_rng(0).dirichlet(np.full(len(p), 0.3), 24)]
    )
    along = np.linspace(0, 1, 1025)
    points = p[:, None, None] * (1 - along) + ends.T[:, :, None] * along
    values = np.asarray(f(points.copy()))
    for step in 512, 64, 8, 1:
        sag = (values[:, : -2 * step] + values[:, 2 * step :]) / 2 - values[:, step:-step]
        line, first = np.unravel_index(sag.argmax(), sag.shape)
        a, b = points[:, line, first].tolist(), points[:, line, first + 2 * step].tolist()
        expect(
            sag.max() <= _ROUNDING * np.abs(values).max(),
            f"Halfway between {a} and {b}, it lies {sag.max():.3g} below their average.",
        )


@law(_table)
def gain_is_non_negative(f: ClassCriterion, counts: Floats) -> None:
    """No split raises the impurity."""
    gain = criteria.gain(counts, f)
    expect(at_most(0, gain, _scale(f)), f"The gain is {gain}.")


def _is_entropy(f: object) -> bool:
    return f is criteria.entropy


def _is_gini(f: object) -> bool:
    return f is criteria.gini


@law(_one, applies=_is_entropy)
def entropy_bounds(f: ClassCriterion, p: Floats) -> None:
    """0 ≤ H ≤ log n for n classes, with equality at the uniform distribution.

    Entropy in bits. The bound is met only up to rounding: for 11 uniform classes it is exceeded.
    """
    most = math.log2(len(p))
    expect(
        0 <= _value(f, p) <= most * (1 + TOLERANCE) and close(f(np.full(len(p), 1 / len(p))), most)
    )


@law(_table, applies=_is_entropy)
def chain_rule(f: ClassCriterion, counts: Floats) -> None:
    """H(D, A) = H(A) + H(D|A).

    Entropy.
    """
    joint = counts / counts.sum()
    expect(close(f(joint.ravel()), f(joint.sum(axis=0)) + criteria.conditional(counts, f), 1))


@law(_table, applies=_is_entropy)
def ratios_lie_in_the_unit_interval(f: ClassCriterion, counts: Floats) -> None:
    """Gain ≤ min(H(D), H_A(D)), so the gain ratio and the relative gain lie in [0, 1].

    Entropy in bits, the unit of the split information.
    """
    for ratio in criteria.gain_ratio(counts, f), criteria.relative_gain(counts, f):
        expect(at_most(0, ratio, 1) and at_most(ratio, 1), f"A ratio is {ratio}.")


@law(_one, applies=_is_gini)
def gini_bound(f: ClassCriterion, p: Floats) -> None:
    """Gini ≤ 1 − 1/n for n classes.

    Gini.
    """
    expect(at_most(_value(f, p), 1 - 1 / len(p)))


@law(given(p=distributions(2, 2)), applies=_is_gini)
def gini_of_two_classes(f: ClassCriterion, p: Floats) -> None:
    """Gini = 2p(1 − p) for two classes.

    Gini.
    """
    expect(close(f(p), 2 * p[0] * (1 - p[0]), 1))


LAWS: tuple[Law[Any], ...] = (
    finite_and_non_negative,
    same_on_a_batch,
    input_untouched,
    zero_exactly_when_pure,
    concave,
    gain_is_non_negative,
    symmetric,
    greatest_at_uniform,
    absent_class_changes_nothing,
    entropy_bounds,
    chain_rule,
    ratios_lie_in_the_unit_interval,
    gini_bound,
    gini_of_two_classes,
)


def criterion_laws(
    criterion: ClassCriterion | RegressionCriterion,
) -> tuple[Law[ClassCriterion | RegressionCriterion], ...]:
    """The laws that apply to a class criterion, or to a `RegressionCriterion`."""
    return applicable(
        of_regression.LAWS if isinstance(criterion, RegressionCriterion) else LAWS, criterion
    )


def check_criterion(
    criterion: ClassCriterion | RegressionCriterion,
    *,
    waive: Iterable[str] = (),
    examples: int = EXAMPLES,
    seed: int = 0,
) -> Report:
    """Check `criterion_laws`, but for those named in `waive`. Raises `LawViolation`."""
    return check_all(criterion_laws(criterion), criterion, waive, examples, seed)
