"""The best split of categorical columns: ask the splitter, then score what it answers."""

from functools import partial

import numpy as np
from attrs import evolve

from purtree.engine import bounds
from purtree.engine.fixed_point import RowStatistics
from purtree.engine.level_sums import LevelRuns
from purtree.engine.results import BestSoFar, BestSplits, NodeBatch, branch_stats_of, counts_only
from purtree.prediction.split_table import SplitTable, grouped
from purtree.split.categories import CategorySplitter, Grouping, ask_for_branches
from purtree.split.level_table import LevelSums
from purtree.support.arrays import Floats, Ints, ranges, sizes_of, sum_by
from purtree.traits import Trait, has
from purtree.tree.schema import Schema

_MOST_PADDING = 2000


def search_categories(
    batch: NodeBatch,
    statistics: RowStatistics,
    cells: LevelRuns,
    schema: Schema,
    splitter: CategorySplitter,
    best_so_far: BestSoFar | None = None,
    *,
    ordered: bool,
) -> list[BestSplits[SplitTable]]:
    """The best split of each run of levels. Runs of like length share a call of the splitter."""
    is_cut = not ordered and batch.objective.measure.orders_levels(statistics.n_statistics)
    if best_so_far and is_cut and has(splitter, Trait.BEST_SUBSET):
        cells = cells.take(bounds.contending_levels(batch, statistics, cells, best_so_far))
    n_levels, key_scale = sizes_of(cells.starts), batch.key_scale(statistics)
    found, gain = list[BestSplits[SplitTable]](), np.full(len(n_levels), -np.inf)
    for sizes in _sizes_together(n_levels, _MOST_PADDING * has(splitter, Trait.TAKES_PADDING)):
        run = ((n_levels >= sizes[-1]) & (n_levels <= sizes[0])).nonzero()[0]
        is_level = np.arange(sizes[0]) < n_levels.take(run)[:, None]
        cell = (cells.starts.take(run)[:, None] + np.arange(sizes[0])) * is_level
        node = cells.node.take(run)
        by_level = cells.sums.take(cell, axis=1) * is_level, cells.rows.take(cell) * is_level
        missing = cells.missing.take(run[:, None], axis=1), cells.missing_rows[run, None]
        weight, tolerance = batch.adjusted_weight[node, None], batch.tolerance[node, None]
        scale = key_scale[node, None]
        levels = LevelSums(*by_level, *missing, weight, tolerance, scale, batch.objective)
        grouping = ask_for_branches(splitter, levels.table(ordered=ordered))
        gain[run], missing_to, branch_weight = _score(levels, grouping.branches.astype(np.intp))
        pair = cells.pair.take(run)
        feature, level = pair // len(batch), cells.level.take(cell)
        make_splits = partial(_groups, schema, feature, level, n_levels.take(run), grouping)
        branch_stats = counts_only(n_levels.take(run))
        if best_so_far is None:
            weight = batch.weight.take(node)
            branch_stats = branch_stats_of(branch_weight, weight, n_levels.take(run))
        found.append(BestSplits(pair, gain[run], make_splits, missing_to, branch_stats))
    if batch.objective.places_missing and cells.missing_rows.any():
        found.append(_presence(batch, cells, gain))
    return found


def _sizes_together(n_levels: Ints, most_padding: int) -> list[list[int]]:
    """The counts of levels, falling, in lists that share a call of the splitter.

    Runs with fewer levels than the first are padded with empty ones, which cost less than
    another call. Only a splitter that takes padding gets them.
    """
    n_runs = np.bincount(n_levels)
    together: list[list[int]] = []
    padding = 0
    for size in (n_runs[2:].nonzero()[0][::-1] + 2).tolist():
        padding += (together[-1][0] - size) * n_runs[size] if together else 0
        if together and padding <= most_padding:
            together[-1].append(size)
        else:
            together, padding = [*together, [size]], 0
    return together


def _groups(
    schema: Schema, feature: Ints, level: Ints, n_levels: Ints, grouping: Grouping, items: Ints
) -> SplitTable:
    n_levels = n_levels.take(items)
    cell = ranges(items * level.shape[1], n_levels)
    branch = grouping.branches.take(cell).astype(np.intp, copy=False)
    return grouped(schema, feature.take(items), n_levels, level.take(cell), branch, grouping.unseen)


def _score(levels: LevelSums, branches: Ints) -> tuple[Floats, Ints | int, Floats]:
    """Each node's gain, the branch that its missing rows join, and the weights `[branch, node]`."""
    objective, n_branches = levels.objective, max(int(branches.max()) + 1, 2)
    sums = _by_branch(levels.sums, branches, n_branches)
    rows = _by_branch(levels.rows[None], branches, n_branches)[0]
    missing, missing_rows = levels.missing[..., 0], levels.missing_rows[:, 0]
    known, key_scale = sums.sum(axis=1), levels.key_scale[:, 0]
    decreases = objective.decreases(sums, rows, known, (missing, missing_rows), key_scale)
    gains, branch_weight = decreases.T / levels.node_weight, objective.measure.weight(sums).copy()
    if gains.shape[1] == 1:
        return gains[:, 0], -1, branch_weight
    node, best = np.arange(len(gains)), levels.best(gains)
    branch_weight[best, node] += objective.measure.weight(missing)
    return gains[node, best], np.where(missing_rows > 0, best, -1), branch_weight


def _by_branch(values: Floats, branches: Ints, n_branches: int) -> Floats:
    """`[statistic, node, level]` added up to `[statistic, branch, node]`."""
    n_statistics, n_nodes, _ = values.shape
    cell = branches * n_nodes + np.arange(n_nodes)[:, None]
    first = np.arange(n_statistics)[:, None, None] * (n_branches * n_nodes)
    sums = sum_by((first + cell).ravel(), values.ravel(), n_statistics * n_branches * n_nodes)
    return sums.reshape(n_statistics, n_branches, n_nodes)


def _presence(batch: NodeBatch, cells: LevelRuns, to_beat: Floats) -> BestSplits[SplitTable]:
    """Parting missing from present, in the runs where that beats the splitter's answer."""
    occupied = sizes_of(cells.starts).nonzero()[0]
    has_both = cells.missing_rows[occupied] > 0
    run, firsts = occupied[has_both], cells.starts[occupied]
    known = np.add.reduceat(cells.sums, firsts, axis=1)[:, has_both]
    sides = np.stack([known, cells.missing[:, run]], axis=1)
    rows = np.array([np.add.reduceat(cells.rows, firsts)[has_both], cells.missing_rows[run]])
    node = cells.node[run]
    decrease = evolve(batch.objective, direction=0).decreases(sides, rows, sides.sum(axis=1))[0]
    gain = decrease / batch.adjusted_weight[node]
    wins = gain > to_beat[run] + batch.tolerance[node]
    pair, side_weights = cells.pair[run[wins]], batch.objective.measure.weight(sides)[:, wins]

    def make_splits(items: Ints) -> SplitTable:
        return SplitTable.at_thresholds(pair[items] // len(batch), np.full(len(items), np.inf))

    n_levels = sizes_of(cells.starts)[run[wins]]
    branch_stats = branch_stats_of(side_weights, batch.weight[node[wins]], n_levels)
    return BestSplits(pair, gain[wins], make_splits, 1, branch_stats)
