"""`gains` and `trace`: the working at the root, and at every node."""

from collections.abc import Sequence
from typing import Generic, final, overload

import numpy as np
from attrs import define, evolve, field, frozen

from purtree.data.rows import Declared
from purtree.data.tables import Table, Values
from purtree.export.wording import answer, evidence, printed_nodes
from purtree.growth.choosing import Decision
from purtree.growth.drawing import Place
from purtree.growth.grower import Grower
from purtree.growth.grown import Children
from purtree.growth.in_memory import MemoryBatch
from purtree.growth.preparation import Problem, read_problem
from purtree.growth.recipe import Recipe
from purtree.growth.recursion import Batch
from purtree.growth.summary import Summary
from purtree.inspection.by_hand import with_working
from purtree.inspection.working import Gains, tables_of
from purtree.support.arrays import Bools, Ints, sizes_of
from purtree.support.layout import brief
from purtree.textbook.examples import Examples
from purtree.tree.stats import S, S_co, Stats
from purtree.tree.whole import NodePath, Tree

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
            where = ", ".join(["..."] * (len(tests) > 8) + tests[-8:]) or "All rows"
            lines = [
                (
                    f"{where}  [{evidence(self.tree, printed.node.stats)}] "
                    f" impurity {brief(table.impurity)}"
                )
            ]
            lines += [f"  {line}".rstrip() for line in str(table).splitlines() if table.rows]
            if table.stopped:
                lines.append(
                    f"  A leaf, {answer(self.tree, printed.index)}: {_WHY[table.stopped]}."
                )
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
    problem, node = read_problem(X, y, recipe, weights, categorical), np.array([0])
    root, notes = Grower.of(problem, None, None).root(), _Notes(problem, recipe, working)
    batch = root.open(root.summary(), node)
    notes.searched(node, batch, batch.decide(recipe, Place.at(recipe), winners_only=False))
    return notes.tables[()]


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
    problem = read_problem(X, y, recipe, weights, categorical)
    notes = _Notes(problem, recipe, working)
    tree = Grower.of(problem, None, None).grow(watcher=notes)
    return Trace(tuple(notes.tables[path] for path in sorted(notes.tables)), tree)


@final
@define
class _Notes:
    """A watcher that adds a table for each node of a frontier, whose nodes are at these `paths`."""

    problem: Problem
    recipe: Recipe[Stats]
    working: bool
    paths: list[NodePath] = field(factory=lambda: [()])
    tables: dict[NodePath, Gains] = field(factory=dict)

    def stopped(self, summary: Summary, stops: dict[str, Bools]) -> None:
        for rule, is_stopped in stops.items():
            for node in is_stopped.nonzero()[0].tolist():
                path, impurity = self.paths[node], float(summary.totals.impurity[node])
                self.tables.setdefault(
                    path, Gains((), impurity, path, rule, self.problem.rows.schema)
                )

    def searched(self, nodes: Ints, batch: Batch, decision: Decision) -> None:
        for number, table in enumerate(tables_of(decision, self.problem.rows.schema)):
            if self.working:
                table = with_working(table, self._examples(batch, number), self.recipe)
            path = self.paths[nodes[number]]
            self.tables[path] = evolve(table, path=path)

    def below(self, nodes: Ints, children: Children, first: int) -> "_Notes":
        widths = zip(nodes.tolist(), sizes_of(children.starts).tolist(), strict=True)
        paths = [(*self.paths[node], child) for node, width in widths for child in range(width)]
        return evolve(self, paths=[paths[i] for i in children.places.argsort()[first:].tolist()])

    def _examples(self, batch: Batch, node: int) -> Examples:
        assert isinstance(batch, MemoryBatch)
        entries = batch.entries.select(np.array([node]))[0]
        share = np.ones(len(entries)) if entries.share is None else entries.share
        return Examples(self.problem, batch.context.columns.cuts, entries.row, share)
