"""The cost that remains after cuts, from running sums, under any criterion."""

from typing import final

import numpy as np
from attrs import frozen

from purtree.criteria.measures import Measure
from purtree.split.tally import Running
from purtree.support.arrays import Floats, Ints, sizes_of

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

    def whole_costs(self) -> Floats:
        return self.measure.cost(self.total)

    def side_costs(self, cuts: Ints, cut_starts: Ints) -> Floats:
        """`[side, cut]`. Blocks of cuts fit the cache, and bound the memory with many classes."""
        costs = np.empty((2, len(cuts)))
        block = max(_CELLS_AT_ONCE // len(self.total), 1024)
        for first in range(0, len(cuts), block):
            stop = first + block
            in_block = sizes_of(cut_starts if len(cuts) <= block else cut_starts.clip(first, stop))
            whole_left = self.running(cuts[first:stop])
            whole_left -= self.base.repeat(in_block, axis=1)
            sides = np.empty((len(whole_left), 2, whole_left.shape[1]))
            sides[:, 0] = whole_left
            if self.unit is not None:
                sides[:, 0] *= self.unit.repeat(in_block, axis=1)
            np.subtract(self.total.repeat(in_block, axis=1), sides[:, 0], out=sides[:, 1])
            costs[:, first:stop] = self.measure.cost(sides.reshape(len(sides), -1)).reshape(2, -1)
        return costs
