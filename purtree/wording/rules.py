"""The conditions on the way to each node, merged feature by feature into one rule.

Without surrogates, the share of a row that reaches a node is a product over features, in which each
factor depends on one feature's value alone. Rules print those factors, and SQL multiplies them.
"""

import math
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from attrs import evolve, field, frozen

from purtree.prediction.split_table import BLEND, MISSING, STOP, fallback_of, unseen_outcome
from purtree.prediction.table import node_table
from purtree.tree.node import Branch, Node
from purtree.tree.schema import Column, Label, codes_of
from purtree.tree.splits import Groups, MissingRoute, Presence, Threshold
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.conditions import among, shown


@frozen(eq=False)
class Reach:
    """The share that gets through, by a feature's value.

    A number needs `low < value <= high`, where None is no bound. A level has its share in
    `by_level`. Any other known value gets `other`.
    """

    missing: float = 1.0
    other: float = 1.0
    low: float | None = None
    high: float | None = None
    by_level: dict[Label, float] = field(factory=dict)
    saw_missing: bool = False  # in training, on the way here

    @property
    def is_closed(self) -> bool:
        return not (self.missing or self.other or any(self.by_level.values()))


def reaches_of(tree: Tree[Stats], *, unseen: bool) -> Iterator[tuple[int, dict[str, Reach]]]:
    """Each node's index and its reaches, in preorder.

    With `unseen`, levels that the tree never saw are followed too, and so are shares of levels.
    """
    table = node_table(tree)
    waiting: list[tuple[int, dict[str, Reach]]] = [(0, {})]
    while waiting:
        index, reaches = waiting.pop()
        yield index, reaches
        if isinstance(node := table.nodes[index], Branch):
            column, children = tree.schema[node.split.feature], table.children(index)
            before = reaches.get(column.name, Reach())
            for child in reversed(range(len(children))):
                after = _narrowed(before, node, child, () if unseen else column.levels, unseen)
                waiting.append((children[child], reaches | {column.name: after}))


def at_the_end(node: Node[Stats], reaches: dict[str, Reach]) -> dict[str, Reach] | None:
    """The reaches of the rows that end at a node, if any can."""
    if not isinstance(node, Branch):
        return reaches
    stopped = _narrowed(reaches.get(node.split.feature, Reach()), node, STOP, (), True)
    return None if stopped.is_closed else reaches | {node.split.feature: stopped}


def _narrowed(
    reach: Reach, branch: Branch[Stats], child: int, levels: tuple[Label, ...], unseen: bool
) -> Reach:
    split, share = branch.split, _missing_share(branch, child)
    saw_missing = reach.saw_missing or branch.missing.weight > 0
    reach = evolve(reach, missing=reach.missing * share, saw_missing=saw_missing)
    if isinstance(split, Groups):
        outcome = unseen_outcome(split)
        unlisted = share * unseen if outcome == MISSING else float(child == outcome)
        listed = dict.fromkeys(chain(*split.groups), 0.0) if unlisted else {}
        if outcome == MISSING and share == 1:  # so do the known levels that this node never saw
            listed |= dict.fromkeys(set(levels).difference(*split.groups), 1.0)
        listed |= dict.fromkeys(split.groups[child] if child >= 0 else (), 1.0)
        other = reach.other * unlisted
        by_level = {
            level: reach.by_level.get(level, reach.other) * listed.get(level, unlisted)
            for level in reach.by_level | listed
        }
        exceptions = {level: own for level, own in by_level.items() if own != other}
        return evolve(reach, other=other, by_level=exceptions)
    if child == STOP or (isinstance(split, Presence) and child == 1):
        return evolve(reach, other=0.0, by_level={})
    if isinstance(split, Threshold) and child == 0:
        return evolve(reach, high=min(split.value, math.inf if reach.high is None else reach.high))
    if isinstance(split, Threshold):
        return evolve(reach, low=max(split.value, -math.inf if reach.low is None else reach.low))
    return reach


def _missing_share(branch: Branch[Stats], child: int) -> float:
    to = fallback_of(branch.missing)
    if branch.missing.surrogates:
        return 0.0
    if to == BLEND:
        return 0.0 if child == STOP else branch.children[child].stats.weight / branch.stats.weight
    return float(child == to)


def conditions(
    tree: Tree[Stats],
    wanted: Iterable[int],
    *,
    stopped: bool = False,
    incomplete: Collection[str] = (),
) -> dict[int, str]:
    """The merged conditions to reach some nodes, in preorder; if `stopped`, to end at them.

    Missing values are mentioned where training had some, and in the `incomplete` columns.
    """
    nodes, is_wanted, found = node_table(tree).nodes, set(wanted), {}
    for index, reaches in reaches_of(tree, unseen=False):
        if index in is_wanted:
            tests = ((stopped and at_the_end(nodes[index], reaches)) or reaches).items()
            worded = (_test(tree.schema[name], reach, name in incomplete) for name, reach in tests)
            found[index] = " AND ".join(worded)
    return found


def routes_taken(tree: Tree[Stats], incomplete: Collection[str] = ()) -> list[MissingRoute]:
    """The missing routes of the branches that saw a gap, or that test an `incomplete` column."""
    branches = node_table(tree).branches
    return [b.missing for b in branches if b.missing.weight or b.split.feature in incomplete]


def missing_notes(tree: Tree[Stats], incomplete: Collection[str] = ()) -> list[str]:
    """What the rules cannot say."""
    routes = routes_taken(tree, incomplete)
    notes = []
    if any(route.surrogates for route in routes):
        notes.append("A missing value is judged by surrogate splits, which the tree's text lists.")
    if any(route.to == "blend" for route in routes):
        notes.append("A row with a missing value is shared among all the rules that it could meet.")
    return notes


def _test(column: Column, reach: Reach, is_incomplete: bool) -> str:
    name = shown(column.name)
    bounds = reach.low, reach.high
    low, high = (None if bound is None else shown(column.decode(bound)) for bound in bounds)
    if reach.by_level:
        levels = sorted(reach.by_level, key=codes_of(column).__getitem__)
        known = f"{name} {among(levels, negated=reach.other > 0)}"
    elif not reach.other:
        return f"{name} is missing"
    elif low and high:
        known = f"{low} < {name} <= {high}"
    else:
        known = f"{name} > {low}" if low else f"{name} <= {high}" if high else f"{name} is present"
    takes_missing = (reach.saw_missing or is_incomplete) and reach.missing == 1
    return f"({known} or missing)" if takes_missing else known
