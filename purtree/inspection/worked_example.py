"""The working at one node: every candidate split as the books work it out, in tables."""

import math
from collections.abc import Iterator, Sequence
from typing import final, overload

import numpy as np
from attrs import evolve, field, frozen

from purtree.engine.results import splits_of
from purtree.growth.choosing import Decision
from purtree.growth.recipe import Recipe
from purtree.split.selection import without_noise
from purtree.support import layout
from purtree.support.arrays import quotient
from purtree.support.checks import suggestion
from purtree.support.layout import brief
from purtree.textbook.choice import Trial, best_of, candidates_on, conditional_impurity
from purtree.textbook.examples import SITS_OUT, Examples
from purtree.tree.node import Leaf
from purtree.tree.schema import Column, Schema, codes_of, positions_of
from purtree.tree.splits import Groups, Presence, Split, n_outcomes
from purtree.tree.stats import Stats
from purtree.tree.whole import NodePath
from purtree.wording.answers import details, size_text
from purtree.wording.conditions import condition, describe_split, shown


@final
@frozen
class Candidate:
    """One split that was tried, with the working of its gain.

    `branches` holds each branch's stats, such as its class counts, and `impurities` each H(Dᵢ).
    `conditional` is H(D|A) = Σ |Dᵢ|/|D| · H(Dᵢ), which under Gini is Li Hang's Gini(D, A). Rows
    that lack the value are in the branch `missing_to`, or in none. Then H(D|A) is that of the
    `known` share of the weight, and the gain is multiplied by that share.
    """

    split: Split
    branches: tuple[Stats, ...]
    impurities: tuple[float, ...]
    conditional: float
    gain: float
    known: float
    missing_to: int | None


@final
@frozen
class Gain:
    """A feature's best split, or None if it has none, with the textbook's figures for it.

    `charge` is what the selection rule took off the gain before comparing: C4.5's MDL charge.
    With `working=True`, `candidates` lists every split that was tried, and `best` is this one's.
    """

    feature: str
    gain: float
    split_information: float
    gain_ratio: float
    split: Split | None
    charge: float
    chosen: bool
    best: Candidate | None = field(default=None, repr=False)
    candidates: tuple[Candidate, ...] = field(default=(), repr=False)


@final
@frozen
class Gains(Sequence[Gain]):
    """One `Gain` for each feature, by position or by name. It prints as a table.

    If the node at `path` is a leaf, `stopped` names the rule: "pure", a limit such as "max_depth",
    "no_split" or "select". In a trace, a node that stopped before the search has no rows.
    """

    rows: tuple[Gain, ...]
    impurity: float
    path: NodePath
    stopped: str | None
    _schema: Schema = field(repr=False)
    _working: str = field(default="", repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Gain]:
        return iter(self.rows)

    @overload
    def __getitem__(self, key: int | str) -> Gain: ...
    @overload
    def __getitem__(self, key: slice) -> Sequence[Gain]: ...
    def __getitem__(self, key: int | str | slice) -> Gain | Sequence[Gain]:
        if not isinstance(key, str):
            return self.rows[key]
        if not self.rows or key not in positions_of(self._schema):
            raise KeyError(
                f"There is no feature {key!r}. {suggestion(key, positions_of(self._schema))}"
            )
        return self.rows[positions_of(self._schema)[key]]

    def __str__(self) -> str:
        charged = ["charge"] if any(row.charge for row in self) else []
        header = ["feature", "gain", "split information", "gain ratio", *charged, "split", ""]
        table = layout.table(header, (self._cells(row, bool(charged)) for row in self))
        return table + self._working

    def _cells(self, row: Gain, charged: bool) -> list[str | float]:
        column = self._schema[row.feature]
        split = "none" if row.split is None else describe_split(row.split, column)
        charge = [row.charge] if charged else []
        figures = [row.gain, row.split_information, row.gain_ratio, *charge]
        return [shown(row.feature), *figures, split, "← chosen" if row.chosen else ""]


def tables_of(decision: Decision, schema: Schema) -> list[Gains]:
    """The table of each node of a batch."""
    offered, choices, n_nodes = decision.offered, decision.choices, len(decision.offered.weight)
    pairs = offered.eligible.ravel().nonzero()[0]
    listed = splits_of(decision.found, pairs).to_splits(schema)
    splits = dict(zip(pairs.tolist(), listed, strict=True))
    chosen = dict(zip(choices.node.tolist(), choices.splits.feature.tolist(), strict=True))
    gain, information = offered.gain, offered.split_information * offered.eligible
    charge = gain - decision.remaining.gain
    figures = np.stack([gain, information, quotient(gain, information), charge], axis=-1).tolist()

    def row(feature: int, name: str, node: int) -> Gain:
        gain, information, ratio, charge = figures[feature][node]
        split = splits.get(feature * n_nodes + node)
        return Gain(name, gain, information, ratio, split, charge, chosen.get(node) == feature)

    def stopped(node: int) -> str | None:
        if node in chosen:
            return None
        if not offered.eligible[:, node].any():
            return "no_split"
        return "min_gain" if decision.remaining.eligible[:, node].any() else "select"

    def table(node: int, impurity: float) -> Gains:
        rows = tuple(row(f, name, node) for f, name in enumerate(offered.features))
        return Gains(rows, impurity, (), stopped(node), schema)

    return [table(*each) for each in enumerate(offered.impurity.tolist())]


def with_working(table: Gains, examples: Examples, recipe: Recipe[Stats]) -> Gains:
    pairs = zip(table, examples.features, strict=True)
    rows = tuple(_with_candidates(row, examples, recipe, column) for row, column in pairs)
    pairs = zip(rows, examples.features, strict=True)
    sections = [_section(row, column, examples) for row, column in pairs if row.candidates]
    return evolve(table, rows=rows, working="".join(f"\n\n{section}" for section in sections))


def _with_candidates(row: Gain, examples: Examples, recipe: Recipe[Stats], column: Column) -> Gain:
    def by_first_group(trial: Trial) -> list[float]:
        if isinstance(trial.split, Groups):
            return [codes_of(column)[level] for level in trial.split.groups[0]]
        return [math.inf]

    trials = sorted(candidates_on(examples, recipe, column), key=by_first_group)
    best = best_of(examples, [trial for trial in trials if trial.split == row.split])
    candidates = tuple(_worked(examples, trial) for trial in trials)
    return evolve(row, best=best and _worked(examples, best), candidates=candidates)


def _worked(examples: Examples, trial: Trial) -> Candidate:
    parts = [examples.where(trial.branch == number) for number in range(n_outcomes(trial.split))]
    return Candidate(
        trial.split,
        tuple(part.stats for part in parts),
        tuple(part.impurity for part in parts),
        conditional_impurity(parts),
        float(without_noise(np.array(trial.gain), examples.tolerance)),
        examples.where(trial.branch != SITS_OUT).adjusted_weight / examples.adjusted_weight,
        trial.missing_to,
    )


def _section(row: Gain, column: Column, examples: Examples) -> str:
    """A line for each branch of each candidate."""
    node = examples.problem.tree(Leaf(examples.stats, examples.impurity))
    lines: list[list[str | float]] = []
    for candidate in row.candidates:
        is_best = candidate == row.best and len(row.candidates) > 1
        mark = "← best" if is_best else ""
        totals: list[str | float] = [candidate.conditional, candidate.gain, mark]
        branches = zip(candidate.branches, candidate.impurities, strict=True)
        for number, (stats, impurity) in enumerate(branches):
            joined = number == candidate.missing_to and not isinstance(candidate.split, Presence)
            test = condition(candidate.split, number, column) + (" or missing" if joined else "")
            rows = size_text(stats, is_weighted=node.weighted)
            rows += details(node, stats, with_mean=True)
            lines.append([test, rows, impurity, *(totals if number == 0 else ["", "", ""])])
    text = layout.table([shown(column.name), "Dᵢ", "H(Dᵢ)", "H(D|A)", "gain", ""], lines)
    if (share := row.candidates[0].known) < 1:
        known = examples.where(~np.isnan(examples.values(column.name)))
        text += (
            f"\nThe rows with a value have H(D) = {brief(known.impurity)}, "
            f"and are ρ = {brief(share)} of the weight."
        )
    return text
