"""How well probabilities or risks put rows in order, and what flagging the highest catches."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from purtree.support.arrays import Bools, Floats, Ints, sum_by
from purtree.support.intervals import wilson
from purtree.support.layout import Figure, rate

FLAG_RATES = {name.lower(): name for name in ("sensitivity", "specificity", "precision", "NPV")}


def flag_rates(caught: Floats, wrong: Floats, missed: Floats, spared: Floats) -> dict[str, Floats]:
    """The `FLAG_RATES`, and then their intervals, as `sensitivity_low` and so on.

    The weights are of the flagged events and flagged others, and then of the unflagged ones.
    """
    right_and_wrong = (caught, missed), (spared, wrong), (caught, wrong), (spared, missed)
    rates, intervals = {}, {}
    for name, (right, other) in zip(FLAG_RATES, right_and_wrong, strict=True):
        with np.errstate(invalid="ignore"):
            rates[name] = right / (right + other)
        intervals[f"{name}_low"], intervals[f"{name}_high"] = wilson(rates[name], right + other)
    return rates | intervals


def with_interval(rates: Mapping[str, Floats], name: str, row: int = 0) -> Figure:
    """One of the `flag_rates` in print."""
    share, low, high = (float(rates[name + end][row]) for end in ("", "_low", "_high"))
    return Figure("" if math.isnan(share) else f"{rate(share)} ({rate(low)[:-1]}–{rate(high)})")


class Curve(NamedTuple):
    """The weights of the events and of the other rows that are flagged, as a cut-off falls.

    In place of a truth value, a row may have a number of events for each unit of its weight.
    """

    events: Floats
    others: Floats

    @staticmethod
    def of(score: Floats, is_event: Bools | Floats | Ints, weights: Floats) -> Curve:
        return Curve.of_weights(score, weights * is_event, weights * (1.0 - is_event))

    @staticmethod
    def of_weights(score: Floats | Ints, events: Floats, others: Floats) -> Curve:
        """From the weight of the events, and of the others, that has each score."""
        distinct, rank = np.unique(-score, return_inverse=True)
        return Curve(
            *(sum_by(rank + 1, each, len(distinct) + 1).cumsum() for each in (events, others))
        )

    @property
    def has_both(self) -> bool:
        return bool(self.events[-1] and self.others[-1])

    def roc(self) -> tuple[Floats, Floats]:
        """The rates of false and of true alarms."""
        return self.others / self.others[-1], self.events / self.events[-1]

    def auc(self) -> float:
        return float(np.trapezoid(*self.roc()[::-1])) if self.has_both else math.nan

    def ks(self) -> float:
        return float(np.abs(np.subtract(*self.roc())).max()) if self.has_both else math.nan


def concordance(time: Floats, event: Floats, risk: Floats, weights: Floats) -> float:
    """Harrell's C: of the pairs in which one row's event is known to come first, the share in which
    that row has the higher risk. Equal risks count half."""
    # A row that is censored at an event's time outlasted it.
    order = 2 * np.unique(time, return_inverse=True)[1] + (event == 0)
    rank, span = np.unique(risk, return_inverse=True)[1], int(order.max()) + 1

    def pairs(group: Ints, first: Bools | bool, second: Bools | bool) -> float:
        """The weight of those pairs within a group, of a `first` row and a later `second` one."""
        key = group * span + order
        by_key = key.argsort()
        before = np.append(0, (weights * second)[by_key].cumsum())
        start, stop = key[by_key].searchsorted([key + 1, (group + 1) * span])
        return float((weights * event * first) @ (before[stop] - before[start]))

    # Two ranks that differ have one highest bit in which they do.
    higher = sum(
        pairs(rank >> (bit + 1), rank >> bit & 1 == 1, rank >> bit & 1 == 0)
        for bit in range(int(rank.max()).bit_length())
    )
    comparable = pairs(rank * 0, True, True)
    return (higher + pairs(rank, True, True) / 2) / comparable if comparable else math.nan
