"""Tables and lists as HTML. They need no script, so they show on paper and in a mail's preview."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from operator import attrgetter

from toolz import groupby

from purtree.export.html.columns import PageColumn
from purtree.export.html.words import asset
from purtree.support.layout import width

_LONGEST_WORD = 14  # after which a heading may break
_CHARACTER, _PADDING, _MARGINS, _WIDEST_PAGE = 8.5, 14, 40, 1400  # in pixels, on a screen
_PRINT_SCALE = 0.7


def tag(name: str, markup: str, **attributes: object) -> str:
    """`class_` stands for `class`, and `data_line` for `data-line`."""
    names = (key.strip("_").replace("_", "-") for key in attributes)
    listed = map(' {}="{}"'.format, names, map(escape, map(str, attributes.values())))
    return f"<{name}{''.join(listed)}>{markup}</{name}>"


def elements(name: str, *texts: str) -> str:
    """An element for each text that is not empty."""
    return "".join(tag(name, escape(text)) for text in texts if text)


def section(name: str, title: str, markup: str) -> str:
    return tag("section", elements("h2", title) + markup, id=name)


def table(name: str, columns: Sequence[PageColumn], classes: Mapping[int, str]) -> str:
    """`classes` maps the lines to show, in order, to their CSS classes."""

    def cell(column: PageColumn, line: int) -> str:
        number, markup = column.number(line), escape(column.texts[line])
        if column.key == "node":
            markup = tag("a", f"#{number:.0f}", href="#tree", data_node=f"{number:.0f}")
        if column.key == "rule":  # so that a line breaks between conditions
            markup = " ".join(tag("span", part) for part in re.split(" (?=AND )", markup))
        value = "" if math.isnan(number) else number
        return tag("td", markup, class_=column.key, data_label=column.heading, data_value=value)

    def heading(column: PageColumn) -> str:
        breakable = re.sub(
            rf"(?<=\w_)|(?<=[^\W_]{{{_LONGEST_WORD}}})", "<wbr>", escape(column.heading)
        )
        return tag("th", breakable, scope="col", class_=column.key)

    body = "\n".join(
        tag("tr", "".join(cell(column, line) for column in columns), class_=css, data_line=line)
        for line, css in classes.items()
    )
    parts = tag("thead", tag("tr", "".join(map(heading, columns)))) + tag("tbody", body)
    return tag("table", parts, id=name) + tag("style", _blocks_if_narrow(name, columns))


def _blocks_if_narrow(name: str, columns: Sequence[PageColumn]) -> str:
    """The style that makes a block of each line, wherever the columns would not fit."""

    def characters(column: PageColumn) -> int:
        word = min(max(map(width, column.heading.split())), _LONGEST_WORD)
        cell = max(map(width, column.texts))
        # A rule wraps, and wants more room the longer it is.
        return min(18 + cell // 8, 50) if column.key in ("rule", "mix") else max(word, cell)

    pixels = sum(_PADDING + _CHARACTER * characters(column) for column in columns)
    screen, paper = round(pixels + _MARGINS), round(_PRINT_SCALE * pixels)
    media = f"screen and (max-width: {screen}px), print and (max-width: {paper}px)"
    rules = asset("blocks.css").replace(".blocks", f"#{name}")
    return f"@media {'all' if pixels > _WIDEST_PAGE else media} {{{rules}}}"


def glossary(columns: Iterable[PageColumn]) -> str:
    """Columns that mean the same, such as those of each class, share an entry."""
    groups = groupby(attrgetter("meaning"), columns).items()
    entries = ((", ".join(c.heading for c in group), meaning) for meaning, group in groups)
    return definitions(entries, "glossary")


def definitions(entries: Iterable[Sequence[str]], css: str) -> str:
    listed = (tag("div", elements("dt", term) + elements("dd", *rest)) for term, *rest in entries)
    return tag("dl", "".join(listed), class_=css)
