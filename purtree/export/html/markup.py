"""Tables and lists as HTML. They need no script, so they show on paper and in a mail's preview."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from purtree.export.html.columns import Column
from purtree.export.html.words import asset
from purtree.support.layout import width

_LONGEST_WORD, _WIDEST_PAGE = 14, 1400  # in characters, and in pixels


def tag(name: str, markup: str, **attributes: object) -> str:
    """`class_` stands for `class`, and `data_row` for `data-row`."""
    names = (key.strip("_").replace("_", "-") for key in attributes)
    listed = map(' {}="{}"'.format, names, map(escape, map(str, attributes.values())))
    return f"<{name}{''.join(listed)}>{markup}</{name}>"


def each(name: str, *texts: str) -> str:
    """An element for each text that is not empty."""
    return "".join(tag(name, escape(text)) for text in texts if text)


def table(name: str, columns: Sequence[Column], styles: Mapping[int, str]) -> str:
    """The rows that `styles` lists. Each cell names its heading, to show when rows are blocks."""

    def cell(column: Column, row: int) -> str:
        number, markup = column.number(row), escape(column.texts[row])
        if column.key == "node":
            markup = tag("a", f"#{number:.0f}", href="#tree", data_node=f"{number:.0f}")
        if column.key == "rule":  # so that a line breaks between conditions
            markup = " ".join(tag("span", part) for part in re.split(" (?=AND )", markup))
        value = "" if math.isnan(number) else number
        return tag("td", markup, class_=column.key, data_label=column.heading, data_value=value)

    def heading(column: Column) -> str:
        breakable = re.sub(
            rf"(?<=\w_)|(?<=[^\W_]{{{_LONGEST_WORD}}})", "<wbr>", escape(column.heading)
        )
        return tag("th", breakable, scope="col", class_=column.key)

    body = "\n".join(
        tag("tr", "".join(cell(column, row) for column in columns), class_=style, data_row=row)
        for row, style in styles.items()
    )
    parts = tag("thead", tag("tr", "".join(map(heading, columns)))) + tag("tbody", body)
    return tag("table", parts, id=name) + tag("style", _blocks_if_narrow(name, columns))


def _blocks_if_narrow(name: str, columns: Sequence[Column]) -> str:
    """The style that makes a block of each row, wherever the columns would not fit."""

    def characters(column: Column) -> int:
        word = min(max(map(width, column.heading.split())), _LONGEST_WORD)
        cell = max(map(width, column.texts))
        return min(18 + cell // 8, 50) if column.key in ("rule", "mix") else max(word, cell)

    pixels = sum(14 + 8.5 * characters(column) for column in columns)
    media = f"screen and (max-width: {pixels + 40}px), print and (max-width: {0.7 * pixels:.0f}px)"
    rules = asset("blocks.css").replace(".blocks", f"#{name}")
    return f"@media {'all' if pixels > _WIDEST_PAGE else media} {{{rules}}}"


def glossary(columns: Iterable[Column]) -> str:
    """Columns that mean the same, such as those of each class, share an entry."""
    headings: dict[str, list[str]] = {}
    for column in columns:
        headings.setdefault(column.meaning, []).append(column.heading)
    return definitions([(", ".join(own), meaning) for meaning, own in headings.items()], "glossary")


def definitions(entries: Iterable[Sequence[str]], style: str) -> str:
    listed = (tag("div", each("dt", term) + each("dd", *rest)) for term, *rest in entries)
    return tag("dl", "".join(listed), class_=style)
