"""The shapes of query: each row finds one node's answer or formula, or is shared among several."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from attrs import frozen
from toolz import partition_all

from purtree.data.errors import DataError
from purtree.export.sql.conditions import Terms, case, first_matches, joined, shares_of_endings
from purtree.export.sql.formulas import formula_expression
from purtree.prediction.table import node_table
from purtree.support.arrays import TIE
from purtree.targets.classes import least_flagged
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.notes import code_notes

_MOST_ARGUMENTS, _INDENT = 100, "  "
_Columns: TypeAlias = list[tuple[str, str]]  # names and expressions


@frozen(eq=False)
class Query:
    tree: Tree[Stats]
    terms: Terms
    keep: list[str]
    proba: bool
    node: bool

    def text(self) -> str:
        return "".join(f"/* {note} */\n" for note in code_notes(self.tree)) + self._statement()

    def _statement(self) -> str:
        table = node_table(self.tree)
        self._check_names()
        if table.formulas:
            return self._by_formula()
        if not any(branch.missing.to == "blend" for branch in table.branches):
            return self._by_node()
        if any(branch.missing.surrogates for branch in table.branches):
            raise ValueError(
                "A tree with both surrogates and fractional rows has no SQL form. Use to_python."
            )
        return self._blended()

    def _by_node(self) -> str:
        table, terms = node_table(self.tree), self.terms
        matches = first_matches(table, terms)
        ends = [index for _, index in matches]
        outputs = []
        if self.tree.classes:
            outputs.append(("prediction", [terms.literal(table.labels[i]) for i in ends]))
        if self.proba or not self.tree.classes:
            numbers = table.answers[ends].T.tolist()
            for name, own in zip(self._names(), numbers, strict=True):
                outputs.append((name, list(map(terms.number, own))))
        if len(outputs) == 1 and not self.node:
            prediction = outputs[0][0], _first_of(matches, outputs[0][1])
            kept = [(name, terms.column(name)) for name in self.keep]
            return self._select([prediction, *kept], terms.source())

        def looked_up(values: list[str]) -> str:
            by_number = dict(zip(map(str, table.number[ends].tolist()), values, strict=True))
            *whens, (_, otherwise) = by_number.items()
            return case(whens, otherwise, of=self._inner("node"), indent=_INDENT)

        outer = [(name, looked_up(values)) for name, values in outputs]
        return self._nested(outer, [self._node(matches)])

    def _by_formula(self) -> str:
        """The formula of each row's node gives its number, or its probability of the event."""
        table, terms = node_table(self.tree), self.terms
        matches, event = first_matches(table, terms), table.target.followed

        def answer(index: int) -> str:
            if formula := table.formulas.get(index):
                return formula_expression(formula, terms)
            return terms.number(float(table.answers[index, event]))

        inner = [("answer", _first_of(matches, [answer(index) for _, index in matches]))]
        totals = [self._inner("answer")]
        if self.tree.classes:
            totals.insert(1 - event, f"({terms.number(1.0)} - {totals[0]})")
        return self._from_totals(totals, inner)

    def _blended(self) -> str:
        """Each answer times the share of the row that reaches it, added up; then the best class."""
        tree, table, terms = self.tree, node_table(self.tree), self.terms
        scores = table.answers
        if tree.costs is not None:
            savings = -(scores @ np.array(tree.costs)) / np.max(tree.costs)
            needs_chances = self.proba or tree.cutoff is not None
            scores = np.hstack([scores, savings]) if needs_chances else savings
        self._check_width(scores.shape[1])
        parts: list[list[str]] = [[] for _ in scores.T]
        for index, factors in shares_of_endings(tree, terms):
            for k in scores[index].nonzero()[0].tolist():
                parts[k].append(joined(" * ", [terms.number(float(scores[index, k])), *factors]))
        inner = [
            (f"score{k}", joined(f"\n{_INDENT}+ ", own or [terms.number(0.0)]))
            for k, own in enumerate(parts)
        ]
        return self._from_totals([self._inner(name) for name, _ in inner], inner)

    def _from_totals(self, totals: list[str], inner: _Columns) -> str:
        """The query whose answers are these expressions of the `inner` columns."""
        tree, table, terms = self.tree, node_table(self.tree), self.terms
        outputs = [("prediction", self._best_class(totals))] if tree.classes else []
        if self.proba or not tree.classes:
            outputs += zip(self._names(), totals, strict=False)
        node = [self._node(first_matches(table, terms))] if self.node else []
        return self._nested(outputs, inner + node)

    def _best_class(self, totals: list[str]) -> str:
        """The totals begin with any probabilities, and end with the scores that are compared."""
        labels, tie = list(map(self.terms.literal, self.tree.classes)), self.terms.number(TIE)
        scores, whens = totals[-len(labels) :], []
        if self.tree.cutoff is not None:
            event = node_table(self.tree).target.followed
            least = self.terms.number(least_flagged(float(self.tree.cutoff)))
            whens.append((f"{totals[event]} >= {least}", labels.pop(event)))
            del scores[event]
        whens += [
            (f"{scores[k]} >= {self._greatest(scores[k + 1 :])} - {tie}", label)
            for k, label in enumerate(labels[:-1])
        ]
        return case(whens, labels[-1], indent=_INDENT)

    def _greatest(self, terms: Sequence[str]) -> str:
        if len(terms) > _MOST_ARGUMENTS:
            return self._greatest(list(map(self._greatest, partition_all(_MOST_ARGUMENTS, terms))))
        return f"{self.terms.dialect.extremes[0]}({', '.join(terms)})" if terms[1:] else terms[0]

    def _node(self, matches: list[tuple[str, int]]) -> tuple[str, str]:
        numbers = node_table(self.tree).number
        return "node", _first_of(matches, [str(numbers[index]) for _, index in matches])

    def _nested(self, outputs: _Columns, inner: _Columns) -> str:
        """A query for the outputs, over one for the `inner` columns."""
        kept = [(f"kept{i}", self.terms.column(name)) for i, name in enumerate(self.keep)]
        source = self._select(inner + kept, self.terms.source())
        # An offset keeps these databases from working out an inner column once for each use.
        fences = {"sqlite": " LIMIT -1 OFFSET 0", "postgres": " OFFSET 0"}
        source += fences.get(self.terms.dialect.name, "")
        outputs = outputs + ([("node", self._inner("node"))] if self.node else [])
        outputs += [(name, self._inner(f"kept{i}")) for i, name in enumerate(self.keep)]
        return self._select(outputs, f"(\n{source}\n) {self.terms.dialect.identifier('scores')}")

    def _select(self, columns: _Columns, source: str) -> str:
        def named(name: str) -> str:
            return name if name == "prediction" else self.terms.dialect.identifier(name)

        listed = ",\n".join(f"{_INDENT}{term} AS {named(name)}" for name, term in columns)
        return f"SELECT\n{listed}\nFROM {source}"

    def _inner(self, name: str) -> str:
        return ".".join(map(self.terms.dialect.identifier, ["scores", name]))

    def _names(self) -> list[str]:
        table = node_table(self.tree)
        names = table.target.output_names(table.answers.shape[1])
        if self.terms.dialect.name != "bigquery":  # whose names hold no brackets, nor most signs
            return names
        names = [re.sub(r"\W", "_", name.removesuffix(")")) for name in names]
        is_clear = len({name.lower() for name in names}) == len(names)
        return names if is_clear else [f"{name}_{place}" for place, name in enumerate(names)]

    def _check_names(self) -> None:
        for name, count in Counter(name.lower() for name in node_table(self.tree).tested).items():
            if count > 1 and self.terms.dialect.name not in ("postgres", "clickhouse"):
                raise DataError(
                    f"SQL cannot tell apart the columns named {name!r} in different cases. "
                    f"Rename one."
                )

    def _check_width(self, n_scores: int) -> None:
        dialect = self.terms.dialect
        if n_scores + len(self.keep) > dialect.most_columns:
            raise ValueError(
                f"A fractional tree needs a column for each of its {len(self.tree.classes)} "
                f"classes, but {dialect.name} allows {dialect.most_columns}. Grow it with "
                "missing='learned', or use to_python."
            )


def _first_of(matches: list[tuple[str, int]], values: list[str]) -> str:
    whens = [(test, value) for (test, _), value in zip(matches, values, strict=True)]
    return case(whens[:-1], values[-1], indent=_INDENT)
