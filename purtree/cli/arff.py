"""Weka's ARFF, as its specification has it, but for relational attributes."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial

import numpy as np
from attrs import evolve

from purtree.cli.columns import DeclaredLevels, FileColumn, Sheet, Stored
from purtree.cli.grid import coded
from purtree.data.errors import DataError
from purtree.tree.schema import EPOCH

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\0- ,%{{}}]+")  # commas count as spaces
_ESCAPE = re.compile(r"\\(?:[nrt]|[0-3]?[0-7]{1,2}|u[0-9a-fA-F]{4}|(.))")  # or else the sign itself
# Each type's value where a sparse row names none. For a date, it stands for Weka's time 0.
_OMITTED = {"numeric": "0", "real": "0", "integer": "0", "string": "0", "date": ""}
_MOST_CELLS = 10**8
# Each field of strptime, and its spellings in Java's SimpleDateFormat.
_JAVA_FIELDS = {
    "Y": "yyyy y",
    "y": "yy",
    "B": "MMMM",
    "b": "MMM",
    "m": "MM M",
    "d": "dd d",
    "j": "DDD",
    "H": "HH H",
    "I": "hh h",
    "M": "mm m",
    "S": "ss s",
    "f": "SSS",
    "p": "a",
    "A": "EEEE",
    "a": "EEE",
    "z": "Z X XX XXX",
}
_STRPTIME = {java: field for field, listed in _JAVA_FIELDS.items() for java in listed.split()}


def read_arff(text: str) -> Sheet:
    split = ([t for t in _TOKEN.findall(line) if t[0] != "%"] for line in text.split("\n"))
    lines = ((line, tokens) for line, tokens in enumerate(split, start=1) if tokens)
    types = _attributes(lines)
    if (n_cells := len(types) * len(re.findall(r"\n[ \t]*\{", text))) > _MOST_CELLS:
        raise DataError(
            f"The sparse rows stand for {n_cells:,} cells, and the limit is {_MOST_CELLS:,}. "
            "Give fewer rows or attributes."
        )
    zeros = (more[0] if kind == "{" else _OMITTED[kind] for kind, *more in types.values())
    omitted = {str(index): zero for index, zero in enumerate(zeros)}
    rows = ((line, _row(tokens, omitted, line)) for line, tokens in lines)
    *columns, weights = coded(rows, [*types, "{weight}"])
    numbers = [float(cell or "nan") for cell in _typed(weights, "numeric").cells]
    readers = {column.name: partial(_typed, column, *types[column.name]) for column in columns}
    return Sheet(readers, np.array(numbers)[weights.codes])


def _attributes(lines: Iterator[tuple[int, list[str]]]) -> dict[str, list[str]]:
    """Each attribute's name and the tokens of its type, up to @data. A nominal type starts at {."""
    types: dict[str, list[str]] = {}
    for line, (keyword, *tokens) in lines:
        match keyword.lower(), tokens:
            case "@data", [] if types:
                return types
            case "@attribute", [name, *_] if _unquoted(name) in types:
                raise DataError(f"Line {line} repeats the name {_unquoted(name)!r}. Rename one.")
            case "@attribute", [name, "{", *more] if "}" in more:
                types[_unquoted(name)] = ["{", *more]
            case "@attribute", [name, kind, *more] if kind.lower() in _OMITTED:
                types[_unquoted(name)] = [kind.lower(), *more]
            case other, _ if other != "@relation":
                raise DataError(
                    f"Line {line} cannot be read as ARFF. Above the line @data, write @attribute "
                    "NAME TYPE, with the type numeric, string, date or {a, b}. Quote a name or a "
                    "value that holds a space or %."
                )
    raise DataError("The file cannot be read as ARFF, since it has no line @data. Add that.")


def _row(tokens: list[str], omitted: dict[str, str], line: int) -> list[str]:
    """A value for each attribute, and then the row's weight."""
    weight = "1"
    if len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}"):  # it ends as in {2.5}
        *tokens, _, weight, _ = tokens
    if tokens[0] == "{" and tokens[-1] == "}" and len(tokens) % 2 == 0:
        stated = dict(zip(tokens[1:-1:2], tokens[2:-1:2], strict=True))
        tokens = list((omitted | stated).values())  # an unknown index makes the row too long
    if len(tokens) != len(omitted):
        raise DataError(
            f"Line {line} does not fit the {len(omitted)} attributes. Write ? for a missing value, "
            "quote a value that holds spaces, and in a sparse row count the attributes from 0."
        )
    return [*tokens, weight]


def _typed(column: FileColumn, kind: str, *more: str) -> FileColumn:
    if kind == "{":
        levels = {level: level for level in map(_unquoted, more[: more.index("}")])}
        column = _parsed(column, levels.__getitem__, "among the values that its @attribute lists")
        return evolve(column, cells=list(map(str, column.cells)), declared=DeclaredLevels(levels))
    if kind == "date":
        form = _unquoted(more[0]) if more and more[0] != "{" else ""
        return _parsed(column, partial(_time, form), f"a date in the format {form or 'ISO 8601'}")
    return _parsed(column, str if kind == "string" else _number, "a number")


def _parsed(column: FileColumn, parse: Callable[[str], object], wanted: str) -> FileColumn:
    cells = []
    for token, text in zip(column.cells, map(_unquoted, column.cells), strict=True):
        try:
            cells.append("" if token == "?" else Stored.of(parse(text)))
        except (ValueError, KeyError, re.error):
            raise column.fault(token, f"which is not {wanted}. Correct it, or write ?") from None
    return evolve(column, cells=cells)


def _unquoted(token: str) -> str:
    if not token.startswith(("'", '"')):
        return token
    if not re.fullmatch(_QUOTED, token):
        raise DataError(f"The quote in {token!r:.60} is not closed. Close it.")
    return _ESCAPE.sub(lambda at: at[1] or at[0].encode().decode("unicode_escape"), token[1:-1])


def _number(text: str) -> float:
    """A long integer stays one, so that it is refused rather than rounded."""
    return int(text) if len(text) > 15 and text.lstrip("-").isdecimal() else float(text)


def _time(form: str, text: str) -> datetime:
    """`form` is a pattern of Java's SimpleDateFormat, in which quotes mark literal text."""
    if not text or not form:
        return datetime.fromisoformat(text) if text else EPOCH

    def translated(found: re.Match[str]) -> str:
        return f"%{_STRPTIME[found[0]]}" if found[2] else found[1] or "'"

    return datetime.strptime(text, re.sub(r"'([^']*)'|([a-zA-Z])\2*", translated, form))
