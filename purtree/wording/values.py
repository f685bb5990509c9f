"""Names and values as text."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import TypeAlias

from purtree.support.layout import exact
from purtree.tree.schema import Label

_MISLEADING = re.compile(r"[,{}]|(^| or )missing$")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# How a name or a value is to be written.
Show: TypeAlias = Callable[[Label | None], str]


def verbatim(value: Label | None) -> str:
    """A name or a value as it is, but for characters that no XML file can hold."""
    if isinstance(value, str):
        return _NOT_XML.sub(lambda found: repr(found[0])[1:-1], value) or "''"
    if isinstance(value, datetime):
        return value.isoformat(sep=" ")
    return exact(value) if isinstance(value, float) else str(value)


def shown(value: Label | None) -> str:
    """A name or a value on one line, in quotes where bare text would be unclear.

    >>> print(shown("men's"), shown("a, b"), shown(""), shown("a\\nb"))
    men's 'a, b' '' 'a\\nb'
    """
    if not isinstance(value, str):
        return verbatim(value)
    if not value.isprintable():
        return repr(value)
    is_plain = value and value == value.strip() and not _MISLEADING.search(value)
    return value if is_plain else f"'{value}'"
