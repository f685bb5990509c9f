"""A small chart of each segment's survival curve."""

from html import escape
from string import Template

import numpy as np

from purtree.criteria.survival import survival_at
from purtree.export.html.words import Words, asset
from purtree.inspection.segmenting import Counts
from purtree.prediction.losses import by_ending
from purtree.prediction.table import node_table
from purtree.support.arrays import Floats
from purtree.support.intervals import KaplanMeier
from purtree.support.layout import brief, rate, with_separators

# Curves are read at evenly spaced times, so the page gives away no row's own time.
_STEPS = 100


def survival_charts(counts: Counts, words: Words) -> tuple[str, dict[int, str]]:
    """How to read the charts, and each one's markup by its node's index."""
    table, origin, rows = node_table(counts.tree), counts.tree.origin, counts.rows
    if rows and rows.given_target is not None:
        y = rows.given_target.astype(np.float64)
        phrase, times = "observed_curve", _times(y[:, 0].max())
        curves = {node: _observed(own, w, times) for node, own, w in by_ending(table, rows)}
        overall = _observed(y, rows.weights_or_ones(), times)
    elif origin and origin.baseline:
        phrase, times = "predicted_curve", _times(origin.baseline[-1][0])
        overall, *each = survival_at(times, np.append(1, table.answers), origin.baseline)
        curves = dict(enumerate(each))
    else:
        return "", {}
    chart, middle = Template(asset("curve.html")), with_separators(brief(times[_STEPS // 2]))
    frame = {"time": escape(words.names["time"]), "middle": middle, "overall": _points(overall)}
    frame["end"] = with_separators(brief(times[-1]))

    def drawn(curve: Floats) -> str:
        shares = curve[_STEPS // 2 :][:1]
        said = [words.say("curve_caption", when=middle, share=rate(share)) for share in shares]
        return chart.substitute(frame, points=_points(curve), caption=escape("".join(said)))

    return words.say(phrase), {node: drawn(curve) for node, curve in curves.items()}


def _times(last: float) -> Floats:
    """Up to the last time, rounded down to two digits."""
    unit = 10.0 ** (np.floor(np.log10(last or 1)) - 1)
    return np.linspace(0, np.floor(last / unit) * unit, _STEPS + 1)


def _observed(y: Floats, weights: Floats, times: Floats) -> Floats:
    """The curve stops with the last row that was followed, unless it has reached 0."""
    km = KaplanMeier.of(y[:, 0], y[:, 1], weights)
    known = times[times <= km.times[-1]] if km.survival[-1] else times
    return np.append(1, km.survival)[km.times.searchsorted(known, "right")]


def _points(curve: Floats) -> str:
    return " ".join(f"{step},{100 * (1 - share):.1f}" for step, share in enumerate(curve))
