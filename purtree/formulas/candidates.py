"""The terms that a node's formula may choose from: each number, and each common level."""

import math

import numpy as np
from attrs import frozen

from purtree.formulas.sample import Sample
from purtree.support.arrays import Floats, quotient, sum_by
from purtree.tree.formula import Term

LEAST_ROWS = 10  # with a level and without it; and in a node, for each of its terms
_LEVEL_CELLS, _LEAST_LEVELS = 5_000_000, 50  # the rows times the levels that are tried


@frozen(eq=False)
class Candidates:
    """The `terms` have no slopes yet. Their `values` are standardised, `[term, row]`."""

    terms: list[Term]
    values: Floats
    mean: Floats
    deviation: Floats


def candidates_of(sample: Sample) -> Candidates:
    """Dates and times are left to the splits, since a slope by the microsecond says nothing."""
    features = sample.problem.rows.schema.features
    numbers = (_number(sample, f) for f, c in enumerate(features) if c.kind in ("real", "integer"))
    listed = [*filter(None, numbers), *_levels(sample)]
    values = np.array([own for _, own in listed], dtype=np.float64).reshape(-1, len(sample))
    shares = sample.counts / sample.counts.sum()
    mean = values @ shares
    values -= mean[:, None]
    deviation = np.sqrt(np.square(values) @ shares)
    return Candidates(
        [term for term, _ in listed], quotient(values, deviation[:, None]), mean, deviation
    )


def _number(sample: Sample, feature: int) -> tuple[Term, Floats] | None:
    """A missing value is filled with the mean, rounded so that it can be read."""
    values = sample.column(feature)
    finite, weights = values, sample.counts
    if not (is_finite := np.isfinite(values)).all():
        finite, weights = values[is_finite], weights[is_finite]
    if len(finite) < LEAST_ROWS or not weights.any():
        return None
    low, high = float(finite.min()) + 0.0, float(finite.max()) + 0.0
    # Outside these limits, a slope would overflow or a product would lose the column's variation.
    if not max(1e-9 * abs(high), 1e-140) < high - low < 1e140:
        return None
    mean = rounded_within(float(finite @ weights / weights.sum()), (high - low) / 1000)
    fill, name = min(max(mean, low), high), sample.problem.rows.schema.features[feature].name
    if len(finite) < len(values):
        values = np.where(np.isnan(values), fill, values).clip(low, high)
    return Term(name, 0.0, None, low, high, fill), values


def _levels(sample: Sample) -> list[tuple[Term, Floats]]:
    """Of too many levels, those whose rows' targets differ most from the node's."""
    excess = sample.counts * (sample.y - sample.mean(sample.y))
    found: list[tuple[float, Term, Floats, int]] = []
    for feature, column in enumerate(sample.problem.rows.schema.features):
        if not column.levels:
            continue
        values = sample.column(feature)
        code = np.fmin(values, len(column.levels)).astype(np.intp)  # missing values come last
        size = np.bincount(code)[: len(column.levels)]
        common = ((size >= LEAST_ROWS) & (size <= len(sample) - LEAST_ROWS)).nonzero()[0].tolist()
        if len(common) == 2 and size[common].sum() == len(sample):  # each says the same
            del common[0]
        effect = np.abs(sum_by(code, excess, 0))
        found += [
            (effect[k] / math.sqrt(size[k]), Term(column.name, 0.0, column.levels[k]), values, k)
            for k in common
        ]
    most = max(_LEVEL_CELLS // len(sample), _LEAST_LEVELS)
    if len(found) > most:
        found = sorted(found, key=lambda each: -each[0])[:most]
    return [(term, values == code) for _, term, values, code in found]


def rounded_within(number: float, tolerance: float) -> float:
    """To the largest power of ten that is within the tolerance.

    >>> rounded_within(18437.2, 150), rounded_within(0.12345, 0.002)
    (18400.0, 0.123)
    """
    # The margin keeps the last digits of a tolerance such as 0.001 from deciding.
    return round(number, -math.floor(math.log10(tolerance) + 1e-9)) + 0.0 if tolerance else number
