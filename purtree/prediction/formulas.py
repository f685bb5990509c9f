"""What a formula comes to for some rows."""

import math

import numpy as np
from attrs import evolve

from purtree.data.features import Matrix
from purtree.support.arrays import Floats, Ints
from purtree.tree.formula import Formula, Term
from purtree.tree.schema import Label, Schema, codes_of, positions_of

# Beyond this, a probability is within rounding of 0 or 1, and a database's EXP might overflow.
MOST_LOG_ODDS = 36.0


def term_values(term: Term, schema: Schema, features: Matrix, rows: Ints) -> Floats:
    """What the slope is multiplied by, for each of the rows."""
    values = features.column(positions_of(schema)[term.feature])[rows]
    if term.level is not None:
        return np.equal(values, codes_of(schema[term.feature])[term.level]).astype(np.float64)
    fill, low, high = numbers_of(term)
    return np.where(np.isnan(values), fill, values).clip(low, high)


def numbers_of(term: Term) -> tuple[float, float, float]:
    """The fill, the low end and the high end of a term without a level."""
    if term.fill is None or term.low is None or term.high is None:
        raise ValueError(f"The term of {term.feature!r} lacks a level, or its low, high and fill.")
    return float(term.fill), float(term.low), float(term.high)


def bounds_of(formula: Formula) -> tuple[float, float]:
    """What the sum is held between."""
    most = math.inf if formula.event is None else MOST_LOG_ODDS
    low = -most if formula.low is None else max(formula.low, -most)
    return float(low), float(most if formula.high is None else min(formula.high, most))


def formula_values(formula: Formula, schema: Schema, features: Matrix, rows: Ints) -> Floats:
    """The terms are added in order, as every export adds them."""
    total = np.full(len(rows), float(formula.intercept))
    for term in formula.terms:
        total += term.slope * term_values(term, schema, features, rows)
    return total.clip(*bounds_of(formula))


def logistic(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def for_event(formula: Formula, event: Label) -> Formula:
    """The same formula as the log odds of this class, which may be the other of the two."""
    if formula.event == event:
        return formula
    terms = tuple(evolve(term, slope=-term.slope) for term in formula.terms)
    low, high = (None if end is None else -end for end in (formula.high, formula.low))
    return Formula(-formula.intercept, terms, low=low, high=high, event=event)
