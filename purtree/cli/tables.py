"""The tables that the commands work on, with a word on how each column was read."""

import re
import shlex
from argparse import Namespace
from collections.abc import Collection, Sequence
from datetime import date

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from purtree.cli.formats import DeclaredLevels, remark
from purtree.cli.parsing import Parsed, Reader
from purtree.cli.sheet import Text, find, loosely, read_sheet
from purtree.data.categorical import Categorical
from purtree.data.errors import DataError
from purtree.data.scalars import spellings
from purtree.data.tables import Table, Values
from purtree.data.warnings import LEAST_ROWS
from purtree.prediction.table import node_table
from purtree.support import layout
from purtree.support.arrays import Floats, Ints
from purtree.support.layout import counted
from purtree.tree.schema import Column, codes_of
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.conditions import shown

_MOST_NUMERIC_CLASSES = 20
_LEAST_ROWS_FOR_ID = 10


_KEY_NAME = re.compile(r"(?i:(^|[\W_])(id|key|no|number|index)$)|[a-z]I[Dd]$|编号")


def training_table(given: Namespace) -> tuple[dict[str, Collection[object]], str, Floats]:
    """The features and the target, the target's name, and the weights."""
    sheet, reader = read_sheet(given), Reader.of(given)
    target = find(given.target, sheet, " for --target")
    weights = given.weights and find(given.weights, sheet, " for --weights")
    ignored = listed_columns(given.ignore, sheet, "--ignore")
    categorical = listed_columns(given.categorical, sheet, "--categorical")
    categorical += [name for name, text in sheet.items() if text.declared]
    if target in (weights, *ignored):
        raise ValueError(f"{target!r} is the target, so it cannot be ignored or be the weights.")
    task = given.task or ("classification" if target in categorical else None)
    targets, is_classes = _target(sheet[target], reader, task)
    has_target = np.array([value is not None for value in targets], dtype=bool)[sheet[target].codes]
    if not has_target.any():
        raise DataError(f"No row of {given.file} has a value for {target!r}. Give some that do.")

    kept = has_target.nonzero()[0]
    texts = {name: text.take(kept) for name, text in sheet.items() if name not in ignored}
    row_weights = read_weights(texts.pop(weights), reader) if weights else np.ones(len(kept))
    of_features = {name: text for name, text in texts.items() if name != target}
    values = _features(of_features, reader, categorical)
    table: dict[str, Collection[object]] = {
        name: by_row(values[name], texts[name]) for name in values
    }
    for name in set(categorical) & set(values):  # so that the library knows them to be meant
        table[name] = _as_categories(values[name], texts[name].codes, texts[name].declared)
    y = sheet[target]
    if is_classes:
        table[target] = _as_categories(targets, y.codes[kept], y.declared)
    else:
        table[target] = by_row(targets, y)[kept]

    _report(values, texts, target, "classification" if is_classes else "regression")
    notes = spelling_warning(targets, y) + gap_warning(values | {target: targets})
    notes += amount_warning(targets, target, len(kept)) if is_classes and not task else []
    if n_left_out := len(has_target) - len(kept):
        notes.append(f"Left out {counted(n_left_out, 'row')} without a value for {target!r}.")
    remark("".join(f"{note}\n" for note in notes))
    return table, target, row_weights


def _features(texts: dict[str, Text], reader: Reader, categorical: list[str]) -> dict[str, Parsed]:
    values, unread = {}, []
    for name, text in texts.items():
        try:
            values[name] = reader.levels(text) if name in categorical else reader.infer(text, "")
        except DataError:
            unread.append(name)
    if unread:  # again, for a message that names them all
        reader.infer(texts[unread[0]], f"; for levels, pass --categorical {shlex.join(unread)}")
    return values


def _report(values: dict[str, Parsed], texts: dict[str, Text], target: str, task: str) -> None:
    rows = [[shown(name), *_described(values[name], texts[name])] for name in values]
    rows.append([shown(target), f"the target, for {task} (see --task)", ""])
    remark(layout.table(["column", "read as", "missing"], rows))
    for name, read in values.items():
        for warning in id_warning(read, texts[name]) + spelling_warning(read, texts[name]):
            remark(warning)


def listed_columns(names: list[str], sheet: dict[str, Text], option: str) -> list[str]:
    parts = [part for name in names for part in ([name] if name in sheet else name.split(","))]
    return [find(part, sheet, f" for {option}") for part in parts]


def _target(text: Text, reader: Reader, task: str | None) -> tuple[Parsed, bool]:
    """Its values, and whether they are classes. Those keep their spelling: "01" is not "1"."""
    if task == "regression":
        return reader.numbers(text, "; for classes, pass --task classification"), False
    if task is None:
        values = reader.infer(text, "; for classes, pass --task classification")
        numbers = {value for value in values if isinstance(value, int | float)}
        if len(numbers) > _MOST_NUMERIC_CLASSES or any(number % 1 for number in numbers):
            return values, False
    labels = reader.levels(text)
    if all(label is None or re.fullmatch(r"0|-?[1-9][0-9]{0,14}", str(label)) for label in labels):
        return [None if label is None else int(str(label)) for label in labels], True
    return labels, True


def read_weights(text: Text, reader: Reader) -> Floats:
    values = reader.numbers(text)
    for cell, value in zip(text.cells, values, strict=True):
        if not isinstance(value, int | float) or not 0 <= value < np.inf:
            raise text.fault(cell, "which is no weight. Give every row a finite number, 0 or more")
    return np.array(values, dtype=np.float64)[text.codes]


def by_row(values: Parsed, text: Text) -> NDArray[np.generic]:
    are_floats = all(value is None or type(value) is float for value in values)
    return np.array(values, dtype=np.float64 if are_floats else object)[text.codes]


def _as_categories(values: Parsed, codes: Ints, declared: DeclaredLevels | None) -> Categorical:
    listed, ordered = declared or DeclaredLevels()
    place = {level.strip(): n for n, level in enumerate(dict.fromkeys(listed))}
    present = {value for value in values if value is not None}
    levels = sorted(present, key=lambda level: (place.get(str(level), 0), level))
    return Categorical(map(values.__getitem__, codes.tolist()), levels=levels, ordered=ordered)


def _described(values: Parsed, text: Text) -> list[str | float]:
    known = [value for value in values if value is not None]
    n_missing = int(np.array([value is None for value in values])[text.codes].sum())
    if not known:
        return ["empty", n_missing]
    if not isinstance(known[0], str):
        return ["dates" if isinstance(known[0], date) else "numbers", n_missing]
    first = [shown(level)[:20] for level in sorted(map(str, known))[:4]]
    examples = ", ".join([*first, "..."] if len(known) > 4 else first)
    return [f"{layout.counted(len(known), 'level')}: {examples}", n_missing]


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
        texts = [self.sheet[find(n, self.sheet, ", the target (see --target)")] for n in names]
        y = np.array([by_row(self.reader.as_trained(text, target), text) for text in texts]).T
        kept = (((y == y) & np.not_equal(y, np.array(None))).all(axis=1)).nonzero()[0]
        if len(kept) < len(y):
            left_out = counted(len(y) - len(kept), "row")
            remark(f"Left out {left_out} without a value for {target.name!r}.")
        weights = np.ones(len(kept))
        if given.weights:
            of_weights = self.sheet[find(given.weights, self.sheet, " for --weights")]
            weights = read_weights(of_weights.take(kept), self.reader)
        X = {name: np.asarray(values)[kept] for name, values in self.features().items()}
        return X, y[kept], weights

    def as_written(self, names: list[str]) -> list[tuple[str, Sequence[object]]]:
        texts = map(self.sheet.__getitem__, listed_columns(names, self.sheet, "--keep"))
        return [(text.name, [text.cells[code] for code in text.codes.tolist()]) for text in texts]

    def _feature(self, column: Column) -> Collection[object]:
        text = self.sheet[find(column.name, self.sheet, ", which the tree tests")]
        values = self.reader.as_trained(text, column)
        seen = codes_of(column).keys()
        if unseen := [v for v in values if isinstance(v, str) and seen.isdisjoint(spellings(v))]:
            remark(
                f"Column {column.name!r} has {counted(len(unseen), 'level')} that the tree never "
                f"saw, such as {unseen[0]!r:.60}."
            )
        return by_row(values, text)


def id_warning(values: Parsed, text: Text) -> list[str]:
    """Nearly all distinct: any text, or whole numbers that count up or are named like a key."""
    known, n_rows = [value for value in values if value is not None], len(text.codes)
    if n_rows < _LEAST_ROWS_FOR_ID or len(known) < 0.95 * n_rows or isinstance(known[0], date):
        return []
    if isinstance(known[0], str) and len(known) >= LEAST_ROWS:  # the library warns of those
        return []
    if not isinstance(known[0], str):
        numbers = np.array(known, dtype=float)
        if not np.isfinite(numbers).all() or (numbers % 1).any():
            return []
        counts_up = np.ptp(numbers) < 1.5 * n_rows or (np.diff(numbers) > 0).all()
        if not counts_up and not _KEY_NAME.search(text.name):
            return []
    return [f"Warning: {text.name!r} looks like a row ID. To drop it, pass --ignore {text.name!r}."]


def spelling_warning(values: Parsed, text: Text) -> list[str]:
    spellings: dict[str, str] = {}
    for level in (value for value in values if isinstance(value, str)):
        key = re.sub(r"(?<=\d)\.0*$|\.$", "", loosely(level))
        if (first := spellings.setdefault(key, level)) != level:
            return [f"Warning: {text.name!r} has both {first!r} and {level!r}, which count as two."]
    return []


def gap_warning(columns: dict[str, Parsed]) -> list[str]:
    """Among text, a mark that often means missing is a level, since it may be a real one."""
    notes = []
    for mark in "?", "NA", "N/A", "#N/A", "NULL", "NaN", "nan":
        if names := [repr(name) for name, values in columns.items() if mark in values]:
            listed = ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")
            remedy = f"If it means missing, pass --na {shlex.quote(mark)}."
            notes.append(f"Warning: {mark!r} is read as a level of {listed}. {remedy}")
    return notes


def amount_warning(labels: Parsed, target: str, n_rows: int) -> list[str]:
    n_numbers = sum(isinstance(label, int) for label in labels)
    if n_numbers <= max(n_rows / 2, 4):
        return []
    return [
        f"Warning: {target!r} has {n_numbers} different numbers in {n_rows} rows, and each is "
        f"read as a class. If it is an amount, pass --task regression."
    ]
