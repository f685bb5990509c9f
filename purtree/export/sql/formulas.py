"""A node's formula as an SQL expression."""

import math

from purtree.export.sql.conditions import Terms, case, joined
from purtree.prediction.formulas import bounds_of, numbers_of
from purtree.tree.formula import Formula, Term

_NEW_LINE = "\n      "


def formula_expression(formula: Formula, terms: Terms) -> str:
    """The number that it predicts, or its event's probability."""
    products = (f"{terms.number(float(t.slope))} * {_value(t, terms)}" for t in formula.terms)
    total = joined(f"{_NEW_LINE}+ ", [terms.number(float(formula.intercept)), *products])
    held, one = _held_within(total, *bounds_of(formula), terms), terms.number(1.0)
    return held if formula.event is None else f"{one} / ({one} + EXP(-{held}))"


def _value(term: Term, terms: Terms) -> str:
    if term.level is not None:
        is_level = terms.among(term.feature, [term.level])
        return case([(is_level, terms.number(1.0))], terms.number(0.0))
    fill, low, high = numbers_of(term)
    # The product makes a double of a column of whole numbers or decimals.
    filled = f"COALESCE({terms.value(term.feature)} * {terms.number(1.0)}, {terms.number(fill)})"
    return _held_within(filled, low, high, terms)


def _held_within(value: str, low: float, high: float, terms: Terms) -> str:
    for function, bound in zip(terms.dialect.extremes, (low, high), strict=True):
        value = value if math.isinf(bound) else f"{function}({value}, {terms.number(bound)})"
    return value
