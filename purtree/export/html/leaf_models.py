"""The section with each segment's formula or survival curve."""

from decimal import ROUND_FLOOR, Context
from html import escape
from string import Template

import numpy as np

from purtree.criteria.survival import survival_at
from purtree.export.html.markup import elements, section, tag
from purtree.export.html.sheet import Sheet
from purtree.export.html.words import asset
from purtree.prediction.losses import by_ending
from purtree.prediction.table import node_table
from purtree.support.arrays import Floats
from purtree.support.intervals import KaplanMeier
from purtree.support.layout import brief, rate, with_separators
from purtree.wording.conditions import verbatim
from purtree.wording.formulas import formula_limits, formula_parts

# Curves are read at evenly spaced times, so the page gives away no row's own time.
_STEPS = 100


def leaf_models(sheet: Sheet) -> str:
    if sheet.tree.meaning.kind == "survival":
        title, (phrase, by_index) = "curve_title", _curves(sheet)
    else:
        title, phrase, by_index = "formula_title", "formula", _formulas(sheet)
    table = node_table(sheet.tree)
    by_number = {table.number[index]: markup for index, markup in by_index.items()}
    listed = []
    for line in sheet.from_highest:
        if (number := sheet.figures["node"][line]) in by_number:
            caption = elements("figcaption", f"Segment {number}: {sheet.figures['rule'][line]}")
            listed.append(tag("figure", caption + by_number[number], id=f"figure-{number}"))
    if not listed:
        return ""
    body = elements("p", sheet.words.say(phrase)) + tag("div", "".join(listed))
    return section("figures", sheet.words.say(title), body)


def _formulas(sheet: Sheet) -> dict[int, str]:
    return {
        index: elements("b", *formula_parts(formula, verbatim, sheet.tree.schema.target.name))
        + elements("small", *formula_limits(formula, verbatim))
        for index, formula in node_table(sheet.tree).final_formulas.items()
    }


def _curves(sheet: Sheet) -> tuple[str, dict[int, str]]:
    """The phrase that explains the charts, and each chart's markup by its node's index."""
    table, origin = node_table(sheet.tree), sheet.tree.origin
    rows, words = sheet.counts.rows, sheet.words
    if rows and rows.given_target is not None:
        y = rows.given_target.astype(np.float64)
        phrase, times = "observed_curve", _times(y[:, 0].max())
        curves = {node: _observed(own, w, times) for node, own, w in by_ending(table, rows)}
        overall = _observed(y, rows.weights_or_ones(), times)
    elif origin and origin.baseline:
        phrase, times = "predicted_curve", _times(origin.baseline[-1][0])
        ends = table.number.argsort()[sheet.figures["node"][: sheet.n_segments]]
        overall, *each = survival_at(times, np.append(1, table.answers[ends]), origin.baseline)
        curves = dict(zip(ends.tolist(), each, strict=True))
    else:
        return "", {}
    chart, middle = Template(asset("curve.html")), with_separators(brief(times[_STEPS // 2]))
    frame = {"time": escape(words.names["time"]), "middle": middle, "overall": _points(overall)}
    frame["end"] = with_separators(brief(times[-1]))

    def drawn(curve: Floats) -> str:
        caption = ""
        if len(curve) > _STEPS // 2:
            caption = words.say("curve_caption", when=middle, share=rate(curve[_STEPS // 2]))
        return chart.substitute(frame, points=_points(curve), caption=escape(caption))

    return phrase, {node: drawn(curve) for node, curve in curves.items()}


def _times(last: float) -> Floats:
    """Up to the last time, rounded down to two digits."""
    return np.linspace(0, float(Context(2, ROUND_FLOOR).create_decimal(str(last))), _STEPS + 1)


def _observed(y: Floats, weights: Floats, times: Floats) -> Floats:
    """The curve stops with the last row that was followed, unless it has reached 0."""
    km = KaplanMeier.of(y[:, 0], y[:, 1], weights)
    known = times[times <= km.times[-1]] if km.survival[-1] else times
    return np.append(1, km.survival)[km.times.searchsorted(known, "right")]


def _points(curve: Floats) -> str:
    return " ".join(f"{step},{100 * (1 - share):.1f}" for step, share in enumerate(curve))
