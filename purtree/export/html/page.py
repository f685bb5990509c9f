"""Putting the page together."""

import json
import re
from html import escape
from importlib.resources import files
from string import Template

from purtree.data.errors import DataError
from purtree.data.tables import Table, Values
from purtree.export.html.data import page_data
from purtree.export.svg.captions import inner_line
from purtree.export.svg.picture import to_svg
from purtree.inspection.scores import evaluate, size_of
from purtree.inspection.segmenting import Cell, Counts
from purtree.prediction.table import node_table
from purtree.support.layout import Figure, counted, with_separators
from purtree.support.results import ResultTable
from purtree.support.spreadsheets import csv_lines
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.values import verbatim

_MOST_NODES = 20_000
_SCRIPTS = ("routing.js", "picture.js", "controls.js")


def to_html(
    tree: Tree[Stats],
    X: Table | None = None,
    y: str | Values | None = None,
    *,
    weights: str | Values | None = None,
) -> str:
    """One page that works offline: the picture, the segments, the scores, and a form to try a row.

    The segments and the scores are counted on the given rows, or else on the training rows. The
    page holds those summaries and the levels of the columns that the tree tests, but no row.
    """
    if len(table := node_table(tree)) > _MOST_NODES:
        raise DataError(
            f"A page holds at most {_MOST_NODES:,} nodes, and this tree has {len(table):,}. "
            f"Prune it, as with prune.to_leaves."
        )
    counts = Counts.of(tree, X, y, weights)
    segments = counts.segments()
    data = page_data(tree, counts.nodes()) | {
        "csv": list(csv_lines(segments, zip(*segments.values(), strict=True)))
    }
    scores = "" if X is None or y is None else _scores(tree, X, y, weights)
    return Template(_asset("page.html")).substitute(
        target=_text(verbatim(tree.schema.target.name)),
        summary=_text(
            f"{counted(tree.n_leaves, 'leaf', 'leaves')}, grown on {inner_line(tree, 0)}"
        ),
        basis="the training rows" if X is None else "the rows given for checking",
        scores=scores or "<p>No rows were given for checking, so there are no held-out scores.</p>",
        segments=_table(segments),
        notes="".join(f"<p>{_text(note)}</p>" for note in segments.notes),
        svg=to_svg(tree, numbers=True),
        # No text of the user's can then close the element that holds it.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        style=_asset("page.css"),
        script="\n".join(map(_as_part, _SCRIPTS)),
    )


def _scores(tree: Tree[Stats], X: Table, y: str | Values, weights: str | Values | None) -> str:
    if tree.meaning.kind == "custom":
        return "<p>A tree does not hold its own target's loss, so there are no scores.</p>"
    scores = evaluate(tree, X, y, weights=weights)
    tiles = "".join(
        f"<div><dt>{_text(name)}</dt><dd>{figure}</dd></div>"
        for name, figure in scores.figures().items()
    )
    size = with_separators(size_of(scores))
    return f'<p>On {size} given for checking.</p><dl class="tiles">{tiles}</dl>'


def _table(segments: ResultTable[list[Cell]]) -> str:
    def cell(name: str, printed: str, value: Cell) -> str:
        if name == "node":
            printed = f'<button type="button" data-node="{value}">#{value}</button>'
            return f'<td data-value="{value}">{printed}</td>'
        if not isinstance(printed, Figure):
            return f"<td>{_text(printed)}</td>"
        return f'<td data-value="{value}">{with_separators(printed, 5)}</td>'

    head = "".join(
        f'<th scope="col"><button type="button">{_text(name)}</button></th>' for name in segments
    )
    rows = zip(segments.printed_rows(), zip(*segments.values(), strict=True), strict=True)
    body = "\n".join(f"<tr>{''.join(map(cell, segments, *row))}</tr>" for row in rows)
    return f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody>"


def _text(words: str) -> str:
    return escape(verbatim(words))


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _as_part(name: str) -> str:
    """A module's source, to stand in one script with the others."""
    return re.sub(r"(?m)^(import .*\n|export )", "", _asset(name))
