"""95% intervals for a share, for a count, and for a survival curve. Weights count as rows."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from purtree.support.arrays import TIE, Floats, sum_by

_Z = NormalDist().inv_cdf(0.975)


def wilson(share: Floats, n: Floats) -> tuple[Floats, Floats]:
    """Wilson's (1927) interval for a share of n rows."""
    centre, spread = share * n + _Z**2 / 2, _Z * np.sqrt(n * share * (1 - share) + _Z**2 / 4)
    low, high = (centre - spread) / (n + _Z**2), (centre + spread) / (n + _Z**2)
    return np.where(share == 0, 0, low), np.where(share == 1, 1, high)


def byar(count: Floats) -> tuple[Floats, Floats]:
    """Byar's approximation to the exact interval for a Poisson count (Breslow and Day, 1987)."""

    def limit(n: Floats, z: float) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(n * np.maximum(1 - 1 / (9 * n) + z / (3 * np.sqrt(n)), 0) ** 3)

    return limit(count, -_Z), limit(count + 1, _Z)


class KaplanMeier(NamedTuple):
    """The share that survives each of the `times` (Kaplan and Meier, 1958).

    As in R's `survfit`, the interval is by Greenwood's variance of the logarithm, and is NaN once
    the curve is at 0.
    """

    times: Floats
    survival: Floats
    low: Floats
    high: Floats

    @staticmethod
    def of(time: Floats, event: Floats, weights: Floats) -> "KaplanMeier":
        times, place = np.unique(time, return_inverse=True)
        leaving, events = (sum_by(place, w, len(times)) for w in (weights, weights * event))
        at_risk = leaving[::-1].cumsum()[::-1]
        survival = (1 - events / at_risk).cumprod()
        with np.errstate(all="ignore"):
            factor = np.exp(_Z * np.sqrt((events / at_risk / (at_risk - events)).cumsum()))
            factor[survival == 0] = np.nan
            return KaplanMeier(times, survival, survival / factor, np.minimum(survival * factor, 1))

    def median(self, curve: Floats) -> float:
        """When a curve falls to a half. If it stays at just that, midway to its next fall."""
        reached, passed = (self.times[curve <= 0.5 + slack][:1] for slack in (TIE, -TIE))
        return float(np.append(reached, passed).mean()) if len(reached) else math.nan
