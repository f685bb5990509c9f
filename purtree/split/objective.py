"""What a split is judged by: the measure, the limits on its children, and its missing rows."""

import numpy as np
from attrs import evolve, frozen

from purtree.support.arrays import TIE, Bools, Floats
from purtree.targets.measure import Measure


@frozen(eq=False)
class Objective:
    """`places_missing` says that rows without a value join a branch; otherwise they sit out.

    With a `direction` of +1, the second branch's mean must not be below the first's.
    """

    measure: Measure
    min_leaf: int = 1
    min_leaf_weight: float = 0.0
    places_missing: bool = False
    direction: int = 0

    @property
    def least_weight(self) -> float:
        return self.min_leaf_weight * (1 - TIE)

    @property
    def has_limits(self) -> bool:
        return self.min_leaf > 1 or self.min_leaf_weight > 0

    def without_limits(self) -> "Objective":
        return evolve(self, min_leaf=1, min_leaf_weight=0.0)

    def admits(self, sums: Floats, rows: Floats) -> Bools:
        """Whether a child with these sums and so many rows is large enough."""
        enough = rows >= self.min_leaf
        if self.min_leaf_weight:
            enough &= self.measure.weight(sums) >= self.least_weight
        return enough

    def decreases(
        self,
        branches: Floats,
        rows: Floats,
        known: Floats,
        missing: tuple[Floats, Floats] | None = None,
        key_scale: Floats | float = 1.0,
    ) -> Floats:
        """The decrease in risk of some splits, and −∞ for one that breaks a limit.

        `branches[statistic, branch, ...]` add up to `known[statistic, ...]`, and hold
        `rows[branch, ...]`. If rows with the sums and count `missing` are to be placed, the result
        is `[branch, ...]`, by the branch that they join. Otherwise it is `[1, ...]`.
        """
        measure, exists = self.measure, rows > 0
        divides = exists.sum(axis=0) > 1
        too_small = exists & ~self.admits(branches, rows)
        if missing is None or not self.places_missing or not missing[1].any():
            decrease = measure.before(known) - measure.after(branches, exists)
            divides &= self.keeps_direction(branches[:, 0], branches[:, 1], key_scale)
            return np.where(divides & ~too_small.any(axis=0), decrease, -np.inf)[None]
        extra, extra_rows = missing
        others_fit = too_small.sum(axis=0) == too_small
        fits = exists & self.admits(branches + extra[:, None], rows + extra_rows)
        decrease = measure.before(known + extra) - measure.after_joining(branches, exists, extra)
        if self.direction:
            first, second = branches[:, 0], branches[:, 1]
            fits[0] &= self.keeps_direction(first + extra, second, key_scale)
            fits[1] &= self.keeps_direction(first, second + extra, key_scale)
        return np.where(divides & others_fit & fits, decrease, -np.inf)

    def keeps_direction(
        self, first: Floats, second: Floats, key_scale: Floats | float
    ) -> Bools | bool:
        if not self.direction:
            return True
        rise = self.measure.trend(second) - self.measure.trend(first)
        return self.direction * rise >= -TIE * key_scale
