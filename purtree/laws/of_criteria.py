"""Laws of class criteria."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from purtree import criteria
from purtree.criteria import ClassCriterion
from purtree.laws.checking import Example, expect, given, law_of, laws_among, scope_of
from purtree.laws.samples import TOLERANCE, at_most, close
from purtree.laws.strategies import contingency_tables, distributions
from purtree.support.arrays import Floats
from purtree.traits import Trait, has, options_of

_MOST_CLASSES = 12

_shares = distributions(_MOST_CLASSES, _MOST_CLASSES)
_one, _two = given(p=_shares), given(p=_shares, q=_shares)
_table = given(counts=contingency_tables())
_MANY_CLASSES = 16, 32, 64, 256


def _sizes(f: object) -> Sequence[int]:
    return [n] if (n := scope_of(f, "classes")) else range(1, _MOST_CLASSES + 1)


def _sized_table(f: object, counts: Floats) -> Iterator[Example]:
    sized = np.resize(counts, (scope_of(f, "classes") or len(counts), counts.shape[1]))
    if sized.any():
        yield {"counts": sized}


def _every_size(f: ClassCriterion, **shares: Floats) -> Iterator[dict[str, Any]]:
    """The shares among the last class, the last two, and so on: shrinking empties the first."""
    for n in _sizes(f):
        last = {name: np.resize(p[-n:], n) for name, p in shares.items()}
        if all(p.any() for p in last.values()):
            yield {name: p / p.sum() for name, p in last.items()}


def _toward_uniform(f: ClassCriterion, p: Floats) -> Iterator[Example]:
    for case in _every_size(f, p=p):
        for share in 1, 0.1, 0.001:
            yield {"p": share * case["p"] + (1 - share) / len(case["p"])}


def _deepest_sags(f: ClassCriterion, p: Floats, q: Floats) -> Iterator[Example]:
    """Pairs on lines from p: first to the corners, which give plain numbers, then at random."""
    for case in _every_size(f, p=p, q=q):
        if (n := len(case["p"])) > 1:
            yield case
            scattered = np.random.default_rng(0).dirichlet([0.3] * n, 24)
            for ends in np.vstack([np.eye(n), case["q"]]), scattered:
                yield from _sags_toward(f, case["p"], ends)
    # Some criteria sag only among many classes, between a pure node and an even one.
    for n in () if scope_of(f, "classes") else _MANY_CLASSES:
        yield from _sags_toward(f, np.eye(n)[0], np.full((1, n), 1 / n))


def _sags_toward(f: ClassCriterion, p: Floats, ends: Floats) -> Iterator[Example]:
    """A small dent shows only on a line through it, and only at steps of about its own size."""
    along = np.linspace(0, 1, 1025)
    points = p[:, None, None] * (1 - along) + ends.T[:, :, None] * along
    values = np.asarray(f(points.copy()))
    for step in 256, 32, 4, 1:
        sag = (values[:, : -2 * step] + values[:, 2 * step :]) / 2 - values[:, step:-step]
        line, first = np.unravel_index(sag.argmax(), sag.shape)
        yield {"p": points[:, line, first], "q": points[:, line, first + 2 * step]}


def _value(f: ClassCriterion, p: Floats) -> float:
    return float(f(p.copy()))


def _scale(f: ClassCriterion) -> float:
    n = scope_of(f, "classes") or 2
    return abs(_value(f, np.full(n, 1 / n)))


@law_of(_one, cases=_every_size)
def finite_and_non_negative(f: ClassCriterion, p: Floats) -> None:
    """The impurity is a finite number, not below 0, at zero shares too."""
    value = _value(f, p)
    expect(math.isfinite(value) and at_most(0, value, _scale(f)), f"It gave {value}.")


@law_of(_two, cases=_every_size, effort=0.5)
def same_on_a_batch(f: ClassCriterion, p: Floats, q: Floats) -> None:
    """A batch p[class, ...] gives what its members give one at a time."""
    members = np.array([p, q, (p + q) / 2]).T
    alone = np.array([_value(f, member) for member in members.T])
    for layout in np.arange(3), np.array([[0, 1, 0], [1, 2, 1]]), np.arange(2000) % 3:
        together = np.asarray(f(members[:, layout]))
        expect(
            close(together, alone[layout], _scale(f)),
            f"A batch of {layout.shape} made of p, q and their mean gave {together.shape} values "
            f"that begin {together.flat[:3]}. Alone, they give {alone[layout].flat[:3]}.",
        )


@law_of(_one, cases=_every_size)
def input_unchanged(f: ClassCriterion, p: Floats) -> None:
    """The shares are not modified."""
    handed = p.copy()
    f(handed)
    expect(np.array_equal(handed, p), f"They became {handed.tolist()}.")


@law_of(_one, cases=_every_size)
def zero_exactly_when_pure(f: ClassCriterion, p: Floats) -> None:
    """The impurity is 0 if one class has everything, and above 0 otherwise."""
    value = _value(f, p)
    expect(close(value, 0, _scale(f)) if p.max() == 1 else value > 0, f"It gave {value}.")


@law_of(_two, cases=_deepest_sags, effort=0.3)
def concave(f: ClassCriterion, p: Floats, q: Floats) -> None:
    """A mix of two nodes is at least as impure as their average."""
    average, mixed = (_value(f, p) + _value(f, q)) / 2, _value(f, (p + q) / 2)
    found = f"It gave {mixed} at (p + q) / 2, but {average} on average at p and q."
    expect(at_most(average, mixed, _scale(f)), found)


@law_of(_table, cases=_sized_table)
def gain_is_non_negative(f: ClassCriterion, counts: Floats) -> None:
    """No split raises the impurity."""
    gain = criteria.gain(counts, f)
    expect(at_most(0, gain, _scale(f)), f"The gain is {gain}.")


@law_of(_one, cases=_every_size)
def symmetric(f: ClassCriterion, p: Floats) -> None:
    """The order of the classes does not matter."""
    for other in p[::-1], np.roll(p, 1), np.sort(p):
        values = _value(f, p), _value(f, other)
        found = f"It gave {values[0]}, but {values[1]} for {other.tolist()}."
        expect(close(*values, _scale(f)), found)


@law_of(_one, cases=_toward_uniform)
def greatest_at_uniform(f: ClassCriterion, p: Floats) -> None:
    """No distribution is more impure than the uniform one."""
    values = _value(f, p), _value(f, np.full(len(p), 1 / len(p)))
    expect(at_most(*values, _scale(f)), f"It gave {values[0]}, and for uniform shares {values[1]}.")


@law_of(_one, cases=_every_size, applies=lambda f: not scope_of(f, "classes"))
def absent_class_changes_nothing(f: ClassCriterion, p: Floats) -> None:
    """A further class of share 0 leaves the impurity as it is.

    Criteria for any number of classes.
    """
    values = _value(f, p), _value(f, np.append(p, 0.0))
    found = f"It gave {values[0]}, and with the absent class {values[1]}."
    expect(close(*values, _scale(f)), found)


def _is_entropy(f: object) -> bool:
    return has(f, Trait.ENTROPY) and options_of(f)["base"] == 2


def _is_gini(f: object) -> bool:
    return has(f, Trait.GINI)


@law_of(_one, cases=_every_size, applies=_is_entropy)
def entropy_bounds(f: ClassCriterion, p: Floats) -> None:
    """0 ≤ H ≤ log n for n classes, with equality at the uniform distribution.

    Entropy in bits. The bound is met only up to rounding: for 11 uniform classes it is exceeded.
    """
    most = math.log2(len(p))
    expect(0 <= _value(f, p) <= most * (1 + TOLERANCE))
    expect(close(f(np.full(len(p), 1 / len(p))), most))


@law_of(_table, applies=_is_entropy)
def chain_rule(f: ClassCriterion, counts: Floats) -> None:
    """H(D, A) = H(A) + H(D|A).

    Entropy.
    """
    joint = counts / counts.sum()
    expect(close(f(joint.ravel()), f(joint.sum(axis=0)) + criteria.conditional(counts, f), 1))


@law_of(_table, applies=_is_entropy)
def ratios_lie_in_the_unit_interval(f: ClassCriterion, counts: Floats) -> None:
    """Gain ≤ min(H(D), H_A(D)), so the gain ratio and the relative gain lie in [0, 1].

    Entropy in bits, the unit of the split information.
    """
    for ratio in criteria.gain_ratio(counts, f), criteria.relative_gain(counts, f):
        expect(at_most(0, ratio, 1) and at_most(ratio, 1), f"A ratio is {ratio}.")


@law_of(_one, cases=_every_size, applies=_is_gini)
def gini_bound(f: ClassCriterion, p: Floats) -> None:
    """Gini ≤ 1 − 1/n for n classes.

    Gini.
    """
    expect(at_most(_value(f, p), 1 - 1 / len(p)))


@law_of(given(p=distributions(2, 2)), applies=_is_gini)
def gini_of_two_classes(f: ClassCriterion, p: Floats) -> None:
    """Gini = 2p(1 − p) for two classes.

    Gini.
    """
    expect(close(f(p), 2 * p[0] * (1 - p[0]), 1))


LAWS = laws_among(globals())
