"""What a picture's colours stand for: the event's rate, the classes, or a number."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from purtree.export.svg import canvas
from purtree.prediction.table import NodeTable, node_table
from purtree.support.arrays import sum_by
from purtree.support.layout import counted, rate, with_separators
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.answers import answer_text
from purtree.wording.values import verbatim

_MOST_CLASSES_IN_KEY, _DISTINCT_HUES = 21, 7
# Colours, each with its share of a length.
Stripes: TypeAlias = list[tuple[str, float]]


class Colouring(NamedTuple):
    """The stripes of each node's `ribbon` and of the `bar` under a leaf, and the legend's `key`."""

    ribbon: Callable[[int], Stripes]
    bar: Callable[[int], Stripes]
    key: list[tuple[str, str]]

    @staticmethod
    def of(tree: Tree[Stats], ends: list[int]) -> "Colouring":
        """For a picture whose branches end at these nodes."""
        if not tree.classes:
            return _by_number(tree, ends)
        return (_by_class if tree.event is None else _by_rate)(node_table(tree), ends)


def _by_rate(table: NodeTable, ends: list[int]) -> Colouring:
    rates, event = table.answers[:, table.target.followed], verbatim(table.target.event)
    usual = float(rates[0])
    low, high = float(min(rates[ends].min(), usual)), float(max(rates[ends].max(), usual))

    def ribbon(index: int) -> Stripes:
        excess = float(rates[index]) - usual
        # A rare event's highest rate is far above the rest, which the root keeps from fading.
        position = (
            math.sqrt(excess / ((high - usual) or 1))
            if excess > 0
            else excess / ((usual - low) or 1)
        )
        return [(canvas.rate_colour(position), 1.0)]

    def bar(index: int) -> Stripes:
        length = float(rates[index]) / (high or 1)
        return [(ribbon(index)[0][0], length), ("#eceef1", 1 - length)]

    key = [(canvas.rate_colour(-1), f"{event} {rate(low)}")] * (low < usual)
    key.append((canvas.rate_colour(0), f"{event} {rate(usual)} overall"))
    return Colouring(
        ribbon, bar, key + [(canvas.rate_colour(1), f"{event} {rate(high)}")] * (high > usual)
    )


def _by_class(table: NodeTable, ends: list[int]) -> Colouring:
    """Of many classes, those that the leaves predict get the first colours, and the rarest none."""
    classes = table.schema.target.levels
    codes = list(range(len(classes)))
    if len(classes) > _DISTINCT_HUES:
        predicted = sum_by(
            table.predictions[ends].astype(np.intp), table.weight[ends], len(classes)
        )
        codes = np.lexsort((-table.figures[0], -predicted)).tolist()[
            : max(np.count_nonzero(predicted), _MOST_CLASSES_IN_KEY)
        ]
    colour_of = {code: canvas.class_colour(place) for place, code in enumerate(codes)}
    key = [(colour_of[code], verbatim(classes[code])) for code in sorted(codes)]
    if n_others := len(classes) - len(codes):
        key.append((canvas.GREY, counted(n_others, "other class", "other classes")))

    def stripes(index: int) -> Stripes:
        shares = table.answers[index]
        listed = [
            *zip(colour_of.values(), shares[codes].tolist(), strict=True),
            (canvas.GREY, float(np.delete(shares, codes).sum())),
        ]
        return [stripe for stripe in listed if stripe[1]]

    return Colouring(stripes, stripes, key)


def _by_number(tree: Tree[Stats], ends: list[int]) -> Colouring:
    """By the first output."""
    numbers = node_table(tree).answers[:, 0]
    low, spread = float(numbers[ends].min()), float(np.ptp(numbers[ends]))

    def words(step: float) -> str:
        return with_separators(answer_text(tree, np.array([low + step * spread]), digits=3), 5)

    def ribbon(index: int) -> Stripes:
        return [(canvas.ramp_colour((numbers[index] - low) / (spread or 1)), 1.0)]

    steps = [0, 0.25, 0.5, 0.75, 1] if spread else [0]
    return Colouring(ribbon, lambda index: [], [(canvas.ramp_colour(s), words(s)) for s in steps])
