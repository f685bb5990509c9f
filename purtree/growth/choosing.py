"""From each feature's best split to each node's choice."""

from typing import final

import numpy as np
from attrs import frozen

from purtree.engine.context import SearchColumns
from purtree.engine.results import NodeBatch, SearchResult, questions_of
from purtree.growth.recipe import Recipe
from purtree.prediction.questions import Questions
from purtree.split.selection import Candidates, Selection, ask_for_selection, without_noise
from purtree.support.arrays import Floats, Ints
from purtree.traits import Trait, any_step, every_step
from purtree.tree.stats import Stats


@final
@frozen(eq=False)
class Choices:
    """The nodes of a batch that split, and for each its split, gain and `missing_to`."""

    node: Ints
    questions: Questions
    gain: Floats
    missing_to: Ints


@final
@frozen(eq=False)
class Decision:
    """What the search `found`, what was `offered` to the selection rule, and what that `left`."""

    found: SearchResult[Questions]
    offered: Candidates
    left: Candidates
    choices: Choices


def needs_only_winners(select: Selection) -> bool:
    """Whether a rule is sure to choose the highest gain, or nothing."""
    return every_step(select, Trait.FAVOURS_GAIN) and any_step(select, Trait.HIGHEST_GAIN)


def decide(
    found: SearchResult[Questions], batch: NodeBatch, columns: SearchColumns, recipe: Recipe[Stats]
) -> Decision:
    eligible, (split_information, second_branch, n_cuts) = found.gain > -np.inf, found.shapes
    offered = Candidates(
        features=columns.names,
        eligible=eligible,
        gain=without_noise(np.where(eligible, found.gain, 0.0), batch.tolerance),
        split_information=split_information,
        weight=batch.weight,
        impurity=batch.impurity,
        tolerance=batch.tolerance,
        n_levels=columns.n_levels[:, None],
        n_cuts=n_cuts,
        second_branch=second_branch,
        table_rows=columns.table_rows,
        in_bits=batch.objective.measure.in_bits(),
    )
    left = ask_for_selection(recipe.select, offered)
    first = left.eligible.argmax(axis=0) * len(batch) + np.arange(len(batch))
    gain = found.gain.take(first)
    node = (left.eligible.take(first) & (gain >= recipe.min_gain - batch.tolerance)).nonzero()[0]
    pair, gain = first.take(node), without_noise(gain, batch.tolerance).take(node)
    choices = Choices(node, questions_of(found, pair), gain, found.missing_to.take(pair))
    return Decision(found, offered, left, choices)
