"""A file's rows, read as a saved tree's columns were."""

from argparse import Namespace
from collections.abc import Collection, Sequence
from typing import final

import numpy as np
from attrs import frozen

from purtree.cli.formats import remark
from purtree.cli.parsing import Reader
from purtree.cli.sheet import Text, find, read_sheet
from purtree.cli.tables import by_row, listed_columns, read_weights
from purtree.data.scalars import spellings
from purtree.data.tables import Table, Values
from purtree.prediction.table import node_table
from purtree.support.arrays import Floats
from purtree.support.layout import counted
from purtree.tree.schema import Column, codes_of
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree


@final
@frozen(eq=False)
class NewRows:
    given: Namespace
    tree: Tree[Stats]
    sheet: dict[str, Text]
    reader: Reader

    @staticmethod
    def of(given: Namespace, tree: Tree[Stats]) -> "NewRows":
        return NewRows(given, tree, read_sheet(given), Reader.of(given))

    def features(self) -> dict[str, Collection[object]]:
        """The columns that the tree tests."""
        if not (tested := node_table(self.tree).tested):
            return {"": next(iter(self.sheet.values())).codes}
        return {name: self._feature(self.tree.schema[name]) for name in tested}

    def labelled(self) -> tuple[Table, Values, Floats]:
        """`X, y, weights`, without the rows that lack a target."""
        target, given = self.tree.schema.target, self.given
        names = [given.target] if given.target else self.tree.meaning.columns or [target.name]
        texts = [
            self.sheet[find(name, self.sheet, ", the target (see --target)")] for name in names
        ]
        y = np.array([by_row(self.reader.as_trained(text, target), text) for text in texts]).T
        kept = (((y == y) & np.not_equal(y, np.array(None))).all(axis=1)).nonzero()[0]
        if len(kept) < len(y):
            remark(
                f"Left out {counted(len(y) - len(kept), 'row')} without a value for "
                f"{target.name!r}."
            )
        weights = np.ones(len(kept))
        if given.weights:
            weights = read_weights(
                self.sheet[find(given.weights, self.sheet, " for --weights")].take(kept),
                self.reader,
            )
        return (
            {name: np.asarray(values)[kept] for name, values in self.features().items()},
            y[kept],
            weights,
        )

    def as_written(self, names: list[str]) -> list[tuple[str, Sequence[object]]]:
        texts = map(self.sheet.__getitem__, listed_columns(names, self.sheet, "--keep"))
        return [
            (text.name, list(map(text.cells.__getitem__, text.codes.tolist()))) for text in texts
        ]

    def _feature(self, column: Column) -> Collection[object]:
        text = self.sheet[find(column.name, self.sheet, ", which the tree tests")]
        values = self.reader.as_trained(text, column)
        if unseen := [
            v
            for v in values
            if isinstance(v, str) and codes_of(column).keys().isdisjoint(spellings(v))
        ]:
            remark(
                f"Column {column.name!r} has {counted(len(unseen), 'level')} that the tree never "
                f"saw, such as {unseen[0]!r:.60}."
            )
        return by_row(values, text)
