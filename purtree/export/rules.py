"""A tree as a list of rules."""

from collections.abc import Collection, Iterable

from purtree.export.reach import Reach, at_the_end, reaches_of
from purtree.export.wording import among, answer, footnotes, numbered, shown, size
from purtree.prediction.table import node_table
from purtree.support.layout import percent
from purtree.tree.schema import Column, codes_of
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree


def to_rules(tree: Tree[Stats], *, numbers: bool = False) -> str:
    """One rule for each leaf, with the conditions on each feature merged into one.

    Support is the leaf's training weight, and confidence the share of it that the rule gets right.
    With `numbers`, each rule begins with its node's number.

    >>> import purtree as pt
    >>> print(to_rules(pt.grow({"x": [1, 2, 3, 3]}, ["a", "b", "a", "a"], pt.cart())))
    IF x <= 1.5 THEN y = a  [support 1 row, 25%; confidence 100%]
    IF 1.5 < x <= 2.5 THEN y = b  [support 1 row, 25%; confidence 100%]
    IF x > 2.5 THEN y = a  [support 2 rows, 50%; confidence 100%]
    """
    table, lines = node_table(tree), []
    for index, tests in conditions(tree, table.is_leaf.nonzero()[0].tolist()).items():
        outcome = (
            f"{shown(tree.schema.target.name)}{' =' if tree.event is None else ':'} "
            f"{answer(tree, index)}  [{_evidence(tree, index)}]"
        )
        rule = f"IF {tests} THEN {outcome}" if tests else f"ALWAYS {outcome}"
        lines.append(numbered(tree, index, numbers) + rule)
    return "\n".join([*lines, *missing_notes(tree), *footnotes(tree)])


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
            found[index] = " AND ".join(
                _test(tree.schema[name], reach, name in incomplete) for name, reach in tests
            )
    return found


def missing_notes(tree: Tree[Stats], incomplete: Collection[str] = ()) -> list[str]:
    """What the rules cannot say."""
    routes = [
        b.missing
        for b in node_table(tree).branches
        if b.missing.weight or b.split.feature in incomplete
    ]
    notes = []
    if any(route.surrogates for route in routes):
        notes.append("A missing value is judged by surrogate splits, which the tree's text lists.")
    if any(route.to == "blend" for route in routes):
        notes.append("A row with a missing value is shared among all the rules that it could meet.")
    return notes


def _test(column: Column, reach: Reach, is_incomplete: bool) -> str:
    name = shown(column.name)
    low, high = (
        None if bound is None else shown(column.decode(bound)) for bound in (reach.low, reach.high)
    )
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


def _evidence(tree: Tree[Stats], index: int) -> str:
    table = node_table(tree)
    stats = table.nodes[index].stats
    support = f"support {size(tree, stats)}, {percent(stats.weight / tree.root.stats.weight)}"
    return f"{support}; {table.target.certainty_text(stats, table.answers[index])}"
