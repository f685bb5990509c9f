"""The search's answer: the best split of each node on each feature."""

from typing import final

import numpy as np
from attrs import frozen

from purtree.criteria.classes import entropy
from purtree.criteria.measures import RegressionMeasure
from purtree.split.limits import Rules
from purtree.split.tally import FULL_COUNT, Tally
from purtree.support.arrays import Floats, Ints


@final
@frozen(eq=False)
class Nodes:
    """A batch of nodes, and the statistics of their entries. The arrays are `[node]`."""

    tally: Tally
    weight: Floats
    mass: Floats  # the weight as costs count it
    tolerance: Floats  # of gains
    rules: Rules
    # Given when only the highest gain matters: each node's greatest fall in cost so far. Searches
    # then skip what cannot beat it, and leave out the details that other selection rules read.
    record: Floats | None = None

    def __len__(self) -> int:
        return len(self.weight)

    def key_scale(self) -> Floats:
        """The size of a typical key to order levels by."""
        if isinstance(self.rules.measure, RegressionMeasure) and self.tally.unit is not None:
            scale: Floats = self.tally.unit[1] * FULL_COUNT / self.weight
            return scale
        return np.ones(len(self))

    def raise_record(self, node: Ints, fall: Floats) -> None:
        if self.record is not None:
            np.maximum.at(self.record, node, fall)

    def with_record(self) -> "Nodes":
        return Nodes(
            self.tally,
            self.weight,
            self.mass,
            self.tolerance,
            self.rules,
            np.full(len(self), -np.inf),
        )


@final
@frozen(eq=False)
class Findings:
    """Flat arrays over slots: feature × number of nodes + node. Searches fill disjoint slots.

    `missing_to` is the child that rows without a value joined, or -1. A number is cut between the
    entries `below` and `above`. A categorical split has its place in a list of `Groupings` there.
    """

    gain: Floats
    split_information: Floats
    second_branch: Floats
    n_cuts: Floats
    missing_to: Ints
    below: Ints
    above: Ints

    @staticmethod
    def blank(n_slots: int) -> "Findings":
        return Findings(
            np.full(n_slots, -np.inf),
            *np.zeros((3, n_slots)),
            *np.full((3, n_slots), -1, dtype=np.int32),
        )

    def record_shape(self, slot: Ints, branch_weight: Floats, node_weight: Floats) -> None:
        """From `branch_weight[branch, slot]`. The weight in no branch counts as one more."""
        outside = np.maximum(node_weight - branch_weight.sum(axis=0), 0)
        self.split_information[slot] = entropy(np.vstack([branch_weight, outside]) / node_weight)
        is_binary = len(branch_weight) == 2
        second = branch_weight.min(axis=0) if is_binary else np.sort(branch_weight, axis=0)[-2]
        self.second_branch[slot] = second
