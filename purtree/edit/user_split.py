"""A user's own split, put to the training rows of a node."""

from collections.abc import Iterator

import numpy as np
from attrs import evolve, frozen

from purtree.data.errors import DataError
from purtree.data.features import encode_value
from purtree.edit.places import NodePlace, lineage, path_of
from purtree.engine.context import Entries, SearchContext
from purtree.growth.division import HEAVIER, Descent, divide
from purtree.growth.frontier import Children, Choices, Frontier, Summary
from purtree.growth.grower import Grower
from purtree.growth.grown import leaves_of
from purtree.growth.in_memory import MemoryFrontier
from purtree.growth.preparation import constraints_of
from purtree.growth.refit import gains_of, group_sums, redivide
from purtree.growth.training import Training, grower_of
from purtree.prediction.split_table import STOP, SplitTable
from purtree.saving.validity import check_in_order
from purtree.support.arrays import TIE, Ints, first_best
from purtree.support.checks import suggestion
from purtree.targets.scored import ScoreMeasure
from purtree.tree.node import Branch
from purtree.tree.schema import Schema, codes_of, positions_of
from purtree.tree.splits import Groups, Presence, Split, Threshold, is_well_formed, n_outcomes
from purtree.tree.stats import S, Stats
from purtree.tree.whole import NodePath, Tree


@frozen(eq=False)
class Site:
    """The training rows at a node."""

    grower: Grower[Stats]
    path: NodePath
    entries: Entries

    @staticmethod
    def of(tree: Tree[S], path: NodePlace, training: Training[S]) -> "Site":
        ancestors, path = lineage(tree, path)[:-1], path_of(tree, path)
        grower = grower_of(tree, training)
        entries = grower.root().entries
        for ancestor, child in zip(ancestors, path, strict=True):
            assert isinstance(ancestor, Branch)
            division = redivide(grower.context, [ancestor], entries)
            entries = division.descend(division.children.places[[child]]).entries
        return Site(grower, path, entries)

    def frontier(self) -> MemoryFrontier:
        grower, descent = self.grower, Descent(self.entries, self.entries.row, np.zeros(1, np.intp))
        return MemoryFrontier.below(grower.context, grower.order, descent, grower.recipe.size_limit)

    def divided(
        self, split: Split
    ) -> tuple[Branch[Stats], Children, list[Ints], Iterator[Frontier]]:
        """The node with this split and no subtrees yet, and the frontiers from which those grow."""
        context, entries, frontier = self.grower.context, self.entries, self.frontier()
        schema, summary, node = context.rows.schema, frontier.summary(), np.array([0])
        split = _checked(split, schema)
        if isinstance(split, Groups) and split.feature in dict(constraints_of(self.grower.recipe)):
            check_in_order(split, schema[split.feature])
        missing_to = np.array([_missing_side(context, summary, entries, split)])
        splits = SplitTable.of([split], schema)
        choices = Choices(node, splits, np.zeros(1), missing_to)
        children, parts, frontiers = frontier.batch(summary, node).divide(choices)
        (leaf,), route = leaves_of(summary.totals, node, context.target), children.routes(node)[0]
        division = divide(context, entries, splits, missing_to, lambda _: [route.surrogates])
        gain = gains_of(context, summary.totals, node, division)
        branch = Branch(leaf.stats, leaf.impurity, split, (), route, float(gain[0]), leaf.answer)
        return branch, children, parts, frontiers


def check_feature(name: str, schema: Schema) -> None:
    if name not in positions_of(schema):
        raise DataError(f"There is no feature {name!r}. {suggestion(name, positions_of(schema))}")


def _checked(split: Split, schema: Schema) -> Split:
    """The split as a tree stores it. A threshold on a time may be given as a date or datetime."""
    if not isinstance(split, Threshold | Groups | Presence):
        raise TypeError(f"split={split!r:.60} is no split. Give a Threshold, Groups or Presence.")
    check_feature(split.feature, schema)
    column = schema[split.feature]
    if isinstance(split, Presence):
        return split
    if isinstance(split, Groups) != column.is_categorical:
        raise DataError(
            f"{column.name!r} is {column.kind}. Split it with "
            f"{'Groups' if column.is_categorical else 'Threshold'}."
        )
    if isinstance(split, Threshold):
        is_encoded = isinstance(split.value, float)
        value = split.value if is_encoded else encode_value(split.value, column)
        return Threshold(column.name, float(value))
    code = codes_of(column)
    for level in (level for group in split.groups for level in group if level not in code):
        raise DataError(
            f"{column.name!r} has no level {level!r}. {suggestion(level, column.levels)}"
        )
    groups = tuple(tuple(column.levels[code[level]] for level in group) for group in split.groups)
    if not is_well_formed(split := evolve(split, groups=groups)):
        raise ValueError(
            "Give two or more groups that share no level. "
            "Only with unseen='last' is the last one empty."
        )
    return split


def _missing_side(context: SearchContext, summary: Summary, entries: Entries, split: Split) -> int:
    """Check that every child gets rows, and choose the child for missing values as growth would."""
    features = context.rows.features if isinstance(split, Presence) else context.searched
    splits = SplitTable.of([split], context.rows.schema)
    outcome = splits.ask(entries.node, entries.row, features)
    child = np.where(outcome < 0, 1, outcome) if isinstance(split, Presence) else outcome
    sizes = np.bincount(child[child >= 0], minlength=n_outcomes(split))
    if not sizes.all():
        raise DataError(
            f"{split!r:.100} sends no training row here to "
            f"child {sizes.argmin()}. Choose another split."
        )
    if (outcome == STOP).any():
        raise DataError(f"{split!r:.100} leaves out a level that occurs here. Add it to a group.")
    if isinstance(split, Presence):
        return 1
    if not context.objective.places_missing or outcome.min() >= 0:
        return HEAVIER
    measure, group = context.objective.measure, np.where(outcome < 0, len(sizes), outcome)
    measure = measure.nodes if isinstance(measure, ScoreMeasure) else measure
    every = np.arange(len(entries))
    totals, n_groups = summary.totals, np.array([len(sizes) + 1])
    sums = group_sums(context, entries, totals.centre, every, group, n_groups)
    risks = measure.after_joining(sums[:, :-1], sizes > 0, sums[:, -1])
    return int(first_best(-risks, TIE * totals.impurity[0] * totals.adjusted_weight[0]))
