"""The rules that C4.5 release 8 and Weka's J48 add to the textbook algorithm."""

import numpy as np
from attrs import evolve
from toolz import curry

from purtree.split.numbers import Cuts
from purtree.split.selection import Candidates
from purtree.support.arrays import Floats
from purtree.traits import Trait, declares

_FORGIVEN = 1e-6  # in every comparison of gains, ratios and weights


@declares(Trait.NEEDS_CLASSES)
def least_side(cuts: Cuts, *, min_cases: float = 2) -> Cuts:
    """Each side of a cut needs a tenth of the known weight per class, from `min_cases` to 25.

    Follows a splitter: `compose_left(observed, least_side)`. Cuts tie within 1e-6.
    """
    return evolve(cuts, least_side=curry(_side_weight, min_cases=min_cases), tolerance=_FORGIVEN)


def _side_weight(weight: Floats, n_classes: int, *, min_cases: float) -> Floats:
    tenth = 0.1 * weight / n_classes
    return np.where(tenth <= min_cases, min_cases, np.minimum(tenth, 25)) - _FORGIVEN


def two_branches(candidates: Candidates, *, min_cases: float = 2) -> Candidates:
    """A split needs two branches with a known weight of at least `min_cases`."""
    return candidates.keep(candidates.second_branch >= min_cases - _FORGIVEN)


def mdl_charge(candidates: Candidates) -> Candidates:
    """Charge a threshold the log₂(cuts) bits that it takes to name it (Quinlan, 1996).

    A number stays eligible only if some gain remains. The charge is an amount of information, so
    it applies only if the criterion is entropy, in any base.

    >>> import purtree as pt
    >>> table = pt.gains({"x": [1, 2, 3]}, list("aab"), pt.id3(select=mdl_charge))
    >>> round(table["x"].charge, 3)  # log₂(2 cuts) / 3 rows
    0.333
    """
    if not candidates.in_bits:
        return candidates
    is_number = candidates.n_levels == 0
    charge = np.log2(np.maximum(candidates.n_cuts, 1)) / candidates.in_bits / candidates.weight
    charged = evolve(candidates, gain=candidates.gain - is_number * charge)
    return charged.keep(~is_number | (charged.gain > candidates.tolerance))


def many_level_exception(candidates: Candidates) -> Candidates:
    """Leave out of the average gain any feature with at least 0.3 levels a row, unless all have."""
    has_many = candidates.n_levels >= 0.3 * candidates.table_rows - _FORGIVEN
    return candidates if has_many.all() else evolve(candidates, averaged=~has_many)


def slack(candidates: Candidates) -> Candidates:
    """Let gains and ratios tie within 1e-6, and pass a gain 0.001 short of the average."""
    bit = 1 / (candidates.in_bits or 1)
    slack = _FORGIVEN * bit
    tolerance = np.maximum(candidates.tolerance, slack)
    return evolve(candidates, tolerance=tolerance, least_tolerance=slack, average_slack=1e-3 * bit)
