"""The best cut of numeric columns, and the place of missing values in it."""

from typing import final

import numpy as np
from attrs import frozen

from purtree.split.findings import Findings, Nodes
from purtree.split.numbers import Cuts
from purtree.split.scan import BestCuts, Runs, best_cuts
from purtree.support.arrays import Bools, Ints, ranges, sizes_of, starts_of

MISSING_RANK = np.iinfo(np.int32).max


@final
@frozen(eq=False)
class Sorted:
    """Runs of entries by rising `rank`, missing ones last. Equal ranks cannot be cut apart."""

    entry: Ints
    starts: Ints
    node: Ints
    slot: Ints
    rank: Ints | None  # None if all are distinct and none is missing

    def runs(self) -> Runs:
        if self.rank is None:
            return Runs(self.entry, self.starts, self.node)
        differs = np.ones(len(self.rank), dtype=bool)
        np.not_equal(self.rank[1:], self.rank[:-1], out=differs[1:])
        return Runs(self.entry, self.starts, self.node, differs)

    def n_missing(self) -> Ints:
        if self.rank is None:
            return np.zeros(len(self.node), dtype=np.intp)
        return sizes_of((self.rank == MISSING_RANK).nonzero()[0].searchsorted(self.starts))

    def known(self, n_missing: Ints) -> "Sorted":
        """Without the missing entries."""
        n_known = sizes_of(self.starts) - n_missing
        run = n_known.nonzero()[0]
        return self._at(ranges(self.starts[run], n_known[run]), run, n_known[run])

    def missing_first(self, n_missing: Ints) -> "Sorted":
        """The runs that have both kinds of entry, with the missing ones moved to the front."""
        sizes = sizes_of(self.starts)
        run = ((n_missing > 0) & (n_missing < sizes)).nonzero()[0]
        first, n_known = self.starts[run], (sizes - n_missing)[run]
        firsts = np.column_stack([first + n_known, first]).ravel()
        lengths = np.column_stack([n_missing[run], n_known]).ravel()
        return self._at(ranges(firsts, lengths), run, sizes[run])

    def _at(self, positions: Ints, run: Ints, sizes: Ints) -> "Sorted":
        assert self.rank is not None
        return Sorted(
            self.entry.take(positions),
            starts_of(sizes),
            self.node[run],
            self.slot[run],
            self.rank.take(positions),
        )


def search_numbers(nodes: Nodes, columns: Sorted, cuts: Cuts, found: Findings) -> None:
    """Fill the columns' slots.

    Missing rows that are to join a side are tried at the end of each run, where the last cut
    parts them from all the rest, and then at its front.
    """
    n_missing = columns.n_missing()
    if not n_missing.any():
        _record(nodes, columns, _scan(nodes, columns.runs(), cuts), found)
    elif not nodes.rules.places_missing:
        known = columns.known(n_missing)
        _record(nodes, known, _scan(nodes, known.runs(), cuts), found)
    else:
        _search_both_sides(nodes, columns, n_missing, cuts, found)


def _search_both_sides(
    nodes: Nodes, columns: Sorted, n_missing: Ints, cuts: Cuts, found: Findings
) -> None:
    on_right = _scan(nodes, columns.runs(), cuts)
    _record(nodes, columns, on_right, found)
    found.missing_to[columns.slot[n_missing > 0]] = 1

    front = columns.missing_first(n_missing)
    front_runs = front.runs()
    assert columns.rank is not None
    assert front.rank is not None
    assert front_runs.differs is not None
    # Missing against present was a candidate already.
    front_runs.differs[1:] &= front.rank[:-1] != MISSING_RANK
    on_left = _scan(nodes, front_runs, cuts)

    slot, node = front.slot[on_left.run], front.node[on_left.run]
    rank_to_beat = np.zeros(len(columns.slot), dtype=np.int32)
    rank_to_beat[on_right.run] = columns.rank[on_right.position - 1]
    is_lower = front.rank[on_left.position - 1] <= rank_to_beat[columns.slot.searchsorted(slot)]
    lead = on_left.fall / nodes.mass[node] - found.gain[slot]
    tolerance = np.maximum(nodes.tolerance[node], cuts.tolerance)
    wins = (lead > tolerance) | ((lead >= -tolerance) & is_lower)
    n_cuts = found.n_cuts[slot] + on_left.n_cuts()
    _record(nodes, front, on_left, found, wins)
    found.missing_to[slot[wins]] = 0
    found.n_cuts[slot] = n_cuts


def _scan(nodes: Nodes, runs: Runs, cuts: Cuts) -> BestCuts:
    tolerance = np.maximum(nodes.tolerance, cuts.tolerance) * nodes.mass
    return best_cuts(nodes.tally, runs, nodes.rules, tolerance, cuts.least_side, nodes.record)


def _record(
    nodes: Nodes,
    columns: Sorted,
    best: BestCuts,
    found: Findings,
    only: Bools | slice = slice(None),
) -> None:
    run, position = best.run[only], best.position[only]
    slot, node = columns.slot.take(run), columns.node.take(run)
    found.gain[slot] = best.fall[only] / nodes.mass.take(node)
    found.below[slot] = columns.entry.take(position - 1)
    found.above[slot] = columns.entry.take(position)
    nodes.raise_record(node, best.fall[only])
    if nodes.record is None:
        found.n_cuts[slot] = best.n_cuts()[only]
        found.record_shape(slot, best.side_weights()[:, only], nodes.weight.take(node))
