"""A tree as a list of rules."""

from purtree.export.reach import Reach, endings
from purtree.export.wording import among, answer, footnotes, shown, size
from purtree.prediction.table import node_table
from purtree.support.layout import percent
from purtree.tree.schema import Column, codes_of
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, check_tree


def to_rules(tree: Tree[Stats]) -> str:
    """One rule for each leaf, with the conditions on each feature merged into one.

    Support is the leaf's training weight, and confidence the share of it that the rule gets right.

    >>> import purtree as pt
    >>> print(to_rules(pt.grow({"x": [1, 2, 3, 3]}, ["a", "b", "a", "a"], pt.cart())))
    IF x <= 1.5 THEN y = a  [support 1 row, 25%; confidence 100%]
    IF 1.5 < x <= 2.5 THEN y = b  [support 1 row, 25%; confidence 100%]
    IF x > 2.5 THEN y = a  [support 2 rows, 50%; confidence 100%]
    """
    check_tree(tree)
    lines = []
    for index, reaches in endings(tree, unseen=False):
        tests = [_test(tree.schema[name], reach) for name, reach in reaches.items()]
        outcome = (
            f"{shown(tree.schema.target.name)}{' =' if tree.event is None else ':'} "
            f"{answer(tree, index)}  [{_evidence(tree, index)}]"
        )
        lines.append(f"IF {' AND '.join(tests)} THEN {outcome}" if tests else f"ALWAYS {outcome}")
    routes = [branch.missing for branch in node_table(tree).branches if branch.missing.weight]
    if any(route.surrogates for route in routes):
        lines.append("A missing value is judged by surrogate splits, which the tree's text lists.")
    if any(route.to == "blend" for route in routes):
        lines.append("A row with a missing value is shared among all the rules that it could meet.")
    return "\n".join([*lines, *footnotes(tree)])


def _test(column: Column, reach: Reach) -> str:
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
    return f"({known} or missing)" if reach.saw_missing and reach.missing == 1 else known


def _evidence(tree: Tree[Stats], index: int) -> str:
    table = node_table(tree)
    stats = table.nodes[index].stats
    support = f"support {size(tree, stats)}, {percent(stats.weight / tree.root.stats.weight)}"
    return f"{support}; {table.target.certainty_text(stats, table.answers[index])}"
