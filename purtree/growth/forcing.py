"""Making nodes ask a given split, in place of the search."""

import numpy as np

from purtree.engine.context import Entries, SearchContext
from purtree.growth.division import HEAVIER, divide
from purtree.growth.frontier import Batch, Choices
from purtree.growth.given_split import outcomes_of
from purtree.growth.in_memory import MemoryBatch, summarise
from purtree.growth.refit import gains_of, group_sums
from purtree.prediction.split_table import SplitTable
from purtree.support.arrays import TIE, Ints, first_best
from purtree.targets.measure import Totals
from purtree.targets.scored import ScoreMeasure
from purtree.tree.splits import Presence, Split, n_outcomes


def forced_choices(batch: Batch, split: Split) -> Choices:
    """Each node asks the split, unless that would leave a child without rows, as in a fold."""
    assert isinstance(batch, MemoryBatch)
    context, schema = batch.context, batch.context.rows.schema
    nodes, gains, sides = [], [], []
    for node in range(len(batch.nodes)):
        entries = batch.entries.select(np.array([node]))[0]
        outcome = outcomes_of(split, context.rows, context.searched, entries.row)
        if len(np.unique(outcome[outcome >= 0])) == n_outcomes(split):
            totals = summarise(context, entries).totals
            side = _missing_side(context, entries, totals, outcome)
            side = 1 if isinstance(split, Presence) else side
            division = divide(context, entries, SplitTable.of([split], schema), np.array([side]))
            nodes.append(node)
            sides.append(side)
            gains.append(gains_of(context, totals, np.array([0]), division)[0])
    splits = SplitTable.of([split] * len(nodes), schema)
    return Choices(np.array(nodes, np.intp), splits, np.array(gains), np.array(sides, np.intp))


def _missing_side(context: SearchContext, entries: Entries, totals: Totals, outcome: Ints) -> int:
    """The child that growth would choose for one node's missing values."""
    n_children, every = int(outcome.max()) + 1, np.arange(len(entries))
    if not context.objective.places_missing or outcome.min() >= 0:
        return HEAVIER
    measure, group = context.objective.measure, np.where(outcome < 0, n_children, outcome)
    measure = measure.nodes if isinstance(measure, ScoreMeasure) else measure
    sums = group_sums(context, entries, totals.centre, every, group, np.array([n_children + 1]))
    risks = measure.after_joining(sums[:, :-1], np.ones(n_children, dtype=bool), sums[:, -1])
    return int(first_best(-risks, TIE * totals.impurity[0] * totals.adjusted_weight[0]))
