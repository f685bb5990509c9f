"""Making nodes ask a given split, in place of the search."""

import numpy as np

from purtree.engine.context import Entries, SearchContext
from purtree.growth.division import HEAVIER, divide
from purtree.growth.frontier import Batch, Choices
from purtree.growth.given_split import child_sizes, outcomes_of
from purtree.growth.in_memory import MemoryBatch, summarise
from purtree.growth.refit import gains_of, group_sums
from purtree.prediction.split_table import SplitTable
from purtree.support.arrays import TIE, Ints, first_best
from purtree.targets.scored import ScoreMeasure
from purtree.tree.splits import Presence, Split, n_outcomes


def forced_choices(batch: Batch, split: Split) -> Choices:
    """Each node asks the split, unless that would leave a child without rows, as in a fold."""
    assert isinstance(batch, MemoryBatch)
    context, schema = batch.context, batch.context.rows.schema
    nodes, gains, sides = [], [], []
    for node in range(len(batch.nodes)):
        entries = batch.entries.select(np.array([node]))[0]
        if child_sizes(split, outcomes_at(context, entries, split)).all():
            side, totals = (
                _missing_side(context, entries, split),
                summarise(context, entries).totals,
            )
            division = divide(context, entries, SplitTable.of([split], schema), np.array([side]))
            nodes.append(node)
            sides.append(side)
            gains.append(gains_of(context, totals, np.array([0]), division)[0])
    splits = SplitTable.of([split] * len(nodes), schema)
    return Choices(np.array(nodes, np.intp), splits, np.array(gains), np.array(sides, np.intp))


def outcomes_at(context: SearchContext, entries: Entries, split: Split) -> Ints:
    features = context.rows.features if isinstance(split, Presence) else context.searched
    return outcomes_of(split, context.rows.schema, features, entries.row)


def _missing_side(context: SearchContext, entries: Entries, split: Split) -> int:
    """The child that growth would choose for one node's missing values."""
    if isinstance(split, Presence):
        return 1
    outcome, n_children = outcomes_at(context, entries, split), n_outcomes(split)
    if not context.objective.places_missing or outcome.min() >= 0:
        return HEAVIER
    measure, group = context.objective.measure, np.where(outcome < 0, n_children, outcome)
    measure = measure.nodes if isinstance(measure, ScoreMeasure) else measure
    totals, every = summarise(context, entries).totals, np.arange(len(entries))
    sums = group_sums(context, entries, totals.centre, every, group, np.array([n_children + 1]))
    risks = measure.after_joining(sums[:, :-1], np.ones(n_children, dtype=bool), sums[:, -1])
    return int(first_best(-risks, TIE * totals.impurity[0] * totals.adjusted_weight[0]))
