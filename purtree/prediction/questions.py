"""Many splits as one table of arrays, which rows at different nodes can be put to at once."""

import math
from collections.abc import Sequence
from typing import final

import numpy as np
from attrs import frozen

from purtree.data.features import Matrix
from purtree.support.arrays import Bools, Floats, Ints, starts_of
from purtree.tree.schema import Schema, codes_of, positions_of
from purtree.tree.splits import Groups, MissingRoute, Split, Threshold

# Outcomes that are not a child.
MISSING, STOP, BLEND = -1, -2, -3


@final
@frozen(eq=False)
class Questions:
    """Arrays over questions. Listed levels are looked up by `question × stride + level`."""

    feature: Ints
    threshold: Floats
    is_grouped: Bools
    unseen: Ints
    level_keys: Ints
    level_outcome: Ints
    stride: int

    @staticmethod
    def of(splits: Sequence[Split], schema: Schema) -> "Questions":
        position = positions_of(schema)
        feature = np.array([position[split.feature] for split in splits], dtype=np.intp)
        # Every value is at most ∞, so `Presence` is a threshold whose missing route is child 1.
        threshold = np.array([s.value if type(s) is Threshold else math.inf for s in splits])
        is_grouped, unseen = np.zeros(len(splits), dtype=bool), np.full(len(splits), MISSING)
        stride = 1
        keys: list[int] = []
        outcomes: list[int] = []
        for question in np.isinf(threshold).nonzero()[0].tolist():
            split = splits[question]
            if not isinstance(split, Groups):
                continue
            if stride == 1:
                stride += max(len(column.levels) for column in schema.features)
            is_grouped[question] = True
            unseen[question] = unseen_outcome(split)
            code_of, base = codes_of(schema[split.feature]), question * stride
            for outcome, group in enumerate(split.groups):
                keys += [base + code_of[level] for level in group]
                outcomes += [outcome] * len(group)
        order = np.argsort(keys)
        level_keys = np.append(np.array(keys, dtype=np.intp)[order], np.iinfo(np.intp).max)
        level_outcome = np.append(np.array(outcomes, dtype=np.intp)[order], MISSING)
        return Questions(feature, threshold, is_grouped, unseen, level_keys, level_outcome, stride)

    def ask(self, question: Ints, row: Ints, features: Matrix) -> Ints:
        """The outcome of each row's question: a number from 0, MISSING or STOP."""
        value = features.at(self.feature.take(question), row)
        outcome = (value > self.threshold.take(question)).astype(np.intp)
        is_missing = np.isnan(value)
        if self.stride > 1:
            grouped = (self.is_grouped.take(question) & ~is_missing).nonzero()[0]
            asked = question.take(grouped)
            key = asked * self.stride + value.take(grouped).astype(np.intp)
            place = self.level_keys.searchsorted(key)
            is_listed = self.level_keys.take(place) == key
            outcome[grouped] = np.where(
                is_listed, self.level_outcome.take(place), self.unseen.take(asked)
            )
        if is_missing.any():
            outcome[is_missing] = MISSING
        return outcome


@final
@frozen(eq=False)
class MissingRoutes:
    """The missing routes of many nodes. Each node's surrogates are a run of `questions`."""

    fallback: Ints
    starts: Ints
    questions: Questions
    child_starts: Ints  # each surrogate's run in `child`
    child: Ints

    @staticmethod
    def of(routes: Sequence[MissingRoute], schema: Schema) -> "MissingRoutes":
        surrogates = [surrogate for route in routes for surrogate in route.surrogates]
        return MissingRoutes(
            np.array(list(map(fallback_of, routes)), dtype=np.intp),
            starts_of(np.array([len(route.surrogates) for route in routes], dtype=np.intp)),
            Questions.of([surrogate.split for surrogate in surrogates], schema),
            starts_of(np.array([len(s.children) for s in surrogates], dtype=np.intp)),
            np.array([child for s in surrogates for child in s.children], dtype=np.intp),
        )

    def follow(self, node: Ints, row: Ints, features: Matrix) -> Ints:
        """For rows that lack their node's feature: a child, BLEND or STOP."""
        outcome = self.fallback.take(node)
        surrogate, end = self.starts.take(node), self.starts.take(node + 1)
        waiting = (surrogate < end).nonzero()[0]
        while len(waiting):
            asked = surrogate[waiting]
            answer = self.questions.ask(asked, row[waiting], features)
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
