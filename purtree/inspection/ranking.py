"""How well some scores put the events first."""

import math
from typing import NamedTuple

import numpy as np

from purtree.support.arrays import Bools, Floats, Ints, sum_by


class Curve(NamedTuple):
    """The weights of the events and of the other rows that are flagged, as a cut-off falls."""

    events: Floats
    others: Floats

    @staticmethod
    def of(score: Floats, is_event: Bools, weights: Floats) -> "Curve":
        distinct, rank = np.unique(-score, return_inverse=True)
        events, others = (
            sum_by(rank + 1, weights * side, len(distinct) + 1) for side in (is_event, ~is_event)
        )
        return Curve(events.cumsum(), others.cumsum())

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
