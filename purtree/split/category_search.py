"""The best split of categorical columns: ask the splitter, then score what it answers."""

from typing import final

import numpy as np
from attrs import frozen

from purtree.split import screening
from purtree.split.categories import CategorySplitter, Grouping, multiway, one_vs_rest, subsets
from purtree.split.cells import LevelCells
from purtree.split.findings import Findings, Nodes
from purtree.split.level_table import LevelTable
from purtree.support.arrays import Floats, Ints, first_best, sizes_of, sum_by
from purtree.support.options import check_choice
from purtree.tree.schema import Column, Label
from purtree.tree.splits import Groups

PRESENCE = -2  # in `Findings.below`: the best split parts missing from present
_MOST_PADDING = 2000


@final
@frozen(eq=False)
class Groupings:
    """The branch of each cell, and each pair's rule for unseen levels.

    `Findings.below` holds a slot's pair, and `Findings.above` which `Groupings` it is in.
    """

    level: Ints
    branch: Ints
    starts: Ints
    unseen: dict[int, str]  # by the number of levels present

    def cells(self, pair: int) -> tuple[Ints, Ints]:
        """A pair's levels, and their branches."""
        run = slice(self.starts[pair], self.starts[pair + 1])
        return self.level[run], self.branch[run]

    def split(self, pair: int, column: Column) -> Groups:
        level, branch = self.cells(pair)
        return groups_of(column, level, branch, self.unseen[len(level)])


def groups_of(column: Column, level: Ints, branch: Ints, unseen: str) -> Groups:
    if unseen == "nearest":
        every_level = np.arange(len(column.levels))
        level, branch = (
            every_level,
            branch[((level[:-1] + level[1:]) / 2).searchsorted(every_level)],
        )
    branches = branch.tolist()
    groups: list[list[Label]] = [[] for _ in range(max(branches) + 1)]
    for code, number in zip(level.tolist(), branches, strict=True):
        groups[number].append(column.levels[code])
    if unseen == "last":
        return Groups(column.name, (*map(tuple, groups[:-1]), ()), "last")
    return Groups(column.name, tuple(map(tuple, groups)), "stop" if unseen == "stop" else "missing")


def search_categories(
    nodes: Nodes,
    cells: LevelCells,
    slot: Ints,
    splitter: CategorySplitter,
    found: Findings,
    *,
    ordered: bool,
) -> Groupings:
    """Fill the slot of each pair of a column and a node."""
    if splitter is subsets and not ordered and screening.applies(nodes):
        contenders = screening.contenders(nodes, cells)
        cells, slot = cells.take(contenders), slot.take(contenders)
    groupings = Groupings(cells.level, np.zeros(len(cells.level), dtype=np.intp), cells.starts, {})
    n_levels, key_scale = sizes_of(cells.starts), nodes.key_scale()
    may_pad = splitter in (multiway, one_vs_rest, subsets)
    for sizes in _sizes_together(n_levels, _MOST_PADDING * may_pad):
        pair = ((n_levels >= sizes[-1]) & (n_levels <= sizes[0])).nonzero()[0]
        is_level = np.arange(sizes[0]) < n_levels.take(pair)[:, None]
        cell = (cells.starts.take(pair)[:, None] + np.arange(sizes[0])) * is_level
        node = cells.node.take(pair)
        table = LevelTable(
            cells.sums.take(cell, axis=1) * is_level,
            ordered,
            cells.rows.take(cell) * is_level,
            cells.missing.take(pair[:, None], axis=1),
            cells.missing_rows[pair, None],
            nodes.mass[node, None],
            nodes.tolerance[node, None],
            key_scale[node, None],
            nodes.rules,
        )
        table.stats.flags.writeable = False
        grouping = splitter(table)
        branches = _numbered(grouping, cell.shape)
        groupings.branch[cell[is_level]] = branches[is_level]
        groupings.unseen.update(dict.fromkeys(sizes, grouping.unseen))
        _score(table, branches, slot[pair], nodes.weight[node], found)
        found.below[slot[pair]] = pair
    if nodes.rules.places_missing:
        _try_presence(nodes, cells, slot, found)
    return groupings


def _sizes_together(n_levels: Ints, most_padding: int) -> list[list[int]]:
    """The counts of levels, falling, in lists that share a call of the splitter.

    Pairs with fewer levels than the first are padded with empty ones, which cost less than
    another call. Only the built-in splitters expect them.
    """
    n_pairs = np.bincount(n_levels)
    together: list[list[int]] = []
    padding = 0
    for size in (n_pairs[2:].nonzero()[0][::-1] + 2).tolist():
        padding += (together[-1][0] - size) * n_pairs[size] if together else 0
        if together and padding <= most_padding:
            together[-1].append(size)
        else:
            together, padding = [*together, [size]], 0
    return together


def _numbered(grouping: object, shape: tuple[int, ...]) -> Ints:
    """A splitter's branches, checked, and renumbered from 0 with none empty."""
    branches = np.asarray(grouping.branches if isinstance(grouping, Grouping) else None)
    if branches.shape != shape or branches.dtype.kind not in "biu":
        raise ValueError(
            f"The splitter gave {grouping!r:.80}. Return split.Grouping(branches), with whole "
            f"numbers or booleans [node, level]: here of shape {shape}."
        )
    assert isinstance(grouping, Grouping)
    check_choice("unseen", grouping.unseen, ("missing", "stop", "last", "nearest"))
    if branches.dtype == bool:
        return np.asarray(branches & ~branches.all(axis=1, keepdims=True), dtype=np.intp)
    node, order = np.arange(len(branches))[:, None], branches.argsort(axis=1)
    rising = branches[node, order]
    numbered = np.zeros(shape, dtype=np.intp)
    numbered[node, order[:, 1:]] = (rising[:, 1:] != rising[:, :-1]).cumsum(axis=1)
    return numbered


def _score(table: LevelTable, branches: Ints, slot: Ints, weight: Floats, found: Findings) -> None:
    rules, measure = table._rules, table._rules.measure
    n_branches = max(int(branches.max()) + 1, 2)
    sums = _by_branch(table.stats, branches, n_branches)
    rows = _by_branch(table._rows[None], branches, n_branches)[0]
    exists, branch_weight = rows > 0, measure.weight(sums).copy()
    known = sums.sum(axis=-1, keepdims=True)
    costs = measure.cost(np.where(exists, sums, known)) * exists
    too_small = exists & ~rules.admits(rows, branch_weight)
    n_too_small = too_small.sum(axis=-1, keepdims=True)
    remaining = costs.sum(axis=-1, keepdims=True)
    if rules.places_missing and table._missing_rows.any():
        # One candidate for each branch that the missing rows might join.
        known = known + table._missing
        joined = np.where(exists, sums + table._missing, known)
        fits = rules.admits(rows + table._missing_rows, measure.weight(joined))
        valid = exists & fits & (n_too_small == too_small)
        remaining = remaining - costs + measure.cost(joined)
    else:
        valid = n_too_small == 0
    fall = np.where(valid & exists[:, 1:2], measure.cost(known) - remaining, -np.inf)
    gains = fall / table._mass
    node, best = np.arange(len(slot)), first_best(gains, table._tolerance)
    found.gain[slot] = gains[node, best]
    if rules.places_missing:
        found.missing_to[slot] = np.where(table._missing_rows[:, 0] > 0, best, -1)
        branch_weight[node, best] += measure.weight(table._missing)[:, 0]
    found.record_shape(slot, branch_weight.T, weight)


def _by_branch(values: Floats, branches: Ints, n_branches: int) -> Floats:
    """`[statistic, node, level]` added up to `[statistic, node, branch]`."""
    n_statistics, n_nodes, _ = values.shape
    first = np.arange(n_statistics * n_nodes).reshape(n_statistics, n_nodes, 1) * n_branches
    sums = sum_by((first + branches).ravel(), values.ravel(), first.size * n_branches)
    return sums.reshape(n_statistics, n_nodes, n_branches)


def _try_presence(nodes: Nodes, cells: LevelCells, slot: Ints, found: Findings) -> None:
    """Part missing from present, where that beats the splitter's answer."""
    measure = nodes.rules.measure
    occupied = sizes_of(cells.starts).nonzero()[0]
    has_both = cells.missing_rows[occupied] > 0
    if not has_both.any():
        return
    pair, firsts = occupied[has_both], cells.starts[occupied]
    known = np.add.reduceat(cells.sums, firsts, axis=1)[:, has_both]
    missing = cells.missing[:, pair]
    rows = np.array([np.add.reduceat(cells.rows, firsts)[has_both], cells.missing_rows[pair]])
    sides = np.array([measure.weight(known), measure.weight(missing)])
    node, slot = cells.node[pair], slot[pair]
    gain = nodes.rules.fall(known, missing) / nodes.mass[node]
    wins = nodes.rules.admits(rows, sides).all(axis=0)
    wins &= gain > found.gain[slot] + nodes.tolerance[node]
    found.gain[slot[wins]] = gain[wins]
    found.below[slot[wins]] = PRESENCE
    found.missing_to[slot[wins]] = 1
    found.record_shape(slot[wins], sides[:, wins], nodes.weight[node[wins]])
