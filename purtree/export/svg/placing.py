"""Where each node goes.

Each depth has a column: a gutter in which ribbons fan out, then a level run with the condition
above it. Each subtree has a band of its own, so no two labels can meet.
"""

from itertools import accumulate
from typing import final

from attrs import frozen

from purtree.export.svg.canvas import LINE, text_width
from purtree.export.svg.captions import Caption

BAR, GUTTER, BADGE, MIX_WIDTH, PAD = 8, 46, 17, 64, 8
_ROOT_THICKNESS, _THINNEST, _GAP = 96, 1.2, 12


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
    root_weight = captions[0].stop.node.stats.weight
    by_index = {c.stop.index: c for c in captions}
    true_thickness = {
        i: _ROOT_THICKNESS * c.stop.node.stats.weight / root_weight for i, c in by_index.items()
    }
    thickness = {i: max(value, _THINNEST) for i, value in true_thickness.items()}
    children: dict[int, list[int]] = {i: [] for i in by_index}
    for index in list(by_index)[1:]:
        children[parent_of[index]].append(index)

    def extents(index: int) -> tuple[float, float]:
        """How far the node reaches above and below the middle of its ribbon."""
        caption, half_text = by_index[index], end_height(by_index[index]) / 2
        label = LINE * (len(caption.condition) + len(caption.note)) + 2
        return max(thickness[index] / 2 + label, half_text), max(
            thickness[index] / 2, half_text
        ) + _GAP

    # From the leaves up: each band's height, its node's middle in it, and its first child's start.
    height, middle, inset = dict[int, float](), dict[int, float](), dict[int, float]()
    for index in reversed(by_index):
        (above, below), inner = extents(index), children[index]
        stacked = sum(height[child] for child in inner)
        centre = (
            (middle[inner[0]] + stacked - height[inner[-1]] + middle[inner[-1]]) / 2 if inner else 0
        )
        inset[index] = max(above - centre, 0)
        middle[index] = centre + inset[index]
        height[index] = max(inset[index] + stacked, middle[index] + below)

    runs = [0.0] * (max(c.stop.depth for c in captions) + 1)
    for c in captions:
        widest = max(map(text_width, c.condition + c.note)) + BADGE * c.takes_missing + PAD
        runs[c.stop.depth] = max(runs[c.stop.depth], widest)
    starts = list(accumulate((run + BAR + GUTTER for run in runs), initial=left))
    band, source, placed = {0: top}, {0: 0.0}, []
    for index, caption in by_index.items():
        y, start = band[index] + middle[index] - thickness[index] / 2, starts[caption.stop.depth]
        placed.append(
            Place(
                caption,
                start,
                start + runs[caption.stop.depth],
                y,
                thickness[index],
                source[index],
                true_thickness[index],
            )
        )
        band |= zip(
            children[index],
            accumulate((height[c] for c in children[index]), initial=band[index] + inset[index]),
            strict=False,
        )
        source |= zip(
            children[index],
            accumulate((true_thickness[c] for c in children[index]), initial=y),
            strict=False,
        )
    right = max(
        p.x + BAR + PAD + max(map(text_width, p.caption.answer + p.caption.details), default=0)
        for p in placed
    )
    return placed, max(right, max(p.x for p in placed) + BAR + PAD + MIX_WIDTH), top + height[0]


def end_height(caption: Caption) -> float:
    """Of the words at a leaf, with the bar of its class mix."""
    return LINE * (len(caption.answer) + len(caption.details)) + 8 * bool(caption.answer)
