"""The working at every node."""

from collections.abc import Iterator, Sequence
from typing import final, overload

import numpy as np
from attrs import evolve, field, frozen

from purtree.data.rows import Declared
from purtree.data.tables import Table, Values
from purtree.export.wording import answer, evidence, stops
from purtree.growth.recipe import Recipe
from purtree.growth.recursion import Level
from purtree.growth.summary import stopping_rules
from purtree.growth.training import Training, prepare
from purtree.inspection.working import Gains, tabulate
from purtree.support.layout import brief
from purtree.tree.stats import Stats
from purtree.tree.whole import NodePath, Tree, path_of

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
class Trace(Sequence[Gains]):
    """The `Gains` of every node of the grown `tree`, in preorder."""

    tables: tuple[Gains, ...]
    tree: Tree[Stats] = field(repr=False)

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
        for stop, table in zip(stops(self.tree), self.tables, strict=True):
            tests[max(stop.depth - 1, 0) :] = [stop.test] if stop.depth else []
            where = ", ".join(["..."] * (len(tests) > 8) + tests[-8:]) or "All rows"
            lines = [
                (
                    f"{where}  [{evidence(self.tree, stop.node.stats)}] "
                    f" impurity {brief(table.impurity)}"
                )
            ]
            lines += [f"  {line}" for line in str(table).splitlines() if table.rows]
            if table.stopped:
                lines.append(f"  A leaf, {answer(self.tree, stop.index)}: {_WHY[table.stopped]}.")
            sections.append("\n".join(lines))
        return "\n\n".join(sections)


def trace(
    X: Table,
    y: str | Values,
    recipe: Recipe[Stats],
    *,
    weights: str | Values | None = None,
    categorical: Declared = (),
) -> Trace:
    """What `gains` shows, at every node that `grow` makes, and why each leaf stopped."""
    training = prepare(X, y, recipe, weights=weights, categorical=categorical)
    tree, by_path = training.regrow(), {table.path: table for table in _tables(training)}
    return Trace(tuple(by_path[path_of(tree, stop.index)] for stop in stops(tree)), tree)


def _tables(training: Training[Stats]) -> Iterator[Gains]:
    """The steps of growth once more, with every feature searched in full."""
    recipe, schema = training.recipe, training._ground.rows.schema
    waiting: list[tuple[Level, list[NodePath]]] = [(training._root(), [()])]
    while waiting:
        level, paths = waiting.pop()
        summary, is_open = level.summary(), np.ones(len(paths), dtype=bool)
        for rule, stopped in stopping_rules(summary, recipe, len(paths[0])).items():
            for node in (stopped & is_open).nonzero()[0].tolist():
                yield Gains((), float(summary.impurity[node]), paths[node], rule, schema)
            is_open &= ~stopped
        for nodes in level.batches(is_open.nonzero()[0]):
            batch = level.open(summary, nodes)
            survey = batch.survey()
            yield from (
                evolve(t, path=paths[n])
                for t, n in zip(tabulate(survey, recipe), nodes.tolist(), strict=True)
            )
            choices = survey.choose(recipe)
            if choices.splits:
                fork, below = batch.divide(choices)
                widths = zip(
                    nodes[choices.node].tolist(), np.diff(fork.starts).tolist(), strict=True
                )
                in_order = [
                    (*paths[node], child) for node, width in widths for child in range(width)
                ]
                waiting.append((below, [in_order[i] for i in fork.children.argsort().tolist()]))
