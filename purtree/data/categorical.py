"""A column that declares its levels, for tables that are plain mappings."""

from collections.abc import Iterable
from typing import Self, final

from purtree.tree.schema import Label


@final
class Categorical(tuple[Label | None, ...]):
    """A tuple of values that knows its `levels`, and whether they are `ordered`.

    >>> Categorical(["M", "S", None], levels=["S", "M", "L"], ordered=True).levels
    ('S', 'M', 'L')
    """

    levels: tuple[Label, ...]
    ordered: bool

    def __new__(
        cls, values: Iterable[Label | None], *, levels: Iterable[Label], ordered: bool = False
    ) -> Self:
        column = super().__new__(cls, values)
        column.levels, column.ordered = tuple(levels), ordered
        return column

    def __getnewargs_ex__(self) -> tuple[tuple[object, ...], dict[str, object]]:
        return (tuple(self),), {"levels": self.levels, "ordered": self.ordered}

    def __repr__(self) -> str:
        return f"Categorical({list(self)!r}, levels={list(self.levels)!r}, ordered={self.ordered})"
