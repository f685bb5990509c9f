"""A file of any format as records of text. Its name tells the format."""

import bz2
import csv
import gzip
import io
import lzma
import sys
import zipfile
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from purtree.data.errors import DataError
from purtree.support.checks import check_count, needs_extra, suggestion
from purtree.support.layout import exact

TITLE = "If there are lines above the header, pass --skip-rows N"
_LAST_LINE = "\0"  # no text holds it, so only an unclosed quote can swallow it


class Typed(str):
    """A number that its file held as one, so no option about marks applies to it."""


class DeclaredLevels(NamedTuple):
    """Levels that are not listed are sorted."""

    levels: Sequence[str] = ()
    ordered: bool = False


class Records(NamedTuple):
    """Each record with its line, the header first, and any columns declared as levels."""

    numbered: Iterable[tuple[int, Sequence[str]]]
    declared: Mapping[str, DeclaredLevels] = MappingProxyType({})


def read_records(given: Namespace) -> Records:
    check_count("--skip-rows", given.skip_rows, 0)
    name = Path(given.file.lower())
    data = sys.stdin.buffer.read() if given.file == "-" else Path(given.file).read_bytes()
    if name.suffix in _PACKED:
        with _read_as(given.file, f"a {name.suffix} file"):
            name, data = Path(name.stem), _PACKED[name.suffix](data)
    read = _READERS.get(name.suffix, _csv)
    if given.sheet and read is not _excel:
        raise ValueError(
            f"--sheet is for Excel, and {given.file} is not named as that. Leave it out."
        )
    if read in (_parquet, _arff) and (given.names or given.skip_rows):
        raise ValueError(f"{given.file} names its own columns. Leave out --names and --skip-rows.")
    return read(data, given)


def _csv(data: bytes, given: Namespace) -> Records:
    text = _decoded(data, given).split("\n", given.skip_rows)[-1]
    if not text.strip():
        raise DataError(f"{given.file} is empty. Give a header and some rows.")
    sep = {r"\t": "\t", "tab": "\t"}.get(given.sep, given.sep) or _separator(text)
    if len(sep) != 1 or sep in '"\n':
        raise ValueError(f"--sep {sep!r} cannot separate cells. Give one character.")

    def numbered() -> Iterator[tuple[int, Sequence[str]]]:
        lines = chain(io.StringIO(text), [_LAST_LINE])
        reader = csv.reader(lines, delimiter=sep, skipinitialspace=sep != " ")
        line = given.skip_rows + 1
        try:
            for record in reader:
                if record == [_LAST_LINE]:
                    return
                if record and record[-1].endswith(_LAST_LINE):
                    raise DataError(f"Line {line} has an unclosed quote. Close it.")
                yield line, record
                line = given.skip_rows + reader.line_num + 1
        except csv.Error as error:
            raise DataError(
                f"Line {line} cannot be read ({error}). Look for an unclosed quote."
            ) from None

    return Records(numbered())


def _excel(data: bytes, given: Namespace) -> Records:
    with needs_extra("cli"):
        import openpyxl
    with _read_as(given.file, "an Excel workbook in the format .xlsx"):
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    names = [sheet.title for sheet in book.worksheets]
    if (name := given.sheet or names[0]) not in names:
        raise DataError(f"{given.file} has no sheet {name!r}. {suggestion(name, names)}")
    if len(names) > 1 and not given.sheet:
        others = ", ".join(map(repr, names[1:]))
        remark(f"Read the sheet {name!r}. For another, pass --sheet: {others}.")
    (sheet := book[name]).reset_dimensions()  # some programs state them wrongly
    rows = [list(map(_text, row)) for row in sheet.values]
    width = max(map(len, rows), default=0)
    padded = (row + [""] * (width - len(row)) for row in rows)
    return Records(islice(enumerate(padded, start=1), given.skip_rows, None))


def _parquet(data: bytes, given: Namespace) -> Records:
    with needs_extra("cli"):
        import pyarrow.parquet
    with _read_as(given.file, "a Parquet file"):
        table = pyarrow.parquet.ParquetFile(io.BytesIO(data)).read()
    numbered = enumerate(table.column_names)
    table = table.select([n for n, name in numbered if not name.startswith("__index_level_")])
    pieces = (
        zip(*(map(_text, column.to_pylist()) for column in piece.columns), strict=True)
        for piece in table.to_batches(1 << 16)
    )
    declared = {}
    for field in table.schema:
        if pyarrow.types.is_dictionary(field.type):
            chunks = table[field.name].chunks if field.type.ordered else []
            levels = [_text(level) for chunk in chunks for level in chunk.dictionary.to_pylist()]
            declared[field.name] = DeclaredLevels(levels, field.type.ordered)
    return Records(enumerate(chain([table.column_names], chain.from_iterable(pieces))), declared)


def _arff(data: bytes, given: Namespace) -> Records:
    with needs_extra("cli"):
        import arff
    text = _decoded(data, given)
    with _read_as(given.file, "ARFF with numeric, nominal and string attributes"):
        content = arff.loads(text)
    header = [name for name, _ in content["attributes"]]
    kinds = content["attributes"]
    declared = {name: DeclaredLevels(kind) for name, kind in kinds if isinstance(kind, list)}
    rows = (list(map(_text, row)) for row in content["data"])
    return Records(enumerate(chain([header], rows)), declared)


def _text(cell: object) -> str:
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float):
        return Typed(exact(cell))
    return Typed(cell) if isinstance(cell, Decimal) else str(cell)


def _decoded(data: bytes, given: Namespace) -> str:
    path, encoding = given.file, given.encoding
    remedy = (
        "Save it as UTF-8, or pass --encoding, such as gbk, cp1252 or utf-16. "
        "If it is in another format, end its name in .xlsx, .parquet or .gz."
    )
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except UnicodeError:
        raise DataError(f"{path} is not text in the encoding {encoding}. {remedy}") from None
    except LookupError:
        raise ValueError(
            f"--encoding {encoding} is unknown. Try utf-8, gbk, cp1252 or utf-16."
        ) from None
    if "\0" in text:
        raise DataError(
            f"{path} holds NUL bytes, so it is not text in the encoding {encoding}. {remedy}"
        )
    return text.removeprefix("\ufeff").rstrip("\x1a")


def _separator(text: str) -> str:
    """Only a mark that the header holds can be the separator; the rows decide among several."""
    sample = [line for line in text[:20_000].split("\n", 50)[:50] if line.strip()] or [""]
    marks = [mark for mark in ",;\t|" if mark in sample[0]] or [","]
    if len(marks) == 1:
        return marks[0]
    try:
        return csv.Sniffer().sniff("\n".join(sample), "".join(marks)).delimiter
    except csv.Error:
        raise DataError(f"The separator could be any of {marks}. Pass --sep. {TITLE}.") from None


def _unzipped(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = (name for name in archive.namelist() if not name.startswith("__MACOSX/"))
        files = [name for name in names if not name.endswith("/")]
        if len(files) != 1:
            raise ValueError(f"it holds {len(files)} files, not one")
        return archive.read(files[0])


@contextmanager
def _read_as(path: str, kind: str) -> Iterator[None]:
    """Each library has its own errors for a damaged file."""
    try:
        yield
    except ImportError:
        raise
    except Exception as error:
        raise DataError(
            f"{path} cannot be read as {kind} ({str(error).rstrip('.')}). Save it again, or "
            f"correct its name."
        ) from None


def remark(text: str) -> None:
    print(text, file=sys.stderr)


_PACKED: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zip": _unzipped,
}
_READERS = dict.fromkeys([".xlsx", ".xlsm", ".xls"], _excel) | {
    ".parquet": _parquet,
    ".pq": _parquet,
    ".arff": _arff,
}
