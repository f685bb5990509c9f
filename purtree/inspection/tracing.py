"""`gains` and `trace`: the working at the root, and at every node."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Generic, final, overload

import numpy as np
from attrs import evolve, field, frozen

from purtree.data.rows import Declared
from purtree.data.tables import Table, Values
from purtree.growth.choosing import decide
from purtree.growth.forcing import forced_choices
from purtree.growth.frontier import Batch, Choices, Summary
from purtree.growth.grower import Grower
from purtree.growth.grown import subtrees
from purtree.growth.in_memory import MemoryBatch
from purtree.growth.position import Position
from purtree.growth.preparation import Problem, read_problem
from purtree.growth.recipe import Recipe, refuse_max_terms
from purtree.growth.recursion import grow_frontier, must_stop, stopping_rules
from purtree.inspection.worked_example import Gains, tables_of, with_working
from purtree.support.arrays import Bools
from purtree.support.layout import brief
from purtree.support.trampoline import run
from purtree.textbook.examples import Examples
from purtree.tree.stats import S, S_co, Stats
from purtree.tree.whole import Tree
from purtree.wording.answers import answer, evidence
from purtree.wording.conditions import describe_split, printed_nodes, shown

_WHY = {
    "pure": "all its rows have the same target",
    "min_split": "it has fewer rows than min_split",
    "max_depth": "it is at max_depth",
    "min_leaf": "it has too few rows for two leaves of min_leaf",
    "min_impurity": "its impurity is below min_impurity",
    "no_split": "no feature can split it",
    "select": "the selection rule accepts none of these splits",
    "min_gain": "the chosen split gains less than min_gain",
}


@final
@frozen
class Trace(Sequence[Gains], Generic[S_co]):
    """The `Gains` of every node of the grown `tree`, in preorder."""

    tables: tuple[Gains, ...]
    tree: Tree[S_co] = field(repr=False)

    def __len__(self) -> int:
        return len(self.tables)

    @overload
    def __getitem__(self, index: int) -> Gains: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Gains]: ...
    def __getitem__(self, index: int | slice) -> Gains | Sequence[Gains]:
        return self.tables[index]

    def __str__(self) -> str:
        tests: list[str] = []
        sections = []
        for printed, table in zip(printed_nodes(self.tree), self.tables, strict=True):
            tests[max(printed.depth - 1, 0) :] = [printed.test] if printed.depth else []
            where = ", ".join((["..."] if len(tests) > 8 else []) + tests[-8:]) or "All rows"
            size = evidence(self.tree, printed.node.stats)
            lines = [f"{where}  [{size}]  impurity {brief(table.impurity)}"]
            lines += [f"  {line}".rstrip() for line in str(table).splitlines() if table.rows]
            if table.stopped:
                leaf = answer(self.tree, printed.index)
                lines.append(f"  A leaf, {leaf}: {_WHY[table.stopped]}.")
            sections.append("\n".join(lines))
        return "\n\n".join(sections)


def gains(
    X: Table,
    y: str | Values,
    recipe: Recipe[Stats],
    *,
    weights: str | Values | None = None,
    categorical: Declared = (),
    working: bool = False,
) -> Gains:
    """Each feature's best split at the root, and what it gains.

    With `working`, it also shows every split that was tried, with each branch's counts and
    impurity, and H(D|A). That is found by brute force, so it suits small tables.

    >>> import purtree as pt
    >>> print(gains(pt.datasets.weather(), "play", pt.id3()))
    feature         gain  split information  gain ratio  split
    outlook       0.2467              1.577      0.1564  sunny | overcast | rain  ← chosen
    temperature  0.02922              1.557     0.01877  hot | mild | cool
    humidity      0.1518                  1      0.1518  high | normal
    windy        0.04813             0.9852     0.04885  false | true
    """
    refuse_max_terms(recipe, "gains")
    problem = read_problem(X, y, recipe, weights, categorical)
    root = Grower.of(problem).root()
    batch = root.batch(root.summary(), np.array([0]))
    return _worked(problem, batch, Position.at(recipe), working)[1][0]


def trace(
    X: Table,
    y: str | Values,
    recipe: Recipe[S],
    *,
    weights: str | Values | None = None,
    categorical: Declared = (),
    working: bool = False,
) -> Trace[S]:
    """What `gains` shows, at every node that `grow` makes, and why each leaf stopped.

    >>> import purtree as pt
    >>> steps = trace(pt.datasets.weather(), "play", pt.id3())
    >>> steps[1].path, round(steps[1]["humidity"].gain, 3), steps[2].stopped
    ((0,), 0.971, 'pure')
    """
    refuse_max_terms(recipe, "trace")
    problem = read_problem(X, y, recipe, weights, categorical)
    grower, tables = Grower.of(problem), list[Gains]()

    def stop_and_note(summary: Summary, position: Position) -> Bools:
        rules = stopping_rules(summary, problem.recipe, position.depth)
        stops = must_stop(problem.recipe, summary, position)
        for node in stops.nonzero()[0].tolist():
            impurity = float(summary.totals.impurity[node])
            rule = next(name for name, applies in rules.items() if applies[node])
            tables.append(Gains((), impurity, position.path(node), rule, problem.rows.schema))
        return stops

    def choose_and_note(batch: Batch, position: Position) -> Choices:
        choices, own = _worked(problem, batch, position, working)
        tables.extend(own)
        return choices

    growth = grow_frontier(grower.root(), Position.at(recipe), stop_and_note, choose_and_note)
    tree = grower.tree(subtrees(run(growth), grower.problem)[0])
    return Trace(tuple(sorted(tables, key=lambda table: table.path)), tree)


def _worked(
    problem: Problem, batch: Batch, position: Position, working: bool
) -> tuple[Choices, list[Gains]]:
    """The splits that a batch's nodes choose, and the table that explains each choice."""
    assert isinstance(batch, MemoryBatch)
    decision, tables = decide(problem.recipe, batch, position), []
    for node, table in enumerate(tables_of(decision, problem.rows.schema)):
        if working:
            entries = batch.entries.select(np.array([node]))[0]
            share = np.ones(len(entries)) if entries.share is None else entries.share
            examples = Examples(problem, batch.columns.cuts, entries.row, share)
            table = with_working(table, examples, problem.recipe)
        tables.append(evolve(table, path=position.path(node)))
    if (split := problem.recipe.first_split) and not position.depth:
        given = describe_split(split, problem.rows.schema[split.feature])
        note = f"\nThe recipe's first_split is chosen: {shown(split.feature)} {given}"
        rows, rest = tuple(evolve(row, chosen=False) for row in tables[0]), tables[0]._working
        root = evolve(tables[0], rows=rows, stopped=None, working=note + rest)
        return forced_choices(batch, split), [root]
    return decision.choices, tables
