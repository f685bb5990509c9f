"""The tables that the commands work on: for fitting, and for a saved tree."""

import re
import shlex
from argparse import Namespace
from collections.abc import Collection, Sequence

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from purtree.cli.columns import DeclaredLevels, FileColumn, Sheet, loosely, remark
from purtree.cli.formats import read_sheet
from purtree.cli.parsing import Parsed, Reader
from purtree.cli.report import amount_warning, report
from purtree.data.categorical import Categorical
from purtree.data.errors import DataError
from purtree.data.scalars import level_key, spellings
from purtree.data.tables import Table, Values
from purtree.prediction.split_table import SplitTable
from purtree.prediction.table import node_table
from purtree.support.arrays import Floats, Ints
from purtree.support.layout import counted
from purtree.tree.schema import Column, codes_of, positions_of
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

_MOST_NUMERIC_CLASSES = 20
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")


def training_table(given: Namespace) -> tuple[dict[str, Collection[object]], str, Floats]:
    """The features and the target, the target's name, and the weights."""
    sheet, reader = read_sheet(given, [given.target]), Reader.of(given)
    target = sheet.find(given.target, " for --target")
    weights = given.weights and sheet.find(given.weights, " for --weights")
    ignored = sheet.listed(given.ignore, "--ignore")
    categorical = sheet.listed(given.categorical, "--categorical")
    if target in (weights, *ignored):
        raise ValueError(f"{target!r} is the target, so it cannot be ignored or be the weights.")
    y = sheet.read(target)
    task = given.task or ("classification" if target in categorical or y.declared else None)
    targets, is_classes = _target(y, reader, task)
    kept = np.array([value is not None for value in targets], dtype=bool)[y.codes].nonzero()[0]
    if not len(kept):
        raise DataError(f"No row of {given.file} has a value for {target!r}. Give some that do.")

    row_weights = _weights(sheet, weights, kept, reader)
    named = {target, weights, *ignored}
    for name in sorted(set(sheet.index) - named):
        remark(f"Left out {name!r}, which pandas or Dask stored as the index.")
    names = [name for name in sheet.columns if name not in named and name not in sheet.index]
    table = _features(sheet, names, kept, reader, categorical)
    if is_classes:
        table[target] = _as_categories(targets, y.codes[kept], y.declared)
    else:
        table[target] = _by_row(targets, y)[kept]

    notes = report(table, target, is_classes)
    notes += amount_warning(targets, target, len(kept)) if is_classes and not task else []
    if n_left_out := len(y.codes) - len(kept):
        notes.append(f"Left out {counted(n_left_out, 'row')} without a value for {target!r}.")
    remark("".join(f"{note}\n" for note in notes))
    return table, target, row_weights


def _features(
    sheet: Sheet, names: list[str], rows: Ints, reader: Reader, categorical: list[str]
) -> dict[str, Collection[object]]:
    table: dict[str, Collection[object]] = {}
    unread = []
    for name in names:
        if name in sheet.arrays and name not in categorical and not reader.na:
            table[name] = sheet.arrays[name]().take(rows)
        elif (column := sheet.read(name, rows)).declared or name in categorical:
            table[name] = _as_categories(reader.levels(column), column.codes, column.declared)
        else:
            try:
                table[name] = _by_row(reader.infer(column, ""), column)
            except DataError:
                unread.append(name)
    if unread:  # again, for a message that names them all
        otherwise = f"; for levels, pass --categorical {shlex.join(unread)}"
        reader.infer(sheet.read(unread[0], rows), otherwise)
    return table


def _target(column: FileColumn, reader: Reader, task: str | None) -> tuple[Parsed, bool]:
    """Its values, and whether they are classes. Those keep their spelling: "01" is not "1"."""
    if task == "regression":
        return reader.numbers(column, "; for classes, pass --task classification"), False
    if task is None:
        values = reader.infer(column, "; for classes, pass --task classification")
        numbers = {value for value in values if isinstance(value, int | float)}
        if len(numbers) > _MOST_NUMERIC_CLASSES or any(number % 1 for number in numbers):
            return values, False
    written = reader.levels(column.as_text())
    are_whole = all(label is None or _WHOLE.fullmatch(str(label)) for label in written)
    if are_whole and not column.holds_text:
        return [None if label is None else int(str(label)) for label in written], True
    return reader.levels(column), True


def _weights(sheet: Sheet, name: str | None, rows: Ints, reader: Reader) -> Floats:
    """Those that the file states, times those of a column."""
    if not name:
        return sheet.weights[rows]
    values = reader.numbers(column := sheet.read(name, rows))
    for cell, value in zip(column.cells, values, strict=True):
        if not isinstance(value, int | float) or not 0 <= value < np.inf:
            raise column.fault(cell, "which is no weight. Give a finite number, 0 or more")
    return sheet.weights[rows] * np.array(values, dtype=np.float64)[column.codes]


def _by_row(values: Parsed, column: FileColumn) -> NDArray[np.generic]:
    are_floats = all(value is None or type(value) is float for value in values)
    return np.array(values, dtype=np.float64 if are_floats else object)[column.codes]


def _as_categories(values: Parsed, codes: Ints, declared: DeclaredLevels | None) -> Categorical:
    listed, ordered = declared or DeclaredLevels()
    place = {level: n for n, level in enumerate(listed)}
    present = {value for value in values if value is not None}
    levels = sorted(present, key=lambda level: (place.get(str(level), 0), level_key(level)))
    return Categorical(map(values.__getitem__, codes.tolist()), levels=levels, ordered=ordered)


@frozen(eq=False)
class NewRows:
    given: Namespace
    tree: Tree[Stats]
    sheet: Sheet
    reader: Reader

    @staticmethod
    def of(given: Namespace, tree: Tree[Stats]) -> "NewRows":
        sheet = read_sheet(given, list(node_table(tree).tested))
        return NewRows(given, tree, sheet, Reader.of(given))

    def features(self, rows: Ints | None = None) -> dict[str, Values]:
        """The columns that the tree tests, in these rows or else in all."""
        rows = np.arange(len(self.sheet.weights)) if rows is None else rows
        tested = map(self.tree.schema.__getitem__, node_table(self.tree).tested)
        return {column.name: self._feature(column, rows) for column in tested} or {"": rows}

    def labelled(self) -> tuple[Table, Values, Floats]:
        """`X, y, weights`, without the rows that lack a target."""
        target, given, sheet = self.tree.schema.target, self.given, self.sheet
        names = [given.target] if given.target else self.tree.meaning.columns or [target.name]
        columns = [sheet.read(sheet.find(name, ", the target (see --target)")) for name in names]
        y = np.array([_by_row(self.reader.as_trained(c, target), c) for c in columns]).T
        kept = (((y == y) & np.not_equal(y, np.array(None))).all(axis=1)).nonzero()[0]
        if len(kept) < len(y):
            left_out = counted(len(y) - len(kept), "row")
            remark(f"Left out {left_out} without a value for {target.name!r}.")
        return self.features(kept), y[kept], self.weights(kept)

    def weights(self, rows: Ints | None = None) -> Floats:
        rows = np.arange(len(self.sheet.weights)) if rows is None else rows
        name = self.given.weights and self.sheet.find(self.given.weights, " for --weights")
        return _weights(self.sheet, name, rows, self.reader)

    @property
    def has_target(self) -> bool:
        """A name that is nearly the target's counts, so that the mistake is reported."""
        names = self.tree.meaning.columns or [self.tree.schema.target.name]
        present = set(map(loosely, self.sheet.columns))
        return bool(self.given.target) or not present.isdisjoint(map(loosely, names))

    def as_written(self, names: list[str]) -> list[tuple[str, Sequence[object]]]:
        columns = map(self.sheet.read, self.sheet.listed(names, "--keep"))
        return [(c.name, [c.cells[code] for code in c.codes.tolist()]) for c in columns]

    def _feature(self, trained: Column, rows: Ints) -> Values:
        name = self.sheet.find(trained.name, ", which the tree tests")
        if name in self.sheet.arrays and not (trained.is_categorical or self.reader.na):
            values: Values = self.sheet.arrays[name]().take(rows)
        else:
            parsed = self.reader.as_trained(column := self.sheet.read(name, rows), trained)
            _remark_on_unseen(parsed, trained)
            values = _by_row(parsed, column)
        if name in self.sheet.four_byte and trained.kind in ("real", "integer"):
            return _widened(np.asarray(values), self.tree, trained.name)
        return values


def _remark_on_unseen(values: Parsed, trained: Column) -> None:
    seen = codes_of(trained).keys()
    if unseen := [v for v in values if v is not None and seen and seen.isdisjoint(spellings(v))]:
        remark(
            f"Column {trained.name!r} has {counted(len(unseen), 'level')} that the tree never "
            f"saw, such as {unseen[0]!r:.60}."
        )


def _widened(decimals: Floats, tree: Tree[Stats], name: str) -> Floats:
    """4-byte floats as this tree must see them, which is also how its SQL sees them.

    A tree that was fitted on the decimals may test x <= 0.1, which the wider 0.10000000149 would
    fail. One that was fitted on the wider values may test x <= 0.699999988, which 0.7 would fail.
    So a value stays a decimal just where that is a threshold.
    """
    routes, feature = node_table(tree).routes, positions_of(tree.schema)[name]
    splits = SplitTable.joined([routes.splits, routes.if_missing.splits])
    thresholds = splits.threshold[splits.feature == feature]
    return np.where(np.isin(decimals, thresholds), decimals, decimals.astype(np.float32))
