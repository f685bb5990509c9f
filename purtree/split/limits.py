"""What the search for a split must respect."""

from typing import final

from attrs import frozen

from purtree.criteria.measures import Measure
from purtree.support.arrays import TIE, Bools, Floats


@final
@frozen(eq=False)
class Rules:
    """`places_missing` says that rows without a value join a side; otherwise they sit out."""

    measure: Measure
    min_leaf: int = 1
    min_leaf_weight: float = 0.0
    places_missing: bool = False

    @property
    def least_weight(self) -> float:
        return self.min_leaf_weight * (1 - TIE)

    def admits(self, rows: Floats, weight: Floats) -> Bools:
        return (rows >= self.min_leaf) & (weight >= self.least_weight)

    def fall(self, left: Floats, right: Floats) -> Floats:
        """The cost saved by parting the rows that have these sums."""
        cost = self.measure.cost
        return cost(left + right) - cost(left) - cost(right)


def margin_for(tolerance: Floats) -> Floats:
    """How far behind a winner can be: ties are judged in stages, and each gives some away."""
    return 4 * tolerance
