"""Survival, as rpart's method "exp" (LeBlanc and Crowley, 1992).

Time is rescaled so that events come at a rate of 1 among all the rows. What is left is a Poisson
problem: a row's rescaled time is its exposure.
"""

import numpy as np

from purtree.criteria.custom import CustomTarget
from purtree.criteria.regression import deviance
from purtree.data.errors import DataError
from purtree.support.arrays import Floats, quotient, sum_by
from purtree.traits import Trait, declares
from purtree.tree.meaning import Baseline

_MOST_TIMES = 1000


def check_times(y: Floats) -> None:
    if len(y) != 2:
        raise DataError(
            f"Survival needs a target of two columns, time and event, not {len(y)}. "
            'Give them in that order, as in y=["time", "event"].'
        )
    time, event = y
    if time.min() < 0:
        raise DataError(f"The target's first column holds the time {time.min():g}. Give 0 or more.")
    if len(strays := event[(event != 0) & (event != 1)]):
        raise DataError(
            f"The target's second column holds the event {strays[0]:g}. Give 1 for an event, and "
            "0 for a censored time."
        )


def baseline_of(y: Floats, weights: Floats) -> Baseline:
    """The cumulative hazard of all the rows, with a constant hazard between event times."""
    check_times(y)
    time, event = y
    if not event.any() or not time.any():
        raise DataError("The target has no event, or no time above 0. Give rows that have both.")
    shortest = time[time > 0].min() / 2  # an event at time 0 needs some exposure
    time = np.maximum(time, shortest)
    event_times = np.unique(time[event == 1])
    if len(event_times) > _MOST_TIMES:
        event_times = np.quantile(event_times, np.linspace(0, 1, _MOST_TIMES + 1))
    edges = np.concatenate([[0], event_times[:-1], [time.max()]])
    lengths, interval = np.diff(edges), edges[1:].searchsorted(time)

    def total(values: Floats) -> Floats:
        return sum_by(interval, weights * values, len(lengths))

    ending = total(np.ones(len(time)))
    outlasting = np.append(ending[::-1].cumsum()[::-1][1:], 0)
    at_risk = outlasting * lengths + total(time - edges[interval])
    hazard = np.append(0, (quotient(total(event), at_risk) * lengths).cumsum())
    times = np.union1d([shortest], edges[1:])
    return tuple(zip(times.tolist(), np.interp(times, edges, hazard).tolist(), strict=True))


def with_exposures(y: Floats, baseline: Baseline) -> Floats:
    """Each time as the cumulative hazard up to it. Beyond the baseline's ends, that stays level."""
    check_times(y)
    return np.array([np.interp(y[0], *np.transpose(baseline)), y[1]])


def survival_at(times: Floats, rates: Floats, baseline: Baseline) -> Floats:
    """The chance of no event by each time, `[rate, time]`."""
    hazards = np.interp(times, *np.transpose([(0, 0), *baseline]))
    return np.asarray(np.exp(-np.outer(rates, hazards)))


def median_times(rates: Floats, baseline: Baseline) -> Floats:
    """When `survival_at` falls to a half, or NaN if it does not within the baseline's times."""
    times, hazards = np.transpose([(0, 0), *baseline])
    with np.errstate(divide="ignore"):
        return np.asarray(np.interp(np.log(2) / rates, hazards, times, right=np.nan))


def _with_exposures(y: Floats, weights: Floats) -> Floats:
    return with_exposures(y, baseline_of(y, weights))


def _statistics(y: Floats, centre: Floats) -> Floats:
    exposure, event = y
    return np.array([event, exposure, -event * np.log(exposure)])


def _rate(means: Floats) -> Floats:
    return quotient(means[0], means[1])


@declares(Trait.ORDERS_LEVELS)
def _half_deviance(means: Floats) -> Floats:
    half: Floats = means[2] - means[0] * np.log(np.where(means[0] > 0, _rate(means), 1))
    return half


def _steadied_rate(means: Floats, weight: Floats) -> Floats:
    """One more event and one more unit of exposure pull a small node toward the root's rate.

    The `weight` is given in rows of average weight.
    """
    rate: Floats = (1 + means[0] * weight) / (1 + means[1] * weight)
    return rate


def _loss(y: Floats, answers: Floats) -> Floats:
    exposure, event = y
    return deviance(event, exposure * answers[0], 1)


relative_rate = CustomTarget(
    _statistics,
    _half_deviance,
    _steadied_rate,
    _loss,
    name="relative rate",
    prepare=_with_exposures,
    order=_rate,
)
