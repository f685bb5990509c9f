"""The tables that the commands work on, with a word on how each column was read."""

import re
import shlex
from argparse import Namespace
from collections.abc import Collection
from datetime import date

import numpy as np
from numpy.typing import NDArray

from purtree.cli.doubts import amount_warning, gap_warning, id_warning, spelling_warning
from purtree.cli.formats import Declared, remark
from purtree.cli.parsing import Reader, Values
from purtree.cli.sheet import Text, find, read_sheet
from purtree.data.categorical import Categorical
from purtree.data.errors import DataError
from purtree.support import layout
from purtree.support.arrays import Floats, Ints
from purtree.wording.values import shown

_MOST_NUMERIC_CLASSES = 20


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
    values = _features(
        {name: text for name, text in texts.items() if name != target}, reader, categorical
    )
    table: dict[str, Collection[object]] = {
        name: by_row(values[name], texts[name]) for name in values
    }
    for name in set(categorical) & set(values):  # so that the library knows them to be meant
        table[name] = _as_categories(values[name], texts[name].codes, texts[name].declared)
    y = sheet[target]
    table[target] = (
        _as_categories(targets, y.codes[kept], y.declared)
        if is_classes
        else by_row(targets, y)[kept]
    )

    _report(values, texts, target, "classification" if is_classes else "regression")
    notes = spelling_warning(targets, y) + gap_warning(values | {target: targets})
    notes += amount_warning(targets, target, len(kept)) if is_classes and not task else []
    if n_left_out := len(has_target) - len(kept):
        notes.append(
            f"Left out {layout.counted(n_left_out, 'row')} without a value for {target!r}."
        )
    remark("".join(f"{note}\n" for note in notes))
    return table, target, row_weights


def _features(texts: dict[str, Text], reader: Reader, categorical: list[str]) -> dict[str, Values]:
    values, unread = {}, []
    for name, text in texts.items():
        try:
            values[name] = reader.levels(text) if name in categorical else reader.infer(text, "")
        except DataError:
            unread.append(name)
    if unread:  # again, for a message that names them all
        reader.infer(texts[unread[0]], f"; for levels, pass --categorical {shlex.join(unread)}")
    return values


def _report(values: dict[str, Values], texts: dict[str, Text], target: str, task: str) -> None:
    rows = [[shown(name), *_described(values[name], texts[name])] for name in values]
    rows.append([shown(target), f"the target, for {task} (see --task)", ""])
    remark(layout.table(["column", "read as", "missing"], rows))
    for name, read in values.items():
        for warning in id_warning(read, texts[name]) + spelling_warning(read, texts[name]):
            remark(warning)


def listed_columns(names: list[str], sheet: dict[str, Text], option: str) -> list[str]:
    parts = [part for name in names for part in ([name] if name in sheet else name.split(","))]
    return [find(part, sheet, f" for {option}") for part in parts]


def _target(text: Text, reader: Reader, task: str | None) -> tuple[Values, bool]:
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


def by_row(values: Values, text: Text) -> NDArray[np.generic]:
    are_floats = all(value is None or type(value) is float for value in values)
    return np.array(values, dtype=np.float64 if are_floats else object)[text.codes]


def _as_categories(values: Values, codes: Ints, declared: Declared | None) -> Categorical:
    listed, ordered = declared or Declared()
    place = {level.strip(): n for n, level in enumerate(dict.fromkeys(listed))}
    levels = sorted(
        {value for value in values if value is not None},
        key=lambda level: (place.get(str(level), 0), level),
    )
    return Categorical(map(values.__getitem__, codes.tolist()), levels=levels, ordered=ordered)


def _described(values: Values, text: Text) -> list[str | float]:
    known = [value for value in values if value is not None]
    n_missing = int(np.array([value is None for value in values])[text.codes].sum())
    if not known:
        return ["empty", n_missing]
    if not isinstance(known[0], str):
        return ["dates" if isinstance(known[0], date) else "numbers", n_missing]
    examples = ", ".join(shown(level)[:20] for level in sorted(map(str, known))[:4]) + ", ..." * (
        len(known) > 4
    )
    return [f"{layout.counted(len(known), 'level')}: {examples}", n_missing]
