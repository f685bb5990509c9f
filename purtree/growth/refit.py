"""Sending other rows through existing subtrees, so that their statistics are true again."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from attrs import evolve

from purtree.engine.context import Entries, SearchContext
from purtree.engine.fixed_point import DenseStatistics
from purtree.engine.quantiles import ValueCounts
from purtree.growth.division import HEAVIER, Division, divide
from purtree.growth.grown import falls_in_impurity, leaves_of
from purtree.growth.in_memory import summarise
from purtree.prediction.split_table import STOP, SplitTable
from purtree.support.arrays import TIE, Floats, Ints, inverse_of, sizes_of
from purtree.support.trampoline import Recursion, run
from purtree.targets.measure import Totals
from purtree.tree.node import Branch, Node, as_leaf
from purtree.tree.schema import Column, codes_of, positions_of
from purtree.tree.splits import Groups, Presence, Split
from purtree.tree.stats import Stats


class Recount(NamedTuple):
    """A child with fewer than `least_rows` is removed, and `on_empty` is told of its parent.

    A node's own training rows are divided as they were in growth, unless `as_predicted` is set.
    """

    on_empty: Callable[[Branch[Stats]], object] = lambda branch: None
    least_rows: int = 1
    as_predicted: bool = False


def sent_through(
    context: SearchContext,
    forest: Sequence[Node[Stats]],
    entries: Entries,
    recount: Recount | None = None,
) -> list[Node[Stats]]:
    """Each subtree with the same questions, given its run of entries.

    A level that a multiway split has no branch for gains a leaf. By default the entries include
    those that the subtrees had, as in raising, so one whose counts are unchanged is kept as it is.
    In a `recount` they are any rows, and the routes for missing values are kept.
    """
    return run(_refitted(context, forest, entries, recount))


def _refitted(
    context: SearchContext, forest: Sequence[Node[Stats]], entries: Entries, recount: Recount | None
) -> Recursion[list[Node[Stats]]]:
    totals = summarise(context, entries).totals
    is_same = np.array([node.stats.weight for node in forest]) == totals.weight
    # Under other policies the heavier child may change, so a subtree may trade rows for others.
    is_same &= recount is None and context.missing in ("learned", "fractional")
    if is_same.any():  # it may still have traded fractions of rows, which shows in the counts
        stored = context.target.figures([node.stats for node in forest])
        is_same &= np.isclose(stored, totals.figures, rtol=TIE, atol=0).all(axis=1)
    leaves = list(leaves_of(totals, np.arange(len(forest)), context.target))
    nodes = [old if same else leaf for old, same, leaf in zip(forest, is_same, leaves, strict=True)]
    changed = [as_leaf(node) if same else node for node, same in zip(forest, is_same, strict=True)]
    asking, branches = branches_of(changed)
    if not branches:
        return nodes
    asked = entries.select(asking)[0]
    branches = _with_new_levels(context, branches, asked)
    if recount:
        for n, branch in enumerate(branches):
            if isinstance(branch.split, Groups):
                split = with_levels_met(context, branch, asked.select(np.array([n]))[0])
                branches[n] = evolve(branch, split=split)
    on_empty, least_rows, as_predicted = recount or Recount()
    if recount and not as_predicted:
        division = redivide(context, branches, asked)
    else:
        keeps = [as_predicted or _was_learned(context, branch) for branch in branches]
        division = _divided(context, branches, asked, keeps)
    below = list[Node[Stats]]()
    is_reached = sizes_of(division.unshared_starts)[division.children.places] >= least_rows
    if not is_reached.all():
        reached = np.split(is_reached, division.children.starts[1:-1])
        for place, branch, own in zip(asking.tolist(), branches, reached, strict=True):
            if not own.all():
                on_empty(branch)
            nodes[place] = _with_only(branch, own.nonzero()[0].tolist())
        again: list[Node[Stats]] = yield _refitted(context, nodes, entries, recount)
        return again
    children = children_of(branches, division)
    for part in division.parts(len(context.rows)):
        subtrees = [children[place] for place in part.tolist()]
        below += yield _refitted(context, subtrees, division.descend(part).entries, recount)
    in_order = map(below.__getitem__, division.children.places.tolist())
    routes = division.children.routes(np.arange(len(asking)))
    gains = gains_of(context, totals, asking, division)
    for place, branch, route, gain in zip(asking, branches, routes, gains.tolist(), strict=True):
        own, family = nodes[place], tuple(islice(in_order, len(branch.children)))
        nodes[place] = Branch(
            own.stats, own.impurity, branch.split, family, route, gain, own.answer
        )
    return nodes


def branches_of(forest: Sequence[Node[Stats]]) -> tuple[Ints, list[Branch[Stats]]]:
    found = {place: node for place, node in enumerate(forest) if isinstance(node, Branch)}
    return np.array(list(found), dtype=np.intp), list(found.values())


def redivide(
    context: SearchContext, branches: Sequence[Branch[Stats]], entries: Entries
) -> Division:
    """Divide entries by these branches' routes; but a branch's training rows as growth did."""
    routed = _divided(context, branches, entries, [True] * len(branches))
    if context.missing != "surrogate":  # only there can the two differ: see `divide`
        return routed
    is_learned = [_was_learned(context, branch) for branch in branches]
    grown = _divided(context, branches, entries, is_learned)
    stored = np.array([child.stats.weight for branch in branches for child in branch.children])
    differs = np.abs(grown.unshared_weight - stored) > TIE * stored
    has_other_rows = np.logical_or.reduceat(differs, grown.children.starts[:-1])
    division = _divided(context, branches, entries, (has_other_rows | is_learned).tolist())
    return evolve(division, children=evolve(division.children, fallback=routed.children.fallback))


def _was_learned(context: SearchContext, branch: Branch[Stats]) -> bool:
    """Whether the search chose the branch's route for missing values."""
    is_placed = context.objective.places_missing and branch.missing.weight > 0
    return is_placed or isinstance(branch.split, Presence)


def _divided(
    context: SearchContext, branches: Sequence[Branch[Stats]], entries: Entries, keeps: list[bool]
) -> Division:
    """A branch that `keeps` its route sends missing values by it. The others choose anew."""
    routes = [branch.missing for branch in branches]
    missing_to = [
        route.to if is_kept and isinstance(route.to, int) else HEAVIER
        for route, is_kept in zip(routes, keeps, strict=True)
    ]
    surrogates = [route.surrogates for route in routes]
    splits = SplitTable.of([branch.split for branch in branches], context.rows.schema)
    surrogates_for = (lambda _: surrogates) if any(surrogates) else None
    return divide(context, entries, splits, np.array(missing_to), surrogates_for)


def children_of(branches: Sequence[Branch[Stats]], division: Division) -> list[Node[Stats]]:
    """The branches' children, in the order of the division's entries."""
    listed = [child for branch in branches for child in branch.children]
    return [listed[i] for i in division.children.places.argsort().tolist()]


def gains_of(context: SearchContext, totals: Totals, nodes: Ints, division: Division) -> Floats:
    """The gain of each of these `nodes`, on the rows that the search would have scored."""
    starts, measure = division.children.starts, context.objective.measure
    if measure.is_score:  # as in growth, the gain is then the fall in impurity over all the rows
        below = summarise(context, division.descend().entries).totals
        return falls_in_impurity(totals, nodes, division.children, [below])
    entry = division.unshared
    child = inverse_of(division.children.places).repeat(sizes_of(division.unshared_starts))
    if context.missing in ("fractional", "surrogate"):
        is_known = division.outcome.take(entry) >= 0
        entry, child = entry[is_known], child[is_known]
    n_children = sizes_of(starts)
    sums = group_sums(context, division.parents, totals.centre[nodes], entry, child, n_children)
    # A node whose rows all lack the value gains nothing.
    has_rows = np.add.reduceat(measure.weight(sums), starts[:-1]) > 0
    decrease = np.zeros(len(nodes))
    for width in np.unique(n_children[has_rows]).tolist():
        alike = (n_children == width) & has_rows
        branches = sums[:, starts[:-1][alike] + np.arange(width)[:, None]]
        decrease[alike] = measure.decrease(branches, measure.weight(branches) > 0)
    gains: Floats = np.maximum(decrease, 0) / totals.adjusted_weight[nodes]
    return gains


def group_sums(
    context: SearchContext, entries: Entries, centre: Floats, entry: Ints, group: Ints, sizes: Ints
) -> Floats:
    """The sums `[statistic, group]` of some entries. Each node has `sizes[node]` groups in turn."""
    statistics, n_groups = context.statistics(entries, centre), int(sizes.sum())
    if isinstance(statistics, DenseStatistics) and statistics.rank is not None:
        by_value = ValueCounts(statistics, entries.node, int(statistics.rank.max()) + 1)
        return by_value.sums(entry, group, n_groups)
    sums = statistics.sums(entry, group, n_groups)
    return sums if statistics.unit is None else sums * statistics.unit.repeat(sizes, axis=1)


def _with_new_levels(
    context: SearchContext, branches: list[Branch[Stats]], entries: Entries
) -> list[Branch[Stats]]:
    schema = context.rows.schema
    splits = SplitTable.of([branch.split for branch in branches], schema)
    stopped = splits.ask(entries.node, entries.row, context.searched) == STOP
    node = entries.node[stopped]
    code = context.searched.at(splits.feature[node], entries.row[stopped]).astype(np.intp)
    extended = list(branches)
    for place, level in set(zip(node.tolist(), code.tolist(), strict=True)):
        extended[place] = _with_level(extended[place], level, schema[branches[place].split.feature])
    return extended


def _with_level(branch: Branch[Stats], code: int, column: Column) -> Branch[Stats]:
    """With a leaf for one more level, in its declared place. Its statistics come later."""
    split, route = branch.split, branch.missing
    assert isinstance(split, Groups)
    place = sum(codes_of(column)[group[0]] < code for group in split.groups)

    def moved(child: int) -> int:
        return child + (child >= place)

    groups = (*split.groups[:place], (column.levels[code],), *split.groups[place:])
    children = (*branch.children[:place], as_leaf(branch), *branch.children[place:])
    surrogates = tuple(evolve(s, children=tuple(map(moved, s.children))) for s in route.surrogates)
    to = moved(route.to) if isinstance(route.to, int) else route.to
    missing = evolve(route, to=to, surrogates=surrogates)
    return evolve(branch, split=evolve(split, groups=groups), children=children, missing=missing)


def with_levels_met(context: SearchContext, branch: Branch[Stats], entries: Entries) -> Split:
    """The split, naming any other levels of these entries in the group to which they are sent."""
    split, route, schema = branch.split, branch.missing, context.rows.schema
    if not isinstance(split, Groups) or split.unseen != "missing":
        return split
    if route.surrogates or isinstance(route.to, str):
        return split
    column = schema[split.feature]
    codes = context.rows.features.column(positions_of(schema)[split.feature])[entries.row]
    met = map(column.decode, np.unique(codes[codes < len(column.levels)]).tolist())
    if not (more := set(met).difference(*split.groups)):
        return split
    groups = list(split.groups)
    groups[route.to] = tuple(sorted([*groups[route.to], *more], key=codes_of(column).__getitem__))
    return evolve(split, groups=tuple(groups))


def _with_only(branch: Branch[Stats], kept: list[int]) -> Node[Stats]:
    """The branch without its other children."""
    split, route, place = branch.split, branch.missing, {child: n for n, child in enumerate(kept)}
    if len(kept) == len(branch.children):
        return branch
    if len(kept) < 2 or not isinstance(split, Groups):
        return branch.children[kept[0]] if kept else as_leaf(branch)
    groups = tuple(split.groups[child] for child in kept)
    whole = [each for each in route.surrogates if place.keys() >= set(each.children)]
    surrogates = tuple(evolve(s, children=tuple(place[c] for c in s.children)) for s in whole)
    unseen = "missing" if split.unseen == "last" and groups[-1] else split.unseen
    children = tuple(branch.children[child] for child in kept)
    to = place.get(route.to, 0) if isinstance(route.to, int) else route.to
    missing = evolve(route, to=to, surrogates=surrogates)
    split = Groups(split.feature, groups, unseen)
    return evolve(branch, split=split, children=children, missing=missing)
