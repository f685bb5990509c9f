"""Many splits as one table of arrays, which rows at different nodes can be put to at once."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from attrs import frozen

from purtree.data.features import Matrix
from purtree.support.arrays import Bools, Floats, Ints, ranges, run_of, sizes_of, starts_of
from purtree.support.by_value import many
from purtree.tree.schema import Column, Label, Schema, codes_of, positions_of
from purtree.tree.splits import Groups, MissingRoute, Presence, Split, Surrogate, Threshold

# The outcomes that are no child: the value is missing, the node itself answers, or the row is
# shared among all the children.
MISSING, STOP, BLEND = -1, -2, -3
Surrogates: TypeAlias = Sequence[tuple[Surrogate, ...]]  # for each of some nodes


@frozen(eq=False, slots=False)
class SplitTable:
    """Many splits as arrays. Each is a *question*, whose *outcome* for a row is a child's number.

    A split on a category lists its levels as a run in `level`, given by `starts`. `Presence` is
    stored as the threshold ∞: every value goes to child 0, and the missing route leads to child 1.
    """

    feature: Ints
    threshold: Floats
    n_outcomes: Ints
    unseen: Ints  # the outcome for a level that is not listed
    starts: Ints
    level: Ints
    level_outcome: Ints

    @staticmethod
    def at_thresholds(feature: Ints, threshold: Floats) -> "SplitTable":
        starts = np.zeros(len(feature) + 1, dtype=np.intp)
        zeros, none = starts[1:], starts[:0]
        return SplitTable(feature, threshold, zeros + 2, zeros + MISSING, starts, none, none)

    @staticmethod
    def on_levels(
        feature: Ints, n_levels: Ints, level: Ints, branch: Ints, unseen: str
    ) -> "SplitTable":
        """Each question sends its `n_levels` levels to their branches, as a `Grouping` says."""
        starts, never = starts_of(n_levels), np.full(len(feature), np.inf)
        n_outcomes = np.maximum.reduceat(branch, starts[:-1]) + 1
        otherwise = np.full(len(feature), STOP if unseen == "stop" else MISSING)
        otherwise = n_outcomes - 1 if unseen == "last" else otherwise
        return SplitTable(feature, never, n_outcomes, otherwise, starts, level, branch)

    @staticmethod
    def of(splits: Sequence[Split], schema: Schema) -> "SplitTable":
        position = positions_of(schema)
        feature = np.array([position[split.feature] for split in splits], dtype=np.intp)
        threshold = np.array([s.value if type(s) is Threshold else math.inf for s in splits])
        n_outcomes, unseen, n_listed = np.array([[2], [MISSING], [0]]).repeat(len(splits), axis=1)
        listed: list[tuple[int, int]] = []
        for question in np.isinf(threshold).nonzero()[0].tolist():
            if isinstance(split := splits[question], Groups):
                own = outcome_by_code(split, schema[split.feature])
                listed += sorted(own.items())
                n_outcomes[question], n_listed[question] = len(split.groups), len(own)
                unseen[question] = unseen_outcome(split)
        level, outcome = np.array(listed, dtype=np.intp).reshape(-1, 2).T
        starts = starts_of(n_listed)
        return SplitTable(feature, threshold, n_outcomes, unseen, starts, level, outcome)

    @staticmethod
    def joined(parts: Sequence["SplitTable"]) -> "SplitTable":
        if len(parts) < 2:
            none = SplitTable.at_thresholds(np.zeros(0, np.intp), np.zeros(0))
            return parts[0] if parts else none
        by_split = [(p.feature, p.threshold, p.n_outcomes, p.unseen) for p in parts]
        listed = [(sizes_of(part.starts), part.level, part.level_outcome) for part in parts]
        n_listed, level, outcome = map(np.concatenate, zip(*listed, strict=True))
        feature, threshold, n_outcomes, unseen = map(np.concatenate, zip(*by_split, strict=True))
        starts = starts_of(n_listed)
        return SplitTable(feature, threshold, n_outcomes, unseen, starts, level, outcome)

    def __len__(self) -> int:
        return len(self.feature)

    def take(self, which: Ints) -> "SplitTable":
        if not len(self.level):
            return SplitTable.at_thresholds(self.feature.take(which), self.threshold.take(which))
        n_listed = sizes_of(self.starts).take(which)
        listed = ranges(self.starts.take(which), n_listed)
        tests = self.feature[which], self.threshold[which], self.n_outcomes[which]
        levels = starts_of(n_listed), self.level[listed], self.level_outcome[listed]
        return SplitTable(*tests, self.unseen[which], *levels)

    def to_splits(self, schema: Schema) -> list[Split]:
        """The questions as a tree holds them."""
        columns = list(map(schema.features.__getitem__, self.feature.tolist()))
        names = [column.name for column in columns]
        splits: list[Split] = list(many(Threshold, names, self.threshold.tolist()))
        starts, level, outcome = (a.tolist() for a in (self.starts, self.level, self.level_outcome))
        unseen = self.unseen.tolist()
        for n in (self.threshold == np.inf).nonzero()[0].tolist():
            own = slice(starts[n], starts[n + 1])
            if own.start < own.stop:
                splits[n] = _groups(columns[n], level[own], outcome[own], unseen[n])
            else:
                splits[n] = Presence(names[n])
        return splits

    def ask(self, question: Ints, row: Ints, features: Matrix) -> Ints:
        """The outcome of each row's question: a number from 0, MISSING or STOP."""
        value = features.at(self.feature.take(question), row)
        outcome = (value > self.threshold.take(question)).astype(np.intp)
        is_missing = np.isnan(value)
        if len(self.level):
            grouped = (self._is_grouped.take(question) & ~is_missing).nonzero()[0]
            outcome[grouped] = self._look_up(question.take(grouped), value.take(grouped))
        if is_missing.any():
            outcome[is_missing] = MISSING
        return outcome

    def _look_up(self, question: Ints, level: Floats) -> Ints:
        stride, keys = self._keys
        key = question * stride + np.minimum(level, stride - 1).astype(np.intp)
        if len(self) * stride <= 8 * len(key):  # then a full table costs less than searching
            table = self.unseen.repeat(stride)
            table[keys] = self.level_outcome
            return table.take(key)
        place = keys.searchsorted(key).clip(max=len(keys) - 1)
        is_listed = keys.take(place) == key
        return np.where(is_listed, self.level_outcome.take(place), self.unseen.take(question))

    @cached_property
    def is_presence(self) -> Bools:
        return np.isposinf(self.threshold) & ~self._is_grouped

    @cached_property
    def _is_grouped(self) -> Bools:
        return sizes_of(self.starts) > 0

    @cached_property
    def _keys(self) -> tuple[int, Ints]:
        """A stride beyond every level, and question × stride + level for each listed level."""
        stride = int(self.level.max()) + 2
        return stride, run_of(sizes_of(self.starts)) * stride + self.level


def _groups(column: Column, codes: list[int], outcomes: list[int], unseen: int) -> Groups:
    groups: list[list[Label]] = [[] for _ in range(max(*outcomes, unseen) + 1)]
    for code, outcome in zip(codes, outcomes, strict=True):
        groups[outcome].append(column.levels[code])
    if unseen >= 0:
        return Groups(column.name, (*map(tuple, groups[:-1]), ()), "last")
    return Groups(column.name, tuple(map(tuple, groups)), "stop" if unseen == STOP else "missing")


@frozen(eq=False)
class MissingRoutes:
    """The missing routes of many nodes. Each node's surrogates are a run of `splits`."""

    fallback: Ints
    starts: Ints
    splits: SplitTable
    child_starts: Ints  # each surrogate's run in `child`
    child: Ints

    @staticmethod
    def of(fallback: Ints, surrogates: Surrogates | None, schema: Schema) -> "MissingRoutes":
        listed = [surrogate for of_node in surrogates or () for surrogate in of_node]
        counts = list(map(len, surrogates)) if surrogates else np.zeros(len(fallback))
        starts = starts_of(np.array(counts, dtype=np.intp))
        splits = SplitTable.of([surrogate.split for surrogate in listed], schema)
        child_starts = starts_of(np.array([len(s.children) for s in listed], dtype=np.intp))
        children = np.array([child for s in listed for child in s.children], dtype=np.intp)
        return MissingRoutes(fallback, starts, splits, child_starts, children)

    def follow(self, node: Ints, row: Ints, features: Matrix) -> Ints:
        """For rows that lack their node's feature: a child, BLEND or STOP."""
        outcome = self.fallback.take(node)
        surrogate, end = self.starts.take(node), self.starts.take(node + 1)
        waiting = (surrogate < end).nonzero()[0]
        while len(waiting):
            asked = surrogate[waiting]
            answer = self.splits.ask(asked, row[waiting], features)
            settled = answer >= 0
            outcome[waiting[settled]] = self.child[(self.child_starts[asked] + answer)[settled]]
            surrogate += 1
            waiting = waiting[~settled & (asked + 1 < end[waiting])]
        return outcome


def unseen_outcome(split: Groups) -> int:
    """The outcome for a level that the split does not list: a child, MISSING or STOP."""
    return {"missing": MISSING, "stop": STOP, "last": len(split.groups) - 1}[split.unseen]


def fallback_of(route: MissingRoute) -> int:
    """Where a missing value goes if no surrogate applies: a child, BLEND or STOP."""
    return BLEND if route.to == "blend" else STOP if route.to == "stop" else route.to


def grouped(
    schema: Schema, feature: Ints, n_levels: Ints, level: Ints, branch: Ints, unseen: str
) -> SplitTable:
    """`SplitTable.on_levels`. Under "nearest", a level that is not given joins its neighbour."""
    if unseen == "nearest":
        n_declared = np.array([len(column.levels) for column in schema.features]).take(feature)
        first = np.arange(len(feature)) * 2 * n_declared.max()  # keeps the questions far apart
        given, every = level + first.repeat(n_levels), ranges(first, n_declared)
        between = (given[:-1] + given[1:]) / 2
        ends = starts_of(n_levels)[1:-1]
        between[ends - 1] = first[1:] - 0.5
        branch, n_levels = branch.take(between.searchsorted(every)), n_declared
        level = every - first.repeat(n_declared)
    return SplitTable.on_levels(feature, n_levels, level, branch, unseen)


def outcome_by_code(split: Groups, column: Column) -> dict[int, int]:
    """The child for each level that the split lists, by the level's position in its column."""
    code = codes_of(column)
    return {code[level]: child for child, group in enumerate(split.groups) for level in group}
