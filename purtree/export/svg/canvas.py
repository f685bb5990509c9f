"""What a picture is drawn with: SVG elements, text sizes, and colours that stand for answers."""

import colorsys
import math
from collections.abc import Callable
from html import escape
from typing import NamedTuple, TypeAlias

import numpy as np

from purtree.prediction.table import NodeTable, node_table
from purtree.support.arrays import Floats, sum_by
from purtree.support.layout import counted, rate, with_separators
from purtree.support.layout import width as columns
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.answers import answer_text
from purtree.wording.conditions import verbatim

FONT_SIZE, LINE = 12, 15
INK, FAINT, RULE, GREY = "#1b1f24", "#59636e", "#d0d7de", "#8c959f"

# Okabe and Ito's palette for colour-blind readers, then its darker and lighter shades.
_OKABE_ITO = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"]
_VIRIDIS = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"]
_MOST_CLASSES_IN_KEY, _DISTINCT_HUES = 21, 7
# Colours, each with its share of a length.
Stripes: TypeAlias = list[tuple[str, float]]


def class_colour(code: int) -> str:
    shade, hue = divmod(code, len(_OKABE_ITO))
    if shade < 3:
        return _mixed(
            _OKABE_ITO[hue], ["#000000", "#000000", "#ffffff"][shade], [0, 0.5, 0.6][shade]
        )
    channels = colorsys.hls_to_rgb(
        code * 0.381966 % 1, 0.3 + 0.15 * (code % 3), 0.7
    )  # by golden angles
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def rate_colour(position: float) -> str:
    """From −1, the lowest rate, through 0, the usual one, to 1."""
    return _mixed("#b9bec6", "#c81e0a" if position > 0 else "#0060b0", min(abs(position), 1))


def ramp_colour(position: float) -> str:
    """From 0 to 1."""
    scaled = min(max(position, 0), 1) * (len(_VIRIDIS) - 1)
    step = min(int(scaled), len(_VIRIDIS) - 2)
    return _mixed(_VIRIDIS[step], _VIRIDIS[step + 1], scaled - step)


def text_width(text: str) -> float:
    """A little more than Arial's bold takes, since the viewer's font cannot be measured here."""

    def em(char: str) -> float:
        if columns(char) == 2 or char in "MWmw@%…":
            return 1.0
        is_wide = char.isupper() or not char.isascii()
        return 0.33 if char in " .,:'!|iljI" else 0.78 if is_wide else 0.6

    return FONT_SIZE * sum(map(em, text))


def wrapped(text: str, room: float, most_lines: int = 4) -> list[str]:
    """Lines within the room, broken at a space where there is one; the last may end in "…"."""
    lines, rest = list[str](), text[:600].replace("\n", " ")
    while text_width(rest) > room:
        lengths = range(1, len(rest) + 1)
        fits = next(n for n in lengths if text_width(rest[: n + 1]) > room - FONT_SIZE)
        after_break = max(rest.rfind(mark, 1, fits + 1) for mark in " _") + 1
        if len(lines) == most_lines - 1:
            return [*lines, rest[: after_break or fits] + "…"]
        lines.append(rest[: after_break or fits])
        rest = rest[after_break or fits :]
    return [*lines, rest]


def element(name: str, content: str = "", /, **attributes: object) -> str:
    listed = "".join(
        f' {key.replace("_", "-")}="{number(value) if isinstance(value, float) else value}"'
        for key, value in attributes.items()
    )
    return f"<{name}{listed}>{content}</{name}>" if content else f"<{name}{listed}/>"


def number(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")


def text(x: float, baseline: float, words: str, fill: str = INK, **attributes: object) -> str:
    return element("text", escaped(words), x=x, y=baseline, fill=fill, **attributes)


def rect(x: float, y: float, width: float, height: float, fill: str, **attributes: object) -> str:
    return element("rect", x=x, y=y, width=width, height=height, fill=fill, **attributes)


def escaped(words: str) -> str:
    return escape(words, quote=False).replace("\r", "&#13;")


def _mixed(first: str, second: str, share: float) -> str:
    channels = zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in channels).hex()


class Colouring(NamedTuple):
    """The stripes of each node's `ribbon` and of the `bar` under a leaf, and the legend's `key`."""

    ribbon: Callable[[int], Stripes]
    bar: Callable[[int], Stripes]
    key: list[tuple[str, str]]

    @staticmethod
    def of(tree: Tree[Stats], ends: list[int], values: Floats | None = None) -> "Colouring":
        """For a picture whose branches end at these nodes.

        `values` gives each node a rate or a number to show, in place of its answer.
        """
        table = node_table(tree)
        if tree.classes and tree.event is None:
            return _by_class(table, ends)
        usual = table.overall[table.target.followed] if values is None else values[0]
        values = table.answers[:, table.target.followed] if values is None else values
        if tree.classes:
            return _by_rate(values, float(usual), ends, verbatim(tree.event))
        return _by_number(tree, values, ends)


def _by_rate(rates: Floats, usual: float, ends: list[int], event: str) -> Colouring:
    low, high = float(min(rates[ends].min(), usual)), float(max(rates[ends].max(), usual))

    def ribbon(index: int) -> Stripes:
        excess = float(rates[index]) - usual
        # A rare event's highest rate is far above the rest, which the root keeps from fading.
        span = (high - usual if excess > 0 else usual - low) or 1
        position = math.sqrt(excess / span) if excess > 0 else excess / span
        return [(rate_colour(position), 1.0)]

    def bar(index: int) -> Stripes:
        length = float(rates[index]) / (high or 1)
        return [(ribbon(index)[0][0], length), ("#eceef1", 1 - length)]

    key = [(rate_colour(-1), f"{event} {rate(low)}")] if low < usual else []
    key.append((rate_colour(0), f"{event} {rate(usual)} overall"))
    highest = [(rate_colour(1), f"{event} {rate(high)}")] if high > usual else []
    return Colouring(ribbon, bar, key + highest)


def _by_class(table: NodeTable, ends: list[int]) -> Colouring:
    """Of many classes, those that the leaves predict get the first colours, and the rarest none."""
    classes = table.schema.target.levels
    codes = list(range(len(classes)))
    if len(classes) > _DISTINCT_HUES:
        answered = table.predictions[ends].astype(np.intp)
        predicted = sum_by(answered, table.weight[ends], len(classes))
        n_in_key = max(np.count_nonzero(predicted), _MOST_CLASSES_IN_KEY)
        codes = np.lexsort((-table.figures[0], -predicted)).tolist()[:n_in_key]
    colour_of = {code: class_colour(place) for place, code in enumerate(codes)}
    key = [(colour_of[code], verbatim(classes[code])) for code in sorted(codes)]
    if n_others := len(classes) - len(codes):
        key.append((GREY, counted(n_others, "other class", "other classes")))

    def stripes(index: int) -> Stripes:
        shares = table.answers[index]
        rest = GREY, float(np.delete(shares, codes).sum())
        listed = [*zip(colour_of.values(), shares[codes].tolist(), strict=True), rest]
        return [stripe for stripe in listed if stripe[1]]

    return Colouring(stripes, stripes, key)


def _by_number(tree: Tree[Stats], numbers: Floats, ends: list[int]) -> Colouring:
    low, spread = float(numbers[ends].min()), float(np.ptp(numbers[ends]))

    def words(step: float) -> str:
        return with_separators(answer_text(tree, np.array([low + step * spread]), digits=3), 5)

    def ribbon(index: int) -> Stripes:
        return [(ramp_colour((numbers[index] - low) / (spread or 1)), 1.0)]

    steps = [0, 0.25, 0.5, 0.75, 1] if spread else [0]
    return Colouring(ribbon, lambda index: [], [(ramp_colour(s), words(s)) for s in steps])
