"""Which nodes a picture shows, the words beside them, and where each goes."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np
from attrs import frozen

from purtree.export.svg.canvas import LINE, text_width, wrapped
from purtree.prediction.table import node_table
from purtree.support.layout import counted, rate, with_separators
from purtree.tree.schema import Column
from purtree.tree.splits import Presence, Threshold
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.answers import answer, certainty, decision, evidence, gist, headline, size
from purtree.wording.conditions import ROOM, PrintedNode, numbered, printed_nodes, verbatim
from purtree.wording.formulas import formula_limits, formula_parts

_ROOM, _FORMULA_ROOM = 210, 300
_MOST_ENDS, _MOST_FIRST_BRANCHES, _DEEPEST, _DEEPEST_HIGHLIGHT = 32, 200, 6, 30
BAR, GUTTER, BADGE, MIX_WIDTH, PAD = 8, 46, 17, 64, 8
_ROOT_THICKNESS, _THINNEST, _GAP = 96, 2.5, 12


@frozen
class Caption:
    """The words of one node that is shown.

    `answer` and `details` are for ends only, and `note` sums up the others.
    """

    printed: PrintedNode
    condition: list[str]
    note: list[str]
    takes_missing: bool
    answer: list[str]
    details: list[str]
    hidden_leaves: int
    tooltip: str


def fitting_depth(tree: Tree[Stats]) -> int:
    """The greatest depth at which the picture stays readable."""
    table = node_table(tree)
    at_depth = np.bincount(table.depth, minlength=_DEEPEST + 1)
    leaves_down_to = np.bincount(table.depth, table.is_leaf, _DEEPEST + 1).cumsum()
    depth = int(at_depth[1] <= _MOST_FIRST_BRANCHES)
    while 0 < depth < _DEEPEST and at_depth[depth + 1] + leaves_down_to[depth] <= _MOST_ENDS:
        depth += 1
    return depth


def captions(
    tree: Tree[Stats], max_depth: int, highlighted: set[int], numbers: bool
) -> list[Caption]:
    """In preorder. A highlighted path is followed below the fold."""
    table = node_table(tree)
    leaves, depth = table.subtree_sums(table.is_leaf), table.depth.tolist()

    lead_room = _FORMULA_ROOM if table.formulas else _ROOM

    def is_open(index: int) -> bool:
        return bool(depth[index] < max(max_depth, _DEEPEST_HIGHLIGHT * (index in highlighted)))

    def caption(printed: PrintedNode) -> Caption:
        index, stats, parent = printed.index, printed.node.stats, printed.parent
        is_end = bool(table.is_leaf[index]) or not is_open(index)
        hidden = int(leaves[index]) if is_end and not table.is_leaf[index] else 0
        lead, remarks = leaf_lines(tree, index)
        formula = table.final_formulas.get(index)
        if hidden:
            remarks.append(f"{with_separators(counted(hidden, 'leaf', 'leaves'))} folded")
        notes = [missing_note(printed), "" if is_end else inner_line(tree, index)]
        return Caption(
            printed,
            wrapped(numbered(tree, index, numbers) + heading(tree, printed), _ROOM, 8),
            [line for note in notes if note for line in wrapped(note, _ROOM, 2)],
            parent is not None
            and parent.split.feature in incomplete
            and parent.missing.to == printed.child
            and not isinstance(parent.split, Presence),
            [line for part in lead for line in wrapped(part, lead_room, 3)] if is_end else [],
            [line for remark in remarks for line in wrapped(remark, _ROOM, 2)] if is_end else [],
            hidden,
            "\n".join(
                [
                    exact_tests[index] or verbatim(tree.schema.target.name),
                    answer(tree, index, verbatim),
                    evidence(tree, stats, verbatim),
                    *(formula_limits(formula, verbatim) if formula else ()),
                ]
            ),
        )

    incomplete = {branch.split.feature for branch in table.branches if branch.missing.weight}
    exact_tests = {each.index: each.test for each in printed_nodes(tree, verbatim, is_open)}
    return list(map(caption, printed_nodes(tree, verbatim, is_open, ROOM)))


def leaf_lines(tree: Tree[Stats], index: int) -> tuple[list[str], list[str]]:
    """What a node predicts, and what bears it out. A formula has a line for each term."""
    table = node_table(tree)
    if formula := table.final_formulas.get(index):
        return formula_parts(formula, verbatim, tree.schema.target.name), [inner_line(tree, index)]
    if index in table.formulas:  # a folded branch, whose own formula no row gets
        return [gist(tree, index, verbatim)], [size(tree, table.nodes[index].stats)]
    lead, *remarks = headline(tree, index, verbatim)
    support = with_separators(certainty(tree, index, with_size=True))
    if tree.event is not None:
        said = f"{verbatim(tree.event)} {rate(table.answers[index, table.target.followed])}"
        remarks = [f"observed: {lead}"] if said != lead else []
        lead = ", ".join([said, *decision(tree, index, verbatim)])
    return [lead if tree.classes else with_separators(lead, 5)], [support, *remarks]


def inner_line(tree: Tree[Stats], index: int) -> str:
    rows, words = size(tree, node_table(tree).nodes[index].stats), gist(tree, index, verbatim)
    return f"{with_separators(rows)} · {words if tree.classes else with_separators(words, 5)}"


def heading(tree: Tree[Stats], printed: PrintedNode) -> str:
    """The condition that leads to a node."""
    if printed.parent is None:
        return "All"
    split = printed.parent.split
    name = "".join(wrapped(printed.feature, _ROOM, 3))  # so that it cannot crowd out the test
    if isinstance(split, Threshold):
        return f"{name} {_bound(split.value, tree.schema[split.feature], above=printed.child == 1)}"
    words = printed.condition
    return f"{name} {'≠' + words[2:] if words.startswith('!=') else words}"


def _bound(threshold: float, column: Column, *, above: bool) -> str:
    """A long threshold keeps its first six digits, and "…" stands for the rest."""
    value = verbatim(column.decode(threshold))
    if not column.is_temporal:
        digits, mark, power = value.partition("e")
        whole, _, decimals = digits.partition(".")
        n_zeros = len(decimals) - len(decimals.lstrip("0"))
        n_kept = 6 + n_zeros if abs(float(digits)) < 1 else max(6 - len(whole.lstrip("-")), 1)
        if len(decimals) > n_kept + 1:
            value = f"{whole}.{decimals[:n_kept]}…{mark}{power}"
        value = with_separators(value, 5)  # a year has none
    return f"{'>' if above else '≤'} {value}"


def missing_note(printed: PrintedNode) -> str:
    route = printed.parent and printed.parent.missing
    if route and route.weight and route.surrogates and route.to == printed.child:
        return f"if missing, ask {verbatim(route.surrogates[0].split.feature)} first"
    return printed.missing_note.strip("()")


@frozen
class PlacedNode:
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
) -> tuple[list[PlacedNode], float, float]:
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
        place = PlacedNode(caption, start, start + run, y, drawn[index], source[index], true[index])
        placed.append(place)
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


def _right_edge(place: PlacedNode) -> float:
    words = place.caption.answer + place.caption.details
    return place.x + BAR + PAD + max([MIX_WIDTH, *map(text_width, words)])


def end_height(caption: Caption) -> float:
    """Of the words at a leaf, with the bar of its class mix."""
    return LINE * (len(caption.answer) + len(caption.details)) + 8 * bool(caption.answer)
