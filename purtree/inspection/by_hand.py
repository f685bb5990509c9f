"""Every candidate split of a node, worked out as the books do it."""

import math

import numpy as np
from attrs import evolve

from purtree.growth.recipe import Recipe
from purtree.inspection.working import Candidate, Gain, Gains
from purtree.split.selection import without_noise
from purtree.support import layout
from purtree.support.layout import brief
from purtree.textbook.candidates import Trial, candidates_on, conditional_impurity
from purtree.textbook.choice import best_of
from purtree.textbook.examples import Examples
from purtree.textbook.missing import SITS_OUT
from purtree.tree.node import Leaf
from purtree.tree.schema import Column, codes_of
from purtree.tree.splits import Groups, Presence, n_outcomes
from purtree.tree.stats import Stats
from purtree.wording.answers import details, size_text
from purtree.wording.conditions import condition
from purtree.wording.values import shown


def with_working(table: Gains, examples: Examples, recipe: Recipe[Stats]) -> Gains:
    rows = tuple(
        _with_candidates(row, examples, recipe, c)
        for row, c in zip(table, examples.features, strict=True)
    )
    sections = [
        _section(row, column, examples)
        for row, column in zip(rows, examples.features, strict=True)
        if row.candidates
    ]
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
        totals: list[str | float] = [candidate.conditional, candidate.gain, "← best" * is_best]
        for number, (stats, impurity) in enumerate(
            zip(candidate.branches, candidate.impurities, strict=True)
        ):
            joined = number == candidate.missing_to and not isinstance(candidate.split, Presence)
            test = condition(candidate.split, number, column) + " or missing" * joined
            rows = size_text(stats, is_weighted=node.weighted) + details(
                node, stats, with_mean=True
            )
            lines.append([test, rows, impurity, *(totals if number == 0 else ["", "", ""])])
    text = layout.table([shown(column.name), "Dᵢ", "H(Dᵢ)", "H(D|A)", "gain", ""], lines)
    if (share := row.candidates[0].known) < 1:
        known = examples.where(~np.isnan(examples.values(column.name)))
        text += (
            f"\nThe rows with a value have H(D) = {brief(known.impurity)}, "
            f"and are ρ = {brief(share)} of the weight."
        )
    return text
