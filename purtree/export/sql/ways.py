"""Where a row goes, as SQL. It is flat, since SQLite cannot nest `CASE` more than 23 deep."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from toolz import groupby

from purtree.export.sql.terms import Terms, any_of, case, joined
from purtree.prediction.questions import BLEND, MISSING, STOP, fallback_of, unseen_outcome
from purtree.prediction.table import NodeTable, node_table
from purtree.tree.node import Branch
from purtree.tree.splits import Groups, Split, Threshold
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.rules import Reach, at_the_end, reaches_of


def first_matches(table: NodeTable, terms: Terms) -> list[tuple[str, int]]:
    """Tests, each with a node. A row ends or divides at the first it passes; the last is empty.

    A branch's largest subtree comes last and needs no test, as the earlier ones have taken all
    other rows. So no test has more parts than log₂ of the nodes, however deep the tree.
    """
    size, matches = table.subtree_sums(np.ones(len(table))), []
    waiting: list[tuple[int, list[str]]] = [(0, [])]
    while waiting:
        index, tests = waiting.pop()
        node, first = table.nodes[index], int(table.first_child[index])
        if not isinstance(node, Branch):
            matches.append((joined(" AND ", tests), index))
            continue
        for way in STOP, BLEND:
            if stays := _leads_to(node, way, terms):
                matches.append((joined(" AND ", [*tests, stays]), index))
        *smaller, largest = sorted(range(len(node.children)), key=lambda child: size[first + child])
        waiting.append((first + largest, tests))
        waiting += [
            (first + child, [*tests, _leads_to(node, child, terms)]) for child in reversed(smaller)
        ]
    return matches


def shares_of_endings(tree: Tree[Stats], terms: Terms) -> Iterator[tuple[int, list[str]]]:
    """Each node at which part of a row can end, with the factors whose product is that part."""
    nodes = node_table(tree).nodes
    for index, reaches in reaches_of(tree, unseen=True):
        if (ending := at_the_end(nodes[index], reaches)) is not None:
            yield index, [_factor(name, reach, terms) for name, reach in ending.items()]


def _leads_to(branch: Branch[Stats], way: int, terms: Terms) -> str:
    """True for the rows that go this way, and false or NULL for the others. Empty if none can."""
    split, route = branch.split, branch.missing
    # From the last resort back to the primary split. True stands for every row that gets so far.
    later: str | bool = fallback_of(route) == way
    for surrogate in reversed(route.surrogates):
        outcomes = [outcome for outcome, child in enumerate(surrogate.children) if child == way]
        later = _or_later(surrogate.split, outcomes, later, (MISSING, STOP), terms)
    stops = isinstance(split, Groups) and way == STOP == unseen_outcome(split)
    return _or_later(split, [way] * (way >= 0 or stops), later, (MISSING,), terms)


def _or_later(
    split: Split, outcomes: list[int], later: str | bool, no_answer: tuple[int, ...], terms: Terms
) -> str:
    if later is True and isinstance(split, Groups) and unseen_outcome(split) in no_answer:
        others = [
            level for n, group in enumerate(split.groups) if n not in outcomes for level in group
        ]
        if others:  # all rows come this way but theirs
            return any_of(
                [terms.is_missing(split.feature), f"NOT ({terms.among(split.feature, others)})"]
            )
    ways = [_has_outcome(split, outcome, terms) for outcome in outcomes]
    if later:
        unanswered = [terms.is_missing(split.feature)]
        if isinstance(split, Groups) and unseen_outcome(split) in no_answer:
            unanswered.append(_is_unlisted(split, terms))
        ways += unanswered if later is True else [f"{any_of(unanswered)} AND {later}"]
    return any_of(ways) if ways else ""


def _has_outcome(split: Split, outcome: int, terms: Terms) -> str:
    if isinstance(split, Threshold):
        return terms.at_most(split.feature, split.value, negated=outcome == 1)
    if not isinstance(split, Groups):
        return terms.is_missing(split.feature, negated=outcome == 0)
    if outcome == STOP or not split.groups[outcome]:
        return _is_unlisted(split, terms)
    return terms.among(split.feature, split.groups[outcome])


def _is_unlisted(split: Groups, terms: Terms) -> str:
    return f"NOT ({terms.among(split.feature, list(chain(*split.groups)))})"


def _factor(name: str, reach: Reach, terms: Terms) -> str:
    exceptions = [(terms.is_missing(name), reach.missing)]
    if reach.low is not None:
        exceptions.append((terms.at_most(name, reach.low), 0.0))
    if reach.high is not None:
        exceptions.append((terms.at_most(name, reach.high, negated=True), 0.0))
    for share, levels in groupby(reach.by_level.__getitem__, reach.by_level).items():
        exceptions.append((terms.among(name, levels), share))
    return case(
        [(test, terms.number(float(share))) for test, share in exceptions],
        terms.number(float(reach.other)),
    )
