"""CSV, and other text with a mark or spaces between its cells."""

import csv
import io
import re
from argparse import Namespace
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from purtree.cli.columns import TITLE, Sheet
from purtree.cli.grid import Record, fits, header_among, n_held, read_grid, split_names
from purtree.data.errors import DataError

_LAST_LINE = "\0"  # no text holds it, so only an unclosed quote can swallow it
_SAMPLE = 1 << 20


class _Dialect(NamedTuple):
    delimiter: str
    skipinitialspace: bool = True


class _Score(NamedTuple):
    """How many of the expected names a dialect finds, and how many rows then fit the header."""

    n_names: int
    n_rows: int


def read_csv(text: str, given: Namespace, names: list[str]) -> Sheet:
    text = text.split("\n", given.skip_rows)[-1]
    if not text.strip():
        raise DataError(f"{given.file} is empty. Give a header and some rows.")
    sep = {r"\t": "\t", "tab": "\t"}.get(given.sep, given.sep)
    if sep and (len(sep) != 1 or sep in '"\n\r'):
        raise ValueError(f"--sep {sep!r} cannot separate cells. Give one character.")
    dialects = [_Dialect(mark) for mark in sep or ",;\t|"]
    if sep == " ":  # two spaces either align the columns, or stand around an empty cell
        dialects.append(_Dialect(" ", skipinitialspace=False))
        text = re.sub(r'("[^"]*")|\t', lambda found: found[1] or " ", text)
    csv.field_size_limit(2**31 - 1)
    scores = [_score(text[:_SAMPLE], each, split_names(given), names) for each in dialects]
    best = [each for each, score in zip(dialects, scores, strict=True) if score == max(scores)]
    if len(best) > 1 and max(scores).n_rows and not sep:
        marks = [each.delimiter for each in best]
        raise DataError(f"The separator could be any of {marks}. Pass --sep. {TITLE}.")
    return Sheet.of(read_grid(_records(text, best[0], given.skip_rows), given, names))


def _score(sample: str, dialect: _Dialect, named: list[str], names: list[str]) -> _Score:
    rows = list(filter(any, csv.reader(io.StringIO(sample), **dialect._asdict()))) or [[]]
    header = named or rows[header_among(rows, names)]
    return _Score(n_held(header, names), sum(fits(row, header) for row in rows if len(row) > 1))


def _records(text: str, dialect: _Dialect, n_skipped: int) -> Iterator[Record]:
    reader = csv.reader(chain(io.StringIO(text), [_LAST_LINE]), **dialect._asdict())
    line = n_skipped + 1
    for record in reader:
        if record == [_LAST_LINE]:
            return
        if record and record[-1].endswith(_LAST_LINE):
            raise DataError(f"Line {line} has an unclosed quote. Close it.")
        yield line, record
        line = n_skipped + reader.line_num + 1
