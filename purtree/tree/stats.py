"""What a node remembers of the training rows that reached it."""

from typing import TypeVar, final

from attrs import frozen


@final
@frozen(weakref_slot=False)
class ClassStats:
    """The weight of each class, in the order of `tree.classes`."""

    counts: tuple[float, ...]

    @property
    def weight(self) -> float:
        return sum(self.counts)

    @property
    def shares(self) -> tuple[float, ...]:
        weight = self.weight
        return tuple(count / weight for count in self.counts)


@frozen(weakref_slot=False)
class RegressionStats:
    """The weight, the mean, and the weighted sum of squared deviations from the mean."""

    weight: float
    mean: float
    squared_deviation: float


@final
@frozen(weakref_slot=False)
class TableStats(RegressionStats):
    """Of a target of several columns: their `means`. The other figures are averaged over them."""

    means: tuple[float, ...]


Stats = ClassStats | RegressionStats
S = TypeVar("S", bound=Stats)
S_co = TypeVar("S_co", bound=Stats, covariant=True)
