"""A node's formula, by forward selection among its candidate terms."""

import math
from typing import NamedTuple

import numpy as np
from attrs import evolve

from purtree.formulas.candidates import LEAST_ROWS, Candidates, candidates_of, rounded_within
from purtree.formulas.regression import (
    Regression,
    Response,
    best_addition,
    losses_if_dropped,
    regression_at,
    solved,
)
from purtree.formulas.sample import LINEAR, Sample
from purtree.support.arrays import Floats
from purtree.tree.formula import Formula

# In units of the dispersion: what a term must save to be added, and to stay once others follow.
_TO_ENTER, _TO_STAY = 4.0, 2.0
_RARER_ROWS = 5  # of the rarer class, for each term
_MOST_PROBES = 4


class Model(NamedTuple):
    """A node's formula, and its sum for each row. Splits are tried by refitting the `probes`."""

    sample: Sample
    formula: Formula
    sums: Floats
    probes: Floats  # [column, row]: a column of ones, and a few standardised terms


def model_of(sample: Sample, parent: Formula | None = None) -> Model:
    """A child's formula is pulled toward its parent's, unless it fits the rows far better."""
    offered, (own, centre, scale) = candidates_of(sample), _response(sample)
    parents_sums = (sample.sums(parent) - centre) / scale if parent else None
    response = own if parents_sums is None else _pulled(own, parents_sums, 1.0)
    fit, chosen = _selected(response, offered.values, _most_terms(sample))
    if parents_sums is not None:
        response = _pulled(own, parents_sums, _trust(own, fit, parents_sums))
        fit = solved(response, fit.basis, fit.coefficients)
    fit, chosen = _without_idle(response, fit, chosen)
    formula = _in_own_units(sample, fit, offered, chosen, centre, scale)
    probes = _probes(fit, offered, chosen, min(sample.problem.recipe.max_terms, _MOST_PROBES))
    return Model(sample, formula, sample.sums(formula), probes)


def _response(sample: Sample) -> tuple[Response, float, float]:
    """The target, and the centre and the scale by which a number is standardised."""
    y, counts = sample.y, sample.counts
    if sample.family is not LINEAR:
        # Half a row of each class keeps the log odds of a pure node finite.
        return Response(sample.family, (y * counts.sum() + 0.5) / (counts.sum() + 1), counts), 0, 1
    centre = float(y[0] + sample.mean(y - y[0]))  # exact, if all are equal
    scale = math.sqrt(sample.mean(np.square(y - centre))) or 1.0
    return Response(LINEAR, (y - centre) / scale, counts), centre, scale


def _pulled(response: Response, parents_sums: Floats, trust: float) -> Response:
    """The target, moved toward the parent's answers as if those were some rows. Its mean stays."""
    family, y, counts = response
    gap, rows = family.expected(parents_sums) - y, trust * family.parent_rows
    gap -= gap @ counts / counts.sum()
    return Response(family, y + gap * (rows / (rows + counts.sum())), counts)


def _trust(own: Response, fit: Regression, parents_sums: Floats) -> float:
    """From 1 if the chosen terms fit no better than the parent's formula, to 0 if exactly."""
    own_loss, parents_loss = solved(own, fit.basis, fit.coefficients).loss, own.loss(parents_sums)
    return own_loss / parents_loss if own_loss < parents_loss else 1.0


def _most_terms(sample: Sample) -> int:
    most = min(sample.problem.recipe.max_terms, len(sample) // LEAST_ROWS)
    n_events = int(np.count_nonzero(sample.y))
    n_rarer = min(n_events, len(sample) - n_events)
    return most if sample.family is LINEAR else min(most, n_rarer // _RARER_ROWS)


def _selected(response: Response, values: Floats, most: int) -> tuple[Regression, list[int]]:
    """Add the candidate that saves most, until there are enough or none saves enough."""
    (family, y, counts), squares, chosen = response, np.square(values), list[int]()
    start = np.zeros(1) if family is LINEAR else np.log([y @ counts / ((1 - y) @ counts)])
    fit = regression_at(response, np.ones((1, len(y))), start)
    while len(chosen) < min(most, len(values)):
        best, saving, start = best_addition(fit, family, values, squares)
        if saving < _TO_ENTER:
            break
        fit = solved(response, np.vstack([fit.basis, values[best]]), start)
        chosen.append(best)
    return fit, chosen


def _without_idle(
    response: Response, fit: Regression, chosen: list[int]
) -> tuple[Regression, list[int]]:
    """An early term may have stood in for others that came later."""
    if not chosen or (losses := losses_if_dropped(fit)).min() >= _TO_STAY:
        return fit, chosen
    idle = int(losses.argmin())
    basis, start = (np.delete(each, idle + 1, axis=0) for each in (fit.basis, fit.coefficients))
    return _without_idle(
        response, solved(response, basis, start), chosen[:idle] + chosen[idle + 1 :]
    )


def _in_own_units(
    sample: Sample,
    fit: Regression,
    offered: Candidates,
    chosen: list[int],
    centre: float,
    scale: float,
) -> Formula:
    """The slopes are rounded first, so that the intercept makes up for their rounding."""
    standardised = fit.coefficients[1:].tolist()
    terms = tuple(
        evolve(
            offered.terms[k],
            slope=float(f"{slope * scale / offered.deviation[k]:.3g}"),
            mean=float(offered.mean[k]),
            gain=slope**2,  # only in proportion, until the node knows what there is to share
        )
        for k, slope in zip(chosen, standardised, strict=True)
    )
    intercept = centre + scale * float(fit.coefficients[0]) - sum(t.slope * t.mean for t in terms)
    if sample.family is not LINEAR:
        return Formula(rounded_within(intercept, 0.001), terms, event=sample.problem.target.event)
    low, high = float(sample.y.min()), float(sample.y.max())
    noise = scale * math.sqrt(fit.dispersion) if low < high else 0.0
    intercept = rounded_within(intercept, noise / 100)
    return Formula(intercept, terms, low=low, high=high) if terms else Formula(intercept)


def _probes(fit: Regression, offered: Candidates, chosen: list[int], most: int) -> Floats:
    """The formula's first terms, and in any spare places those along which the residuals fan out.

    Such a term may rise on one side of a split and fall on the other, and so seem idle.
    """
    if len(chosen) >= most:
        return fit.basis[: most + 1]
    spread = np.square(offered.values) - 1
    fanning = spread @ np.square(fit.residuals) / np.sqrt(np.square(spread).sum(axis=1) + 1)
    others = [k for k in (-fanning.round(6)).argsort(kind="stable").tolist() if k not in chosen]
    return np.vstack([fit.basis, offered.values[others[: most - len(chosen)]]])
