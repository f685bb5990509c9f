"""Where each node goes.

Each depth has a column: a gutter in which ribbons fan out, then a level run with the condition
above it. Each subtree has a band of its own, so no two labels can meet.
"""

from itertools import accumulate
from typing import NamedTuple, final

from attrs import frozen

from purtree.export.svg.canvas import LINE, text_width
from purtree.export.svg.captions import Caption

BAR, GUTTER, BADGE, MIX_WIDTH, PAD = 8, 46, 17, 64, 8
_ROOT_THICKNESS, _THINNEST, _GAP = 96, 2.5, 12


@final
@frozen
class Place:
    """A ribbon leaves its parent at `source`, and runs level from `start` to its bar at `x`."""

    caption: Caption
    start: float
    x: float
    top: float
    thickness: float
    source: float
    source_thickness: float


def places(
    captions: list[Caption], parent_of: list[int], left: float, top: float
) -> tuple[list[Place], float, float]:
    """The places in preorder, and the right and bottom edges of them all."""
    shown = {caption.printed.index: caption for caption in captions}
    scale = _ROOT_THICKNESS / captions[0].printed.node.stats.weight
    true = {index: scale * caption.printed.node.stats.weight for index, caption in shown.items()}
    drawn = {index: max(thickness, _THINNEST) for index, thickness in true.items()}
    children: dict[int, list[int]] = {index: [] for index in shown}
    for index in list(shown)[1:]:
        children[parent_of[index]].append(index)
    bands: dict[int, _Band] = {}
    for index in reversed(shown):
        bands[index] = _band(shown[index], drawn[index], [bands[c] for c in children[index]])

    runs = _run_lengths(captions)
    starts = list(accumulate((run + BAR + GUTTER for run in runs), initial=left))
    band_top, source, placed = {0: top}, {0: 0.0}, []
    for index, caption in shown.items():
        y = band_top[index] + bands[index].middle - drawn[index] / 2
        start, run = starts[caption.printed.depth], runs[caption.printed.depth]
        placed.append(
            Place(caption, start, start + run, y, drawn[index], source[index], true[index])
        )
        next_top, next_source = band_top[index] + bands[index].inset, y
        for child in children[index]:
            band_top[child], source[child] = next_top, next_source
            next_top += bands[child].height
            next_source += true[child]
    return placed, max(map(_right_edge, placed)), top + bands[0].height


class _Band(NamedTuple):
    """A subtree's height, and how far down it its own node and its first child's band lie."""

    height: float
    middle: float
    inset: float


def _band(caption: Caption, thickness: float, inner: list[_Band]) -> _Band:
    half_text = end_height(caption) / 2
    label = LINE * (len(caption.condition) + len(caption.note)) + 2
    above = max(thickness / 2 + label, half_text)
    below = max(thickness / 2, half_text) + _GAP
    stacked = sum(band.height for band in inner)
    centre = (inner[0].middle + stacked - inner[-1].height + inner[-1].middle) / 2 if inner else 0
    inset = max(above - centre, 0)
    return _Band(max(inset + stacked, centre + inset + below), centre + inset, inset)


def _run_lengths(captions: list[Caption]) -> list[float]:
    """At each depth, the room for the widest condition."""
    runs = [0.0] * (max(c.printed.depth for c in captions) + 1)
    for c in captions:
        widest = max(map(text_width, c.condition + c.note)) + BADGE * c.takes_missing + PAD
        runs[c.printed.depth] = max(runs[c.printed.depth], widest)
    return runs


def _right_edge(place: Place) -> float:
    words = place.caption.answer + place.caption.details
    return place.x + BAR + PAD + max([MIX_WIDTH, *map(text_width, words)])


def end_height(caption: Caption) -> float:
    """Of the words at a leaf, with the bar of its class mix."""
    return LINE * (len(caption.answer) + len(caption.details)) + 8 * bool(caption.answer)
