"""The textbook grower: one node at a time, by brute force. It shares no search with the engine.

It knows the built-in splitters, and the "learned", "fractional" and "drop" policies.
"""

import math
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from purtree import criteria, split
from purtree.growth.ground import Ground
from purtree.growth.training import Training
from purtree.support.arrays import TIE, Bools, Floats, Ints
from purtree.tree.node import Branch, Leaf, Node
from purtree.tree.schema import Column, Label
from purtree.tree.splits import Groups, MissingRoute, Presence, Split, Threshold
from purtree.tree.stats import ClassStats, RegressionStats, Stats
from purtree.tree.whole import Tree

KNOWN_SPLITTERS = (split.multiway, split.one_vs_rest, split.subsets)


class _Option(NamedTuple):
    gain: float
    split: Split
    parts: list[Bools]
    missing_to: int | None


def reference_tree(training: Training[Stats]) -> Tree[Stats]:
    ground, n_rows = training._ground, len(training)
    root = _grow(ground, np.arange(n_rows), np.ones(n_rows), depth=0)
    return Tree(root, ground.rows.schema, training._costs)


def _grow(ground: Ground, rows: Ints, share: Floats, depth: int) -> Node[Stats]:
    recipe = ground.recipe
    y = ground.rows.target[rows]
    w = ground.rows.weights_or_ones()[rows] * share
    stats, impurity, _ = _describe(ground, y, w)
    if (
        y.min() == y.max()
        or depth == recipe.max_depth
        or share.sum() <= (recipe.min_split - 1) * (1 + TIE)
        or impurity < recipe.min_impurity * (1 - TIE)
    ):
        return Leaf(stats, impurity)
    tolerance = TIE * abs(impurity)
    options = [list(_options(ground, f, rows, w)) for f in range(len(ground.layout.names))]
    best = [
        _first_best(found, max(tolerance, _cuts(ground, f).tolerance))
        for f, found in enumerate(options)
    ]
    left = recipe.select(_candidates(ground, best, [len(found) for found in options], w, impurity))
    chosen = best[left.eligible.argmax()] if left.eligible.any() else None
    if chosen is None or chosen.gain < recipe.min_gain - tolerance:
        return Leaf(stats, impurity)

    unplaced, part_weights = ~np.any(chosen.parts, axis=0), [w[part].sum() for part in chosen.parts]
    children = []
    for part, weight in zip(chosen.parts, part_weights, strict=True):
        child_share = share * np.where(unplaced, weight / sum(part_weights), 1)
        children.append(
            _grow(ground, rows[part | unplaced], child_share[part | unplaced], depth + 1)
        )
    heavier = next(
        i for i, weight in enumerate(part_weights) if weight >= max(part_weights) - TIE * w.sum()
    )
    values = ground.searched.column(ground.layout.names.index(chosen.split.feature))[rows]
    to = heavier if chosen.missing_to is None else chosen.missing_to
    route = MissingRoute(
        "blend" if recipe.missing == "fractional" else to, w[np.isnan(values)].sum()
    )
    return Branch(stats, impurity, chosen.split, tuple(children), route, chosen.gain)


def _describe(ground: Ground, y: Ints | Floats, w: Floats) -> tuple[Stats, float, float]:
    """Some rows' statistics, their impurity, and the weight that it is multiplied by."""
    criterion = ground.recipe.criterion
    if isinstance(criterion, criteria.RegressionCriterion):
        mean = float(np.average(y, weights=w))
        impurity = float(criterion(y, w)) if y.min() < y.max() else 0.0
        return RegressionStats(w.sum(), mean, float(w @ (y - mean) ** 2)), impurity, w.sum()
    counts = np.array([w[y == k].sum() for k in range(len(ground.rows.schema.target.levels))])
    emphasis = getattr(ground.rules.measure, "emphasis", None)
    scaled = counts if emphasis is None else counts * emphasis
    return ClassStats(tuple(counts)), float(criterion(scaled / scaled.sum())), scaled.sum()


def _options(ground: Ground, feature: int, rows: Ints, w: Floats) -> Iterator[_Option]:
    """Every admissible split on a feature, in the order that breaks ties."""
    recipe = ground.recipe
    y = ground.rows.target[rows]
    column = ground.rows.schema.features[feature]
    x = ground.searched.column(feature)[rows]
    missing = np.isnan(x)
    joins = recipe.missing == "learned" and missing.any()

    def cost(part: Bools) -> float:
        return math.prod(_describe(ground, y[part], w[part])[1:])

    def scored(question: Split, parts: list[Bools], missing_to: int | None) -> Iterator[_Option]:
        inside, least_side = np.any(parts, axis=0), _cuts(ground, feature).least_side
        side = (
            float(least_side(w[inside].sum(), len(ground.rows.schema.target.levels)))
            if least_side
            else 0
        )
        least = max(side, recipe.min_leaf_weight * (1 - TIE))
        if inside.sum() >= 2 * side and all(
            p.sum() >= recipe.min_leaf and w[p].sum() >= least for p in parts
        ):
            gain = (cost(inside) - sum(map(cost, parts))) / _describe(ground, y, w)[2]
            yield _Option(gain, question, parts, missing_to)

    divisions = (
        _groupings(ground, column, x, y, w)
        if column.is_categorical
        else _thresholds(ground, feature, x)
    )
    for question, parts in divisions:
        for to in range(len(parts)) if joins else [None]:
            yield from scored(
                question, [p | missing if i == to else p for i, p in enumerate(parts)], to
            )
    if joins:
        yield from scored(Presence(column.name), [~missing, missing], 1)


def _thresholds(ground: Ground, feature: int, x: Floats) -> Iterator[tuple[Split, list[Bools]]]:
    permitted = _cuts(ground, feature).thresholds
    for low, high in pairwise(np.unique(x[~np.isnan(x)])):
        value = float(f"{(low + high) / 2:.15g}")
        if permitted is not None:
            between = [t for t in permitted if low <= t < high]
            if not between:
                continue
            middle = (
                between[0] + min([t for t in permitted if t >= high], default=permitted[-1])
            ) / 2
            value = max(t for t in between if t <= middle)
        yield Threshold(ground.layout.names[feature], value), [x <= value, x > value]


def _groupings(
    ground: Ground, column: Column, x: Floats, y: Ints | Floats, w: Floats
) -> Iterator[tuple[Split, list[Bools]]]:
    splitter, present = ground.recipe.split_categorical, sorted({int(v) for v in x[~np.isnan(x)]})

    def named(*groups: list[int]) -> tuple[tuple[Label, ...], ...]:
        return tuple(tuple(column.levels[code] for code in group) for group in groups)

    if len(present) < 2:
        return
    if splitter is split.multiway:
        yield Groups(column.name, named(*([a] for a in present)), "stop"), [x == a for a in present]
    elif splitter is split.one_vs_rest:
        for a in present:
            yield Groups(column.name, named([a], []), "last"), [x == a, (x < a) | (x > a)]
    elif column.kind == "ordinal":
        for low, high in pairwise(present):
            cut, codes = (low + high) // 2 + 1, list(range(len(column.levels)))
            yield Groups(column.name, named(codes[:cut], codes[cut:])), [x < cut, x >= cut]
    else:
        # Among equally good groups, the cuts in the sorted levels come first.
        by_rate = sorted(present, key=lambda a: _rate(ground, x == a, ~np.isnan(x), y, w))
        sides = [
            list(side) for n in range(1, len(present)) for side in combinations(present[:-1], n)
        ]
        sides.sort(key=lambda side: sum(2**a for a in side))
        for side in [by_rate[:n] for n in range(1, len(present))] + sides:
            groups = sorted([sorted(side), [a for a in present if a not in side]])
            yield Groups(column.name, named(*groups)), [np.isin(x, group) for group in groups]


def _rate(ground: Ground, level: Bools, known: Bools, y: Ints | Floats, w: Floats) -> float:
    """A level's mean, or its share of the first class; with three or more, of the heaviest."""
    n_classes = len(ground.rows.schema.target.levels)
    heaviest = max(
        range(n_classes),
        key=lambda k: round(w[known & (y == k)].sum() / w[known].sum(), 9),
        default=0,
    )
    signal = y == (heaviest if n_classes > 2 else 0) if n_classes else (y - y.min()) / np.ptp(y)
    return round(float(np.average(signal[level], weights=w[level])), 9)


def _first_best(options: list[_Option], tolerance: float) -> _Option | None:
    highest = max((option.gain for option in options), default=0)
    return next((option for option in options if option.gain >= highest - tolerance), None)


def _cuts(ground: Ground, feature: int) -> split.Cuts:
    return ground.layout.cuts.get(feature, split.Cuts())


def _candidates(
    ground: Ground, best: list[_Option | None], n_cuts: list[int], w: Floats, impurity: float
) -> split.Candidates:
    """One node's candidates, for the recipe's selection rule."""
    sides = [[w[part].sum() for part in option.parts] if option else [0, 0] for option in best]
    shares = [np.append(side, max(w.sum() - sum(side), 0)) / w.sum() for side in sides]
    return split.Candidates(
        features=ground.layout.names,
        eligible=np.array([[option is not None] for option in best]),
        gain=np.array([[option.gain if option else 0.0] for option in best]),
        split_information=np.array([[criteria.entropy(p)] for p in shares]),
        weight=np.array([w.sum()]),
        impurity=np.array([impurity]),
        tolerance=np.array([TIE * abs(impurity)]),
        n_levels=ground.layout.n_levels,
        n_cuts=np.array(n_cuts, dtype=float)[:, None],
        second_branch=np.array([[sorted(side)[-2]] for side in sides]),
        table_rows=ground.layout.table_rows,
        in_bits=ground.recipe.criterion is criteria.entropy,
    )
