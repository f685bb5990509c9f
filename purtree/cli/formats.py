"""Opening a file by its name: unpacking it, decoding it, and choosing its reader."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
from argparse import Namespace
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import IO, Any

from purtree.cli.arff import read_arff
from purtree.cli.columns import Sheet, read_as
from purtree.cli.delimited import read_csv
from purtree.data.errors import DataError
from purtree.support.checks import check_count, needs_extra

PARQUET, WORKBOOKS = (".parquet", ".pq"), (".xlsx", ".xlsm", ".xls", ".ods")
_MEGABYTE, _MOST_GROWTH = 10**6, 100


def read_sheet(given: Namespace, names: list[str]) -> Sheet:
    """`names` are those of the columns that are expected, by which a header is known."""
    check_count("--skip-rows", given.skip_rows, 0)
    path = Path(given.file)
    is_packed = path.suffix.lower() in PACKED and not path.is_dir()
    kind = Path(path.stem if is_packed else path).suffix.lower()
    if path.is_dir() or path.name.lower().endswith((".parquet.gzip", ".parquet.snappy")):
        kind = ".parquet"
    if given.sheet and kind not in WORKBOOKS:
        raise ValueError(
            f"--sheet is for a workbook, and {path} is not named as one. Leave it out."
        )
    if kind in (*PARQUET, ".arff") and (given.names or given.skip_rows):
        raise ValueError(f"{path} names its own columns. Leave out --names and --skip-rows.")
    if kind in PARQUET:
        with needs_extra("cli"):
            from purtree.cli.parquet import read_parquet
        path.stat()  # for the usual message, if it is absent
        with read_as(given.file, "Parquet"):
            return read_parquet(path, _unpacked(path) if is_packed else None)
    read = sys.stdin.buffer.read if given.file == "-" else path.read_bytes
    data = _unpacked(path) if is_packed else read()
    if kind in WORKBOOKS:
        with needs_extra("cli"):
            from purtree.cli.workbook import read_workbook
        return read_workbook(data, _parts(path, data), given, names)
    text = _decoded(data, given.file, given.encoding)
    return read_arff(text) if kind == ".arff" else read_csv(text, given, names)


def _decoded(data: bytes, path: str, encoding: str) -> str:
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


def _unpacked(path: Path) -> bytes:
    data, suffix = path.read_bytes(), path.suffix.lower()
    with read_as(str(path), f"a {suffix} file"), PACKED[suffix](io.BytesIO(data)) as stream:
        pieces = iter(lambda: stream.read(_MEGABYTE), b"")
        unpacked = b"".join(islice(pieces, _most_unpacked(data) // _MEGABYTE + 1))
    _check_growth(path, data, len(unpacked), "Unpack it yourself")
    return unpacked


def _parts(path: Path, data: bytes) -> dict[str, bytes]:
    """The files within a workbook, by their names. An .xls has none."""
    if not data.startswith(b"PK"):
        return {}
    with read_as(str(path), "a workbook"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        _check_growth(
            path, data, sum(part.file_size for part in archive.filelist), "Save it as CSV"
        )
        return {name: archive.read(name) for name in archive.namelist()}


def _most_unpacked(data: bytes) -> int:
    return _MOST_GROWTH * max(len(data), _MEGABYTE)


def _check_growth(path: Path, data: bytes, size: int, remedy: str) -> None:
    if size > _most_unpacked(data):
        raise DataError(
            f"{path} unpacks to more than {_most_unpacked(data) // _MEGABYTE} MB, the limit "
            f"for a compressed file of its size. {remedy}, if it really is so large."
        )


def _only_file(packed: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(packed)
    files = [name for name in archive.namelist() if name[-1] != "/" and "__MACOSX/" not in name]
    if len(files) != 1:
        raise ValueError(f"it holds {len(files)} files, not one")
    return archive.open(files[0])


PACKED: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_file,
}
