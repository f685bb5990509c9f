"""The two shapes of query. Both are flat, since SQLite cannot nest `CASE` more than 23 deep."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
from sqlglot import exp

from purtree.data.errors import DataError
from purtree.export.reach import Reach, endings
from purtree.export.sql_terms import Term, Terms, case, identifier, joined
from purtree.prediction.questions import MISSING, STOP, fallback_of, unseen_outcome
from purtree.prediction.table import node_table
from purtree.support.arrays import TIE
from purtree.tree.node import Branch
from purtree.tree.schema import Label
from purtree.tree.splits import Groups, Split, Threshold
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

_MOST_ARGUMENTS = 100
# A blend takes a column for each class, and compares each with all the later ones.
_MOST_COLUMNS = {"sqlite": 2000, "postgres": 1664}


def query(tree: Tree[Stats], terms: Terms, keep: list[str]) -> str:
    table = node_table(tree)
    for name, count in Counter(name.lower() for name in table.tested).items():
        if count > 1 and terms.dialect != "postgres":
            raise DataError(
                f"SQL cannot tell apart the columns named {name!r} in different cases. Rename one."
            )
    routes = [branch.missing for branch in table.branches]
    if not any(route.to == "blend" for route in routes):
        select = _select(
            _first_match(tree, terms), [terms.column(name) for name in keep], terms.source()
        )
    elif any(route.surrogates for route in routes):
        raise ValueError(
            "A tree with both surrogates and fractional rows has no SQL form. Use to_python."
        )
    else:
        select = _blend(tree, terms, keep)
    return select.sql(terms.dialect, copy=False, pretty=True, max_text_width=200)


def _select(prediction: Term, kept: list[Term], source: Term) -> exp.Select:
    return exp.Select(expressions=[exp.alias_(prediction, "prediction", copy=False), *kept]).from_(
        source, copy=False
    )


def _first_match(tree: Tree[Stats], terms: Terms) -> Term:
    """One `WHEN` for each answer.

    A branch's largest subtree comes last and needs no test, as the earlier ones have taken all
    other rows. So no `WHEN` has more tests than log₂ of the nodes, however deep the tree.
    """
    table = node_table(tree)
    labels, size = table.labels, table.subtree_sums(np.ones(len(table)))
    whens: list[tuple[list[Term], Label]] = []
    waiting: list[tuple[int, list[Term]]] = [(0, [])]
    while waiting:
        index, tests = waiting.pop()
        node, first = table.nodes[index], int(table.first_child[index])
        if not isinstance(node, Branch):
            whens.append((tests, labels[index]))
            continue
        if STOP in (fallback_of(node.missing), _if_unlisted(node.split)):
            whens.append(([*tests, _leads_to(node, STOP, terms)], labels[index]))
        *smaller, largest = sorted(range(len(node.children)), key=lambda child: size[first + child])
        waiting.append((first + largest, tests))
        waiting += [
            (first + child, [*tests, _leads_to(node, child, terms)]) for child in reversed(smaller)
        ]
    written = [
        (joined(exp.And, [test.copy() for test in tests]), terms.literal(label))
        for tests, label in whens[:-1]
    ]
    return case(written, terms.literal(whens[-1][1]))


def _leads_to(branch: Branch[Stats], child: int, terms: Terms) -> Term:
    """True for the rows that go to this child; false or NULL for the others."""
    route = branch.missing
    stages = [
        (branch.split, range(len(branch.children))),
        *((s.split, s.children) for s in route.surrogates),
    ]
    # From the last resort back to the primary split: True, None for false, or a test.
    later: Term | bool | None = fallback_of(route) == child or None
    for number, (split, children) in reversed(list(enumerate(stages))):
        is_primary = number == 0
        ways = [
            _has_outcome(split, outcome, terms)
            for outcome, to in enumerate(children)
            if to == child
        ]
        if is_primary and isinstance(split, Groups) and child == STOP == unseen_outcome(split):
            ways.append(_is_unlisted(split, terms))
        if later is not None:
            unanswered = _is_unanswered(split, terms, is_primary=is_primary)
            ways.append(
                unanswered
                if isinstance(later, bool)
                else exp.And(this=unanswered, expression=later)
            )
        later = (
            None
            if not ways
            else ways[0]
            if len(ways) == 1
            else exp.Paren(this=joined(exp.Or, ways))
        )
    assert isinstance(later, exp.Expression)
    return later


def _has_outcome(split: Split, outcome: int, terms: Terms) -> Term:
    if isinstance(split, Threshold):
        return terms.at_most(split.feature, split.value, negated=outcome == 1)
    if isinstance(split, Groups):
        group = split.groups[outcome]
        return terms.among(split.feature, group) if group else _is_unlisted(split, terms)
    missing = terms.is_missing(split.feature)
    return missing if outcome else exp.Not(this=missing)


def _if_unlisted(split: Split) -> int | None:
    return unseen_outcome(split) if isinstance(split, Groups) else None


def _is_unlisted(split: Groups, terms: Terms) -> Term:
    return exp.Not(
        this=exp.Paren(
            this=terms.among(split.feature, [level for group in split.groups for level in group])
        )
    )


def _is_unanswered(split: Split, terms: Terms, *, is_primary: bool) -> Term:
    missing = terms.is_missing(split.feature)
    if isinstance(split, Groups) and unseen_outcome(split) in (
        (MISSING,) if is_primary else (MISSING, STOP)
    ):
        return exp.Paren(this=exp.Or(this=missing, expression=_is_unlisted(split, terms)))
    return missing


def _blend(tree: Tree[Stats], terms: Terms, keep: list[str]) -> exp.Select:
    """Each answer times the share of the row that reaches it, added up; then the best class."""
    answers = node_table(tree).answers
    if answers.shape[1] + len(keep) > (most := _MOST_COLUMNS.get(terms.dialect, np.inf)):
        raise ValueError(
            f"A fractional tree needs a column for each of its {len(tree.classes)} classes, but "
            f"{terms.dialect} allows {most}. Grow it with missing='learned', or use to_python."
        )
    parts: list[list[Term]] = [[] for _ in range(answers.shape[1])]
    scores = (
        answers if tree.costs is None else -(answers @ np.array(tree.costs)) / np.max(tree.costs)
    )
    for index, reaches in endings(tree, unseen=True):
        for k in scores[index].nonzero()[0].tolist():
            factors = [_factor(name, reach, terms) for name, reach in reaches.items()]
            parts[k].append(joined(exp.Mul, [terms.number(float(scores[index, k])), *factors]))
    totals = [joined(exp.Add, terms_of_class or [terms.number(0.0)]) for terms_of_class in parts]
    if not tree.classes:
        return _select(totals[0], [terms.column(name) for name in keep], terms.source())

    def inner(name: str) -> Term:
        return exp.Column(this=identifier(name), table=identifier("scores"))

    columns = {f"score{k}": total for k, total in enumerate(totals)} | {
        f"kept{i}": terms.column(name) for i, name in enumerate(keep)
    }
    scored = exp.Select(
        expressions=[
            exp.alias_(term, name, quoted=True, copy=False) for name, term in columns.items()
        ]
    )
    scored = scored.from_(terms.source(), copy=False)
    if (
        terms.dialect == "sqlite"
    ):  # an offset keeps it from working out each score once for each use
        scored = scored.limit(-1, copy=False).offset(0, copy=False)
    whens: list[tuple[Term, Term]] = []
    for k, label in enumerate(tree.classes[:-1]):
        rivals = _greatest([inner(f"score{j}") for j in range(k + 1, len(totals))])
        enough = exp.Sub(this=rivals, expression=terms.number(TIE))
        whens.append((exp.GTE(this=inner(f"score{k}"), expression=enough), terms.literal(label)))
    kept: list[Term] = [
        exp.Alias(this=inner(f"kept{i}"), alias=identifier(name)) for i, name in enumerate(keep)
    ]
    source = exp.Subquery(this=scored, alias=exp.TableAlias(this=identifier("scores")))
    return _select(case(whens, terms.literal(tree.classes[-1])), kept, source)


def _greatest(terms: list[Term]) -> Term:
    if len(terms) > _MOST_ARGUMENTS:
        return _greatest(
            [
                _greatest(terms[i : i + _MOST_ARGUMENTS])
                for i in range(0, len(terms), _MOST_ARGUMENTS)
            ]
        )
    return (
        exp.Greatest(this=terms[0], expressions=terms[1:], ignore_nulls=False)
        if terms[1:]
        else terms[0]
    )


def _factor(name: str, reach: Reach, terms: Terms) -> Term:
    def exceptions() -> Iterator[tuple[Term, float]]:
        yield terms.is_missing(name), reach.missing
        if reach.low is not None:
            yield terms.at_most(name, reach.low), 0.0
        if reach.high is not None:
            yield terms.at_most(name, reach.high, negated=True), 0.0
        by_share = defaultdict(list)
        for level, share in reach.by_level.items():
            by_share[share].append(level)
        for share, levels in by_share.items():
            yield terms.among(name, levels), share

    return case(
        [(test, terms.number(float(share))) for test, share in exceptions()],
        terms.number(float(reach.other)),
    )
