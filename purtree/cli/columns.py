"""A file as named columns, each of which is read only when it is needed."""

import sys
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve, field, frozen

from purtree.data.errors import DataError
from purtree.support.arrays import Floats, Ints
from purtree.support.checks import suggestion
from purtree.support.layout import exact

TITLE = "If there are lines above the header, pass --skip-rows N"
NO_HEADER = "If the file has no header, pass --names"
SINGLE_QUOTES = "Single quotes do not enclose a cell: replace them with double quotes"
MIDNIGHT = " 00:00:00"  # a date may be written with it or without
UNCOMPUTED = "=(formula)"  # stands in a workbook's cell for a formula without a result


class Stored(str):
    """A cell whose type its file states. It is read as its `value`, and shown as this text.

    Any other cell is a plain `str`, which is still to be parsed. `str(cell)` makes it one.
    """

    __slots__ = ("value",)
    value: Any

    @staticmethod
    def of(value: object) -> str:
        """A missing value is an empty cell of plain text."""
        if value is None or value != value:
            return ""
        if isinstance(value, bytes) and b"\0" not in value:
            with suppress(UnicodeDecodeError):
                value = value.decode()
        cell = Stored(exact(value) if isinstance(value, float) else value)
        if isinstance(value, Decimal):  # a long integer stays one, to be refused and not rounded
            value = int(value) if abs(value) > 2**53 else float(value)
        cell.value = value
        return cell


class DeclaredLevels(NamedTuple):
    """Levels that are not listed are sorted."""

    levels: Collection[str] = ()
    ordered: bool = False


@frozen(eq=False)
class FileColumn:
    """Each row's position among the distinct `cells`, and the row's line in the file."""

    name: str
    cells: list[str]
    codes: Ints
    lines: Ints
    declared: DeclaredLevels | None = None

    @property
    def holds_text(self) -> bool:
        """Whether the file states that it is text."""
        return any(type(cell) is Stored and type(cell.value) is str for cell in self.cells)

    def take(self, rows: Ints | slice) -> "FileColumn":
        """These rows, and only the cells that they hold."""
        is_used = np.bincount(self.codes[rows], minlength=len(self.cells)) > 0
        cells = [self.cells[code] for code in is_used.nonzero()[0].tolist()]
        codes = (is_used.cumsum() - 1)[self.codes[rows]]
        return evolve(self, cells=cells, codes=codes, lines=self.lines[rows])

    def as_text(self) -> "FileColumn":
        """As a CSV file would hold it, so that its type is still to be read."""
        return evolve(self, cells=[str(cell).strip() for cell in self.cells])

    def fault(self, cell: str, problem: str) -> DataError:
        line = self.lines[np.argmax(self.codes == self.cells.index(cell))]
        return DataError(f"Column {self.name!r} holds {cell!r:.60} in line {line}, {problem}.")


@frozen(eq=False)
class Sheet:
    """`arrays` gives columns of numbers or times whole, which is quicker than cell by cell."""

    columns: Mapping[str, Callable[[], FileColumn]]
    weights: Floats  # of each row: 1, unless the file states them
    arrays: Mapping[str, Callable[[], Any]] = field(factory=dict)
    index: Collection[str] = ()  # the columns that only label the rows
    four_byte: Collection[str] = ()  # the columns of 4-byte floats

    @staticmethod
    def of(columns: list[FileColumn]) -> "Sheet":
        by_name = {column.name: column for column in columns}
        readers = {name: partial(by_name.__getitem__, name) for name in by_name}
        return Sheet(readers, np.ones(len(columns[0].lines)))

    def read(self, name: str, rows: Ints | slice = slice(None)) -> FileColumn:
        column = self.columns[name]().take(rows)
        if UNCOMPUTED in column.cells:
            remedy = "Open the workbook in a spreadsheet program, recalculate it, and save it"
            raise column.fault(UNCOMPUTED, f"but not the formula's result. {remedy}")
        return column

    def find(self, name: str, hint: str = "") -> str:
        """The column of this name, or the only one that differs from it in case and spacing."""
        if name in self.columns:
            return name
        matches = [column for column in self.columns if loosely(column) == loosely(name)]
        if len(matches) == 1:
            return matches[0]
        advice = suggestion(name, self.columns)
        if f"'{name}'" in self.columns:
            advice = f"{SINGLE_QUOTES}."
        elif not advice.endswith("?"):
            advice += f" {TITLE}; for another separator, --sep, as in --sep ' '. {NO_HEADER}."
        raise DataError(f"The file has no column {name!r}{hint}. {advice}")

    def listed(self, names: list[str], option: str) -> list[str]:
        """The columns that an option lists, with spaces or commas between them."""
        split = ([name] if name in self.columns else name.split(",") for name in names)
        return [self.find(part, f" for {option}") for parts in split for part in parts]


def loosely(text: str) -> str:
    """Without what differs only in case, spacing, the encoding of a letter, or midnight."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(MIDNIGHT)


@contextmanager
def read_as(
    what: str, kind: str, remedy: str = "Save it again, or correct its name"
) -> Iterator[None]:
    """Each library has its own errors for a damaged file."""
    try:
        yield
    except (ImportError, DataError):
        raise
    except Exception as error:
        cause = str(error).rstrip(".")
        raise DataError(f"{what} cannot be read as {kind} ({cause}). {remedy}.") from None


def remark(text: str) -> None:
    print(text, file=sys.stderr)
