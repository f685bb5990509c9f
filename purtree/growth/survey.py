"""From each feature's best split to each node's choice."""

from collections.abc import Callable
from typing import final

import numpy as np
from attrs import frozen

from purtree.criteria.classes import entropy
from purtree.growth.recipe import Recipe
from purtree.split.category_search import PRESENCE, Groupings
from purtree.split.findings import Findings, Nodes
from purtree.split.numbers import Cuts, halfway, nearest_permitted
from purtree.split.selection import Candidates
from purtree.support.arrays import Floats, Ints
from purtree.support.bulk import many
from purtree.tree.schema import Schema
from purtree.tree.splits import Presence, Split, Threshold
from purtree.tree.stats import Stats


@final
@frozen(eq=False)
class Layout:
    """The features as the search and the selection see them."""

    schema: Schema
    cuts: dict[int, Cuts]  # by feature, for numbers
    names: tuple[str, ...]
    n_levels: Ints  # [feature, 1]
    step: Floats  # what each feature's thresholds are multiples of, or 0
    table_rows: int

    @staticmethod
    def of(schema: Schema, cuts: dict[int, Cuts], table_rows: int) -> "Layout":
        columns = schema.features
        n_levels = np.array([[max(len(c.levels), c.is_categorical)] for c in columns])
        step = np.array([column._step for column in columns], dtype=float)
        return Layout(schema, cuts, tuple(c.name for c in columns), n_levels, step, table_rows)

    def thresholds(self, feature: Ints, low: Floats, high: Floats) -> Floats:
        """Where to cut between neighbouring values."""
        threshold = halfway(low, high)
        for number, cuts in self.cuts.items():
            if cuts.thresholds is not None and (which := feature == number).any():
                threshold[which] = nearest_permitted(cuts.thresholds, low[which], high[which])
        if self.step.any():
            timed = self.step[feature] > 0
            threshold[timed] -= threshold[timed] % self.step[feature[timed]]
        return threshold


@final
@frozen(eq=False)
class Choices:
    """The nodes of a batch that split, and for each its split, gain and `missing_to`."""

    node: Ints
    splits: list[Split]
    gain: Floats
    missing_to: Ints


@final
@frozen(eq=False)
class Survey:
    """A finished search. `neighbours(feature, below, above)` gives the values beside a cut."""

    layout: Layout
    nodes: Nodes
    impurity: Floats
    found: Findings
    groupings: list[Groupings]
    neighbours: Callable[[Ints, Ints, Ints], tuple[Floats, Floats]]

    def candidates(self, recipe: Recipe[Stats]) -> Candidates:
        found, shape = self.found, (-1, len(self.nodes))
        eligible = found.gain > -np.inf
        return Candidates(
            features=self.layout.names,
            eligible=eligible.reshape(shape),
            gain=np.where(eligible, found.gain, 0.0).reshape(shape),
            split_information=found.split_information.reshape(shape),
            weight=self.nodes.weight,
            impurity=self.impurity,
            tolerance=self.nodes.tolerance,
            n_levels=self.layout.n_levels,
            n_cuts=found.n_cuts.reshape(shape),
            second_branch=found.second_branch.reshape(shape),
            table_rows=self.layout.table_rows,
            in_bits=recipe.criterion is entropy,
        )

    def selected(self, recipe: Recipe[Stats]) -> Candidates:
        left = recipe.select(self.candidates(recipe))
        if not isinstance(left, Candidates) or left.eligible.size != self.found.gain.size:
            raise ValueError(f"select gave {left!r:.80}. Return candidates.keep(wanted).")
        return left

    def choose(self, recipe: Recipe[Stats]) -> Choices:
        left = self.selected(recipe).eligible
        feature = left.argmax(axis=0)
        slot = feature * len(self.nodes) + np.arange(len(self.nodes))
        gain, tolerance = self.found.gain.take(slot), self.nodes.tolerance
        node = (left.take(slot) & (gain >= recipe.min_gain - tolerance)).nonzero()[0]
        slot = slot.take(node)
        gain = np.where(gain > tolerance, gain, 0.0).take(node)
        return Choices(node, self.splits(slot), gain, self.found.missing_to.take(slot))

    def splits(self, slot: Ints) -> list[Split]:
        layout, feature = self.layout, slot // len(self.nodes)
        below, above = self.found.below.take(slot), self.found.above.take(slot)
        is_number = layout.n_levels.take(feature) == 0
        low, high = self.neighbours(feature[is_number], below[is_number], above[is_number])
        threshold = np.full(len(slot), np.nan)
        is_cut = ~np.isnan(high)  # the others part missing from present
        cut = is_number.nonzero()[0][is_cut]
        threshold[cut] = layout.thresholds(feature[cut], low[is_cut], high[is_cut])
        names = [layout.names[f] for f in feature.tolist()]
        splits: list[Split] = list(many(Threshold, names, threshold.tolist()))
        for i in np.isnan(threshold).nonzero()[0].tolist():
            if is_number[i] or below[i] == PRESENCE:
                splits[i] = Presence(names[i])
            else:
                splits[i] = self.groupings[above[i]].split(below[i], layout.schema[names[i]])
        return splits
