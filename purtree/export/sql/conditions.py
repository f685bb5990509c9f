"""Columns, values and single tests in SQL."""

import math
import sys
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import chain

import numpy as np
from attrs import field, frozen
from toolz import groupby, partition_all

from purtree.data.errors import DataError
from purtree.data.scalars import family_of_column
from purtree.export.sql.dialects import Dialect
from purtree.prediction.split_table import BLEND, MISSING, STOP, fallback_of, unseen_outcome
from purtree.prediction.table import NodeTable, node_table
from purtree.tree.node import Branch
from purtree.tree.schema import Label, Schema
from purtree.tree.splits import Groups, Split, Threshold
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.rules import Reach, at_the_end, reaches_of

_GROUP, _LONGEST_LIST = 40, 1000  # databases limit how deep an expression nests, and Oracle a list


@frozen(eq=False)
class Terms:
    table: tuple[str, ...]
    dialect: Dialect
    schema: Schema
    _columns: dict[str, str] = field(factory=dict)  # those that have been written

    def __attrs_post_init__(self) -> None:
        are_names = all(isinstance(part, str) and part for part in self.table)
        if not 1 <= len(self.table) <= 3 or not are_names:
            raise ValueError(f"table={self.table!r} is no name. Give a name, or up to three parts.")

    def source(self) -> str:
        return ".".join(map(self.dialect.identifier, self.table))

    def column(self, name: str) -> str:
        """Qualified, or SQLite would take an absent column's name for a string."""
        if name not in self._columns:
            self._columns[name] = ".".join(map(self.dialect.identifier, [self.table[-1], name]))
        return self._columns[name]

    def value(self, name: str) -> str:
        """A feature, comparable with `compared`, and NULL if it is missing."""
        dialect, column = self.dialect, self.schema[name]
        templates: dict[str | None, str] = {
            "text": dialect.text_column,
            "times": dialect.time_column,
            "times with a time zone": dialect.zoned_column,
            "numbers": dialect.number_column,
        }
        return templates.get(family_of_column(column), "{0}").format(self.column(name))

    def is_missing(self, name: str, *, negated: bool = False) -> str:
        return f"{self.value(name)} IS {'NOT NULL' if negated else 'NULL'}"

    def at_most(self, name: str, threshold: float, *, negated: bool = False) -> str:
        if threshold == -math.inf:
            lowest = self.number(-sys.float_info.max)
            return f"{self.value(name)} {'>=' if negated else '<'} {lowest}"
        bound = self.schema[name].decode(threshold)
        return f"{self._near(name, [bound])} {'>' if negated else '<='} {self.compared(bound)}"

    def among(self, name: str, levels: Sequence[Label]) -> str:
        value, listed = self._near(name, levels), list(map(self.compared, levels))
        if len(listed) == 1:
            return f"{value} = {listed[0]}"
        lists = partition_all(_LONGEST_LIST, listed)
        return any_of([f"{value} IN ({', '.join(some)})" for some in lists])

    def compared(self, label: Label) -> str:
        if not isinstance(label, date) or not self.dialect.compared_time:
            return self.literal(label)
        midnight = datetime(label.year, label.month, label.day)
        return self.dialect.compared_time(label if isinstance(label, datetime) else midnight)

    def literal(self, label: Label) -> str:
        dialect = self.dialect
        if isinstance(label, bool):
            return dialect.truths[label]
        if isinstance(label, int | float):
            return self.number(label)
        if isinstance(label, str):
            return dialect.quoted(label)
        if not isinstance(label, datetime):
            return dialect.day.format(label) or dialect.cast(str(label), "DATE")
        template = dialect.zoned if label.tzinfo else dialect.time
        kind = "TIMESTAMPTZ" if label.tzinfo else "TIMESTAMPNTZ"
        return template.format(label.replace(tzinfo=None)) or dialect.cast(str(label), kind)

    def number(self, number: float) -> str:
        if isinstance(number, int):
            return str(number)
        if self.dialect.name == "sqlite":  # it misreads some of the shortest forms
            text = f"{number:.17g}".replace("inf", "9e999")
            return text + (".0" if text.lstrip("-").isdigit() else "")
        if not math.isinf(number):  # an exponent makes it a double, not a decimal
            exponent = "" if "e" in repr(number) else "e0"
            return self.dialect.double.format(repr(number) + exponent)
        if not self.dialect.has_infinity:
            raise DataError(
                f"{self.dialect.name} has no infinity, but the tree names one. Use to_python."
            )
        return self.dialect.cast("Infinity" if number > 0 else "-Infinity", "DOUBLE")

    def _near(self, name: str, labels: Sequence[Label]) -> str:
        """A feature, to be compared with these.

        A 4-byte 0.1 widens to 0.10000000149, though a client reads it as 0.1. Only that very value
        is in doubt, and only it is put through text, which tells a 4-byte column from an 8-byte
        one.
        """
        value, column = self.value(name), self.column(name)
        numbers = [x for x in labels if isinstance(x, float) and abs(x) < 1e38]
        singles = ((x, np.float32(x)) for x in numbers)
        widened = [float(near) for x, near in singles if float(near) != x == float(str(near))]
        if not widened or not self.dialect.as_decimals:
            return value
        listed = ", ".join(map(self.number, widened))
        decimals = self.dialect.as_decimals.format(column)
        return f"CASE WHEN {value} IN ({listed}) THEN {decimals} ELSE {value} END"


def joined(operator: str, terms: Sequence[str]) -> str:
    """`a op b op c ...`, bracketed in groups so that it nests only as deep as a logarithm."""
    if len(terms) > _GROUP:
        groups = partition_all(_GROUP, terms)
        return joined(operator, [f"({operator.join(group)})" for group in groups])
    return operator.join(terms)


def any_of(tests: Sequence[str]) -> str:
    return tests[0] if len(tests) == 1 else f"({joined(' OR ', tests)})"


def case(
    whens: Sequence[tuple[str, str]], otherwise: str, *, of: str = "", indent: str = ""
) -> str:
    """On one line, or with an `indent` on a line for each branch."""
    gap, last = (f"\n{indent}  ", f"\n{indent}") if indent else (" ", " ")
    listed = "".join(f"{gap}WHEN {test} THEN {then}" for test, then in whens)
    return f"CASE{of and ' '}{of}{listed}{gap}ELSE {otherwise}{last}END" if whens else otherwise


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
        for child in reversed(smaller):
            waiting.append((first + child, [*tests, _leads_to(node, child, terms)]))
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
    return _or_later(split, [way] if way >= 0 or stops else [], later, (MISSING,), terms)


def _or_later(
    split: Split, outcomes: list[int], later: str | bool, no_answer: tuple[int, ...], terms: Terms
) -> str:
    if later is True and isinstance(split, Groups) and unseen_outcome(split) in no_answer:
        other_groups = (group for n, group in enumerate(split.groups) if n not in outcomes)
        others = [level for group in other_groups for level in group]
        if others:  # all rows come this way but theirs
            is_other = terms.among(split.feature, others)
            return any_of([terms.is_missing(split.feature), f"NOT ({is_other})"])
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
    whens = [(test, terms.number(float(share))) for test, share in exceptions]
    return case(whens, terms.number(float(reach.other)))
