"""Plots, with matplotlib (the extra `plot`). Each draws on the given axes, or on new ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Any

import numpy as np

from purtree.criteria.quantiles import quantile_of
from purtree.data.errors import DataError
from purtree.data.features import Matrix
from purtree.data.rows import scoring_rows
from purtree.data.tables import Table, Values
from purtree.export.svg.canvas import class_colour
from purtree.inspection.importance import importance as importance_of
from purtree.inspection.ranking import Curve
from purtree.inspection.scores import number_scores
from purtree.prediction.batch import answers_for, predictions
from purtree.prediction.losses import by_ending
from purtree.prediction.new_rows import labelled_rows, rows_for
from purtree.prediction.table import node_table
from purtree.prune.sizing import CrossValidation
from purtree.support.arrays import Floats, sum_by
from purtree.support.checks import needs_extra, suggestion
from purtree.support.intervals import KaplanMeier, wilson
from purtree.tree.schema import Column, Label, positions_of
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.conditions import verbatim
from purtree.wording.notes import class_weight_notes
from purtree.wording.rules import conditions

with needs_extra("plot"):
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.colors import ListedColormap, Normalize
    from matplotlib.lines import Line2D
    from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

__all__ = [
    "calibration",
    "cross_validation",
    "gains",
    "importance",
    "regions",
    "roc",
    "survival",
    "tradeoff",
]

_GRID, _MOST_POINTS, _MOST_RULES = 400, 20, 8


def cross_validation(table: CrossValidation, *, ax: Axes | None = None) -> Axes:
    """The held-out risk against the number of leaves, within one standard error."""
    ax = _axes(ax)
    risks, errors = np.array(table.cv_risks), np.array(table.standard_errors)
    low, high = risks - errors, risks + errors
    ax.fill_between(table.n_leaves, low, high, color=class_colour(0), alpha=0.2, linewidth=0)
    ax.plot(table.n_leaves, risks, ".-", color=class_colour(0), label="cross-validated")
    ax.plot(table.n_leaves, table.risks, "--", color=class_colour(1), label="training")
    leaves = table.n_leaves[table.chosen]
    ax.axvline(leaves, color="grey", linestyle=":", label=f"chosen: {leaves} leaves")
    return _by_leaves(ax, "risk")


def tradeoff(table: Mapping[str, Sequence[float]], *, ax: Axes | None = None) -> Axes:
    """The result of `tradeoff`: the scores at each size, with the teacher's as dashes."""
    ax, names = _axes(ax), ("agreement", "accuracy", "auc", "r2", "probability_agreement")
    for number, name in enumerate(name for name in names if name in table):
        label, colour = name.replace("_", " "), class_colour(number)
        ax.plot(table["leaves"], table[name], ".-", color=colour, label=label)
        if teachers := table.get(f"teacher_{name}"):
            ax.axhline(teachers[0], color=colour, linestyle="--", label=f"teacher's {name}")
    is_held_out = getattr(table, "notes", None) == ()  # its one note says that they may not be
    return _by_leaves(
        ax, "on held-out rows" if is_held_out else "on rows the teacher may have seen"
    )


def _by_leaves(ax: Axes, up: str) -> Axes:
    ax.set(xscale="log", xlabel="leaves", ylabel=up)
    ax.xaxis.set(
        major_locator=LogLocator(subs=(1, 2, 3, 5)),
        major_formatter=StrMethodFormatter("{x:g}"),
        minor_formatter=NullFormatter(),
    )
    ax.legend()
    return ax


def importance(
    tree: Tree[Stats],
    X: Table | None = None,
    y: str | Values | None = None,
    *,
    weights: str | Values | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A bar for each feature that has any `importance`, the greatest on top."""
    of_all = importance_of(tree, X, y, weights=weights)
    shares = {name: share for name, share in of_all.items() if share}
    names, ax = sorted(shares, key=shares.__getitem__), _axes(ax)
    ax.barh(range(len(names)), [shares[name] for name in names], color=class_colour(0))
    ax.set_yticks(range(len(names)), list(map(_plain, names)))
    ax.locator_params(axis="x", nbins=5)
    ax.set_xlabel("share of the fall in impurity" if X is None else "rise in loss when shuffled")
    return ax


def roc(
    tree: Tree[Stats],
    X: Table,
    y: str | Values,
    *,
    weights: str | Values | None = None,
    ax: Axes | None = None,
) -> Axes:
    """True against false alarms as the cut-off falls: for the event, or else for each class."""
    ax = _with_diagonal(ax, "share of other rows flagged", "share of events flagged")
    for number, (name, curve) in enumerate(_curves(tree, X, y, weights)):
        ax.plot(*curve.roc(), color=class_colour(number), label=f" {name}: AUC {curve.auc():.3f}")
    ax.legend(loc="lower right")
    return ax


def gains(
    tree: Tree[Stats],
    X: Table,
    y: str | Values,
    *,
    weights: str | Values | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The share of events that is caught by taking the rows in order of their probability.

    For counts or amounts, it is the share of their total, and the weights are the exposure.
    """
    table = node_table(tree)
    taken = "exposure" if table.target.power else "rows"
    if tree.classes or table.target.reads_table:
        curves = _curves(tree, X, y, weights)
    elif (rows := labelled_rows(table, X, y, weights)).target.min() >= 0 and rows.target.any():
        said = answers_for(table, rows.features)[:, 0]
        curves = [
            (_plain(tree.schema.target.name), Curve.of(said, rows.target, rows.weights_or_ones()))
        ]
    else:
        raise DataError("gains needs amounts of 0 or more, and some above 0. Use plot.calibration.")
    ax = _with_diagonal(ax, f"share of {taken} taken", "share of events caught")
    for number, (name, curve) in enumerate(curves):
        weight, caught = curve.events + curve.others, curve.events / curve.events[-1]
        ax.plot(weight / weight[-1], caught, color=class_colour(number), label=f" {name}")
    ax.legend(loc="lower right")
    return ax


def calibration(
    tree: Tree[Stats],
    X: Table,
    y: str | Values,
    *,
    weights: str | Values | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The event's rate, with its 95% interval, or the mean, against what the tree predicts.

    Each point is a leaf, or of over 20 leaves, some with like predictions. For a quantile, a point
    shows that quantile of its rows, and the legend gives the coverage and the pinball loss.
    """
    table = node_table(tree)
    rows = labelled_rows(table, X, y, weights)
    if table.target.reads_table or (len(tree.classes) > 2 and tree.event is None):
        raise ValueError(
            "calibration needs a target of one number, or an event. For classes, fit with event=."
        )
    said = answers_for(table, rows.features)[:, table.target.followed]
    seen = (rows.target == table.target.followed) * 1.0 if tree.classes else rows.target
    edges = np.unique(said)
    if len(edges) > _MOST_POINTS:
        steps = np.arange(1, _MOST_POINTS + 1) / _MOST_POINTS
        edges = np.unique(np.quantile(said, steps, method="higher"))
    group, weight = edges.searchsorted(said), rows.weights_or_ones()
    size = sum_by(group, weight, len(edges))
    predicted = sum_by(group, weight * said, len(edges)) / size
    observed = sum_by(group, weight * seen, len(edges)) / size
    across = "predicted, under class weights" if class_weight_notes(tree) else "predicted"
    ax = _with_diagonal(ax, across, "observed", float(predicted[0]))
    if (q := tree.meaning.quantile) is not None:
        members = (group == number for number in range(len(edges)))
        observed = np.array([quantile_of(seen[own] * 1.0, weight[own], q) for own in members])
        scores = number_scores(table.target, rows, said[:, None]).figures().items()
        ax.legend(handles=[], title="\n".join(map(" ".join, scores)), loc="upper left")
        ax.set_ylabel(f"observed {tree.meaning.name}")
    if tree.classes:
        ax.vlines(predicted, *wilson(observed, size), color=class_colour(0), alpha=0.5)
    ax.scatter(predicted, observed, 12 + 150 * size / size.max(), color=class_colour(0))
    return ax


def survival(
    tree: Tree[Stats],
    X: Table,
    y: str | Values,
    *,
    weights: str | Values | None = None,
    ax: Axes | None = None,
) -> Axes:
    """For a `survival` tree, the Kaplan–Meier curve of each leaf's rows, with its 95% interval."""
    table = node_table(tree)
    if tree.meaning.kind != "survival":
        raise ValueError("This plot needs a tree of survival(). For others, use plot.calibration.")
    endings = by_ending(table, rows_for(table, X, y, weights))
    curves = {node: KaplanMeier.of(own[:, 0], own[:, 1], w) for node, own, w in endings}
    ax = _axes(ax)
    for number, (node, rule) in enumerate(conditions(tree, curves, stopped=True).items()):
        times, share, low, high = np.column_stack([(0, 1, 1, 1), curves[node]])
        words = rule if len(curves) <= _MOST_RULES else ""
        label = fill(_plain(f"#{table.number[node]} {words}"), 36)
        ax.plot(times, share, drawstyle="steps-post", color=class_colour(number), label=label)
        ax.fill_between(times, low, high, step="post", color=class_colour(number), alpha=0.15, lw=0)
    ax.set(xlabel=_plain(tree.meaning.columns[0]), ylabel="share without an event", ylim=(0, 1.02))
    ax.legend(
        loc="upper left", bbox_to_anchor=(1, 1), fontsize="small", ncols=1 + len(curves) // 20
    )
    return ax


def _curves(
    tree: Tree[Stats], X: Table, y: str | Values, weights: str | Values | None
) -> list[tuple[str, Curve]]:
    table = node_table(tree)
    rows = labelled_rows(table, X, y, weights)
    if not tree.classes:
        other = "survival" if tree.meaning.kind == "survival" else "calibration"
        raise ValueError(f"This plot needs a tree of classes. For a number, use plot.{other}.")
    chances = answers_for(table, rows.features)
    is_single = tree.event is not None or len(tree.classes) == 2
    curves = [
        (_plain(tree.classes[k]), Curve.of(chances[:, k], rows.target == k, rows.weights_or_ones()))
        for k in ([table.target.followed] if is_single else range(len(tree.classes)))
    ]
    if not any(curve.has_both for _, curve in curves):
        raise DataError("These rows lack the event, or lack any other class. Give some of both.")
    return [(name, curve) for name, curve in curves if curve.has_both]


def _with_diagonal(ax: Axes | None, across: str, up: str, start: float = 0) -> Axes:
    ax = _axes(ax)
    ax.axline((start, start), slope=1, color="grey", linestyle=":")
    ax.set(xlabel=across, ylabel=up)
    return ax


def regions(
    tree: Tree[Stats], X: Table, y: str | Values, features: Sequence[str], *, ax: Axes | None = None
) -> Axes:
    """The tree's answers over two numeric features, under the rows of `X`.

    Any other feature that the tree tests is held at its median, or its commonest level, in `X`.
    """
    table = node_table(tree)
    schema = tree.schema
    if table.target.reads_table:
        raise ValueError("regions colours by a target of one column. Plot the results of predict.")
    numeric = [column.name for column in schema.features if column.kind in ("real", "integer")]
    if isinstance(features, str) or len(set(features)) != 2 or len(features) != 2:
        raise ValueError(f"features={features!r} is not a pair. Name two different features.")
    for name in set(features) - set(numeric):
        raise DataError(f"{name!r} is not a numeric feature. {suggestion(name, numeric)}")
    needed = tuple({*table.tested, *features})
    rows = scoring_rows(X, y, None, schema, needed, table.target.read_new)
    across, up = (rows.features.column(positions_of(schema)[name]) for name in features)
    grid = dict(zip(features, np.meshgrid(_span(across), _span(up)), strict=True))
    tested = {}
    for name in table.tested:
        values = rows.features.column(positions_of(schema)[name])
        usual = np.full(_GRID**2, _typical(schema[name], values))
        tested[name] = grid.get(name, usual).ravel()
    number = {name: n for n, name in enumerate(tested)}
    place = np.array([number.get(column.name, 0) for column in schema.features])
    points = Matrix.of(list(tested.values()), _GRID**2, place)
    answers = predictions(table, points).reshape(_GRID, _GRID)

    ax, classes = _axes(ax), rows.schema.target.levels
    palette = [class_colour(k) for k in range(len(classes))]
    colours = ListedColormap(palette) if classes else "viridis"
    ends = (-0.5, len(classes) - 0.5) if classes else (rows.target.min(), rows.target.max())
    scale = Normalize(*ends)
    (left, right), (bottom, top) = (_span(values)[[0, -1]] for values in (across, up))
    style: dict[str, Any] = {"aspect": "auto", "interpolation": "nearest", "alpha": 0.3}
    ax.imshow(answers, colours, scale, origin="lower", extent=(left, right, bottom, top), **style)
    marker: dict[str, Any] = {"s": 16, "edgecolors": "white", "linewidths": 0.4}
    dots = ax.scatter(across, up, c=rows.target, cmap=colours, norm=scale, **marker)
    ax.set(xlabel=_plain(features[0]), ylabel=_plain(features[1]))
    if classes:
        marks = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in palette]
        ax.legend(marks, list(map(_plain, classes)), fontsize="small")
    else:
        ax.figure.colorbar(dots, ax=ax, label=_plain(schema.target.name))
    return ax


def _axes(ax: Axes | None) -> Axes:
    return ax or pyplot.figure(layout="constrained").add_subplot()


def _plain(label: Label) -> str:
    """matplotlib would read text between dollar signs as a formula."""
    return verbatim(label).replace("$", r"\$")


def _span(values: Floats) -> Floats:
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    margin = 0.04 * np.ptp(finite) or 0.5
    return np.linspace(finite.min() - margin, finite.max() + margin, _GRID, dtype=np.float64)


def _typical(column: Column, values: Floats) -> float:
    known = values[~np.isnan(values)]
    if not len(known):
        return np.nan
    if column.is_categorical:
        return float(np.bincount(known.astype(np.intp)).argmax())
    return float(np.median(known))
