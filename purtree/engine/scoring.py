"""The sums on the two sides of cuts, from running sums. This serves any criterion."""

from collections.abc import Callable
from typing import final

import numpy as np
from attrs import frozen

from purtree.engine.fixed_point import Running
from purtree.support.arrays import Floats, Ints, sizes_of
from purtree.targets.measure import Measure

_CELLS_AT_ONCE = 1 << 16


@final
@frozen(eq=False)
class Scorer:
    """`base` is the whole sums before each run; `total` is the run's own, times `unit` if any."""

    measure: Measure
    running: Running
    base: Ints
    total: Floats
    unit: Floats | None

    @staticmethod
    def of(measure: Measure, running: Running, starts: Ints, unit: Floats | None) -> "Scorer":
        edges = running(starts)
        total = (edges[:, 1:] - edges[:, :-1]).astype(np.float64)
        return Scorer(
            measure, running, edges[:, :-1], total if unit is None else total * unit, unit
        )

    def at_cuts(self, f: Callable[[Floats], Floats], cuts: Ints, cut_starts: Ints) -> Floats:
        """`f(sums[statistic, side, cut])`, whose last axis is the cut.

        It is called on blocks that fit the cache, and that bound the memory with many classes.
        """
        block = max(_CELLS_AT_ONCE // len(self.total), 1024)
        if len(cuts) <= block:
            return f(self._sides(cuts, sizes_of(cut_starts)))
        results = [
            f(
                self._sides(
                    cuts[first : first + block], sizes_of(cut_starts.clip(first, first + block))
                )
            )
            for first in range(0, len(cuts), block)
        ]
        return np.concatenate(results, axis=-1)

    def _sides(self, cuts: Ints, n_cuts: Ints) -> Floats:
        sides = np.empty((len(self.total), 2, len(cuts)))
        if len(cuts):
            whole_left = self.running(cuts)
            whole_left -= self.base.repeat(n_cuts, axis=1)
            sides[:, 0] = whole_left
            if self.unit is not None:
                sides[:, 0] *= self.unit.repeat(n_cuts, axis=1)
            np.subtract(self.total.repeat(n_cuts, axis=1), sides[:, 0], out=sides[:, 1])
        return sides
