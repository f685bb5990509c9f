"""Ridge regression, linear or logistic, by Newton's method.

The fit minimises the loss, plus the family's `ridge` × the dispersion × each squared slope. So the
slopes stay finite, and the less noise there is, the less they are shrunk.
"""

from typing import NamedTuple

import numpy as np

from purtree.formulas.sample import LINEAR, Family
from purtree.support.arrays import TIE, Floats, first_best

_MOST_STEPS, _LEAST_GAIN = 30, 0.01  # of Newton's method; the gain is in units of the dispersion
_LEAST_DISPERSION = 1e-8  # of a standardised target. Slopes of three digits cannot fit closer.
_LEAST_NEW_SHARE = 0.001  # of a column's variance. Slopes of three digits would blur any less.
_JITTER = 1e-9  # keeps the equations solvable where there is no ridge


class Response(NamedTuple):
    """What is fitted: a target, and how many rows each of its values counts for."""

    family: Family
    y: Floats
    counts: Floats

    def loss(self, sums: Floats) -> float:
        return float(self.family.loss(self.y, sums) @ self.counts)


class Regression(NamedTuple):
    basis: Floats  # [column, row]: a column of ones, and then standardised columns
    coefficients: Floats
    residuals: Floats  # times the counts
    curvature: Floats  # how much each row tells about its sum
    information: Floats  # that, summed over the products of the columns
    loss: float
    dispersion: float  # what one useless term saves by chance: the residuals' variance, or 1
    ridge: Floats  # for each coefficient


def regression_at(response: Response, basis: Floats, coefficients: Floats) -> Regression:
    (family, y, counts), sums = response, coefficients @ basis
    expected, loss, dispersion = family.expected(sums), response.loss(sums), 1.0
    if family is LINEAR:
        dispersion = max(loss / max(counts.sum() - len(basis), 1.0), _LEAST_DISPERSION)
    residuals, curvature = counts * (y - expected), counts * family.variance(expected)
    information = (basis * curvature) @ basis.T
    ridge = np.array([_JITTER] + [family.ridge * dispersion] * (len(basis) - 1))
    return Regression(
        basis, coefficients, residuals, curvature, information, loss, dispersion, ridge
    )


def solved(response: Response, basis: Floats, start: Floats) -> Regression:
    """Newton's steps from some coefficients. A step that overshoots is halved."""
    fit, length = regression_at(response, basis, start), 1.0
    for _ in range(_MOST_STEPS):
        gradient = basis @ fit.residuals - fit.ridge * fit.coefficients
        step = np.linalg.solve(fit.information + np.diag(fit.ridge), gradient)
        if step @ gradient < _LEAST_GAIN * fit.dispersion:
            break
        tried = regression_at(response, basis, fit.coefficients + length * step)
        added_charge = fit.ridge @ (np.square(tried.coefficients) - np.square(fit.coefficients))
        fit, length = (tried, 1.0) if tried.loss + added_charge < fit.loss else (fit, length / 2)
    return fit


def best_addition(
    fit: Regression, family: Family, values: Floats, squares: Floats
) -> tuple[int, float, Floats]:
    """The best of `values[column, row]`, what it would save, and the coefficients to start from.

    The saving is the score statistic, and the coefficients are those after one Newton step. A
    column can add only the part of itself that the basis does not already explain.
    """
    cross, whole = values @ (fit.basis * fit.curvature).T, squares @ fit.curvature
    on_basis = np.linalg.solve(fit.information + _JITTER * np.eye(len(fit.basis)), cross.T)
    new, scores = whole - (on_basis * cross.T).sum(axis=0), values @ fit.residuals
    slopes = scores * (new > _LEAST_NEW_SHARE * whole) / (new + family.ridge * fit.dispersion)
    savings = slopes * scores / fit.dispersion
    best = int(first_best(savings, TIE * savings.max()))
    start = np.append(fit.coefficients - slopes[best] * on_basis[:, best], slopes[best])
    return best, float(savings[best]), start


def losses_if_dropped(fit: Regression) -> Floats:
    """For each slope, Wald's statistic: about the loss that dropping it would add."""
    variance = np.diag(np.linalg.inv(fit.information + np.diag(fit.ridge)))
    return np.asarray(np.square(fit.coefficients) / variance / fit.dispersion)[1:]
