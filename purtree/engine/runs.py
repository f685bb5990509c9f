"""The entries of nodes in the order of numeric columns."""

from typing import final

import numpy as np
from attrs import evolve, frozen

from purtree.support.arrays import Bools, Ints, ranges, sizes_of, starts_of

MISSING_RANK = np.iinfo(np.int32).max


@final
@frozen(eq=False)
class SortedRuns:
    """A run of entries for each `pair`, by rising `rank`. Equal ranks cannot be cut apart."""

    entry: Ints
    starts: Ints
    node: Ints
    pair: Ints
    rank: Ints | None  # None if all are distinct and none is missing
    missing_leads: bool = False

    def may_cut(self) -> Bools:
        """Whether each position, the end included, lies between two values of one run."""
        between = np.ones(len(self.entry) + 1, dtype=bool)
        if self.rank is not None:
            np.not_equal(self.rank[1:], self.rank[:-1], out=between[1:-1])
            if self.missing_leads:  # missing against present is tried with the missing ones last
                between[1:] &= self.rank != MISSING_RANK
        between[self.starts] = False
        return between

    def n_missing(self) -> Ints:
        if self.rank is None:
            return np.zeros(len(self.node), dtype=np.intp)
        return sizes_of((self.rank == MISSING_RANK).nonzero()[0].searchsorted(self.starts))

    def known(self, n_missing: Ints) -> "SortedRuns":
        """Without the missing entries, and without the runs that have no others."""
        if not n_missing.any():
            return self
        n_known = sizes_of(self.starts) - n_missing
        run = n_known.nonzero()[0]
        return self._at(ranges(self.starts[run], n_known[run]), run, n_known[run])

    def missing_first(self, n_missing: Ints) -> "SortedRuns":
        """The runs that have both kinds of entry, with the missing ones moved to the front."""
        sizes = sizes_of(self.starts)
        run = ((n_missing > 0) & (n_missing < sizes)).nonzero()[0]
        first, n_known = self.starts[run], (sizes - n_missing)[run]
        firsts = np.column_stack([first + n_known, first]).ravel()
        lengths = np.column_stack([n_missing[run], n_known]).ravel()
        return evolve(self._at(ranges(firsts, lengths), run, sizes[run]), missing_leads=True)

    def _at(self, positions: Ints, run: Ints, sizes: Ints) -> "SortedRuns":
        assert self.rank is not None
        entry, rank = self.entry.take(positions), self.rank.take(positions)
        return SortedRuns(entry, starts_of(sizes), self.node[run], self.pair[run], rank)
