"""A Parquet file, or a folder of them, read by pyarrow one column at a time."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from purtree.cli.columns import DeclaredLevels, FileColumn, Sheet, Stored, read_as, remark
from purtree.data.errors import DataError
from purtree.data.tables import stored_index
from purtree.support.arrays import Ints
from purtree.support.checks import require

T = TypeVar("T")
_ARRAYS = pa.types.is_integer, pa.types.is_floating, pa.types.is_timestamp, pa.types.is_date


class _Part(NamedTuple):
    """A file, and the columns that it does not hold as such."""

    file: Any
    implied: dict[str, Any]

    @staticmethod
    def of(content: Any, folders: tuple[str, ...] = ()) -> "_Part":
        # In nanoseconds, Spark's times would overflow after the year 2262.
        options = {"coerce_int96_timestamp_unit": "us", "page_checksum_verification": True}
        file, implied = pq.ParquetFile(pa.BufferReader(content), **options), {}
        for name, n_uses in Counter(file.schema_arrow.names).items():
            if n_uses > 1:
                raise DataError(f"The file repeats the column name {name!r}. Rename one.")
        for name, value in (folder.split("=", 1) for folder in folders if "=" in folder):
            text = "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            implied[unquote(name)] = pa.repeat(text, file.metadata.num_rows)
        for index in (file.schema_arrow.pandas_metadata or {}).get("index_columns", ()):
            if isinstance(index, dict) and index["name"]:  # it counts up, so only its ends are held
                values = range(index["start"], index["stop"], index["step"])
                if len(values) == file.metadata.num_rows:
                    implied[index["name"]] = pa.array(values, pa.int64())
        return _Part(file, implied)

    def column(self, name: str) -> Any:
        """As a table, which has no column if this part lacks it."""
        table = self.file.read([name])
        if name in self.implied and name not in table.column_names:
            return table.append_column(name, self.implied[name])
        return table.select([name] if name in table.column_names else [])


def read_parquet(path: Path, unpacked: bytes | None) -> Sheet:
    parts = _parts(path) if unpacked is None else [_Part.of(unpacked)]
    schema = pa.unify_schemas([p.file.schema_arrow for p in parts], promote_options="permissive")
    lines = np.arange(sum(part.file.metadata.num_rows for part in parts)) + 1
    pandas = schema.pandas_metadata or {"columns": (), "index_columns": ()}
    of_levels = (each for each in pandas["columns"] if each["pandas_type"] == "categorical")
    is_ordered = {each["name"]: each["metadata"]["ordered"] for each in of_levels}
    periods = [each["name"] for each in pandas["columns"] if "period[" in str(each["numpy_type"])]
    implied = [name for name in parts[0].implied if name not in schema.names]

    def read(convert: Callable[[Any], T], name: str) -> T:
        if name in periods:
            remedy = "For dates, save it after .dt.to_timestamp()"
            remark(f"Warning: {name!r} holds periods, read as their count since 1970. {remedy}.")
        with read_as(f"Column {name!r}", "Parquet", "Correct it, or leave it out with --ignore"):
            table = pa.concat_tables((p.column(name) for p in parts), promote_options="permissive")
            require(len(table[name]) == len(lines), "rows are lost")
            return convert(_joined(table[name]))

    def column(name: str) -> FileColumn:
        found = read(partial(_column, name, lines, is_ordered.get(name)), name)
        return found.as_text() if name in implied else found  # a folder's name has no type

    whole = {f.name for f in schema if any(is_of_type(f.type) for is_of_type in _ARRAYS)}
    ranges = {index["name"] for index in pandas["index_columns"] if isinstance(index, dict)}
    return Sheet(
        columns={name: partial(column, name) for name in [*schema.names, *implied] if name},
        weights=np.ones(len(lines)),
        arrays={name: partial(read, _as_decimals, name) for name in whole - is_ordered.keys()},
        index=stored_index(schema.names, schema.empty_table()) | ranges.intersection(implied),
        four_byte={f.name for f in schema if f.type == pa.float32()},
    )


def _parts(path: Path) -> list[_Part]:
    """With part.2 before part.10, and without files such as _SUCCESS."""
    if (path / "_delta_log").exists():
        raise DataError(f"{path} is a Delta table, which keeps deleted rows. Save it as Parquet.")
    files = [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]
    parts = []
    for file in sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file))):
        if not any(name[0] in "._" for name in file.relative_to(path).parts):
            with read_as(str(file), "Parquet"), pa.memory_map(str(file)) as mapped:
                parts.append(_Part.of(mapped.read_buffer(), file.relative_to(path).parts[:-1]))
    if not parts:
        raise DataError(f"The folder {path} is empty. Give a file, or a folder of Parquet files.")
    return parts


def _joined(column: Any) -> Any:
    """One array. The longest dictionary goes first, so that it sets the order of the levels."""
    if pa.types.is_dictionary(column.type) and column.num_chunks:
        longest = max(column.chunks, key=lambda chunk: len(chunk.dictionary))
        return pa.concat_arrays([longest[:0], *column.chunks])
    return column.combine_chunks()


def _column(name: str, lines: Ints, is_ordered: bool | None, array: Any) -> FileColumn:
    """`is_ordered` is None, unless pandas has noted that the column held categories."""
    try:
        encoded = array.dictionary_encode()
    except pa.ArrowNotImplementedError:  # as for lists
        encoded = pa.DictionaryArray.from_arrays(np.arange(len(array)), array)
    cells = [*map(Stored.of, _as_decimals(encoded.dictionary).to_pylist()), ""]
    codes = encoded.indices.cast(pa.int64()).fill_null(len(cells) - 1).to_numpy()
    # Only text keeps its dictionary in Parquet, so other categories are sorted.
    declared = None if is_ordered is None else DeclaredLevels((), is_ordered)
    if pa.types.is_dictionary(array.type):
        # A dictionary that lists its levels as they first occur declares no order by that.
        firsts = np.unique(codes[codes < len(cells) - 1], return_index=True)[1]
        is_meant = declared or array.type.ordered or (np.diff(firsts) < 0).any()
        declared = DeclaredLevels(cells if is_meant else (), array.type.ordered)
    return FileColumn(name, cells, codes, lines, declared)


def _as_decimals(array: Any) -> Any:
    """A 4-byte float as the decimal that it shows: 0.1, and not 0.10000000149."""
    return array.cast(pa.string()).cast(pa.float64()) if array.type == pa.float32() else array
