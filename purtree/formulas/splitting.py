"""The split after which a node's terms, fitted anew on each side, would fit best.

A candidate split is a mask of the rows that go to its first child.
"""

import math
from typing import NamedTuple

import numpy as np
from attrs import frozen

from purtree.formulas.sample import LINEAR, Sample
from purtree.formulas.selection import Model
from purtree.split.numbers import Cuts, roundest_between, thresholds_between
from purtree.support.arrays import TIE, Bools, Floats, Ints, first_best, sum_by
from purtree.tree.schema import Column, step_of
from purtree.tree.splits import Groups, Presence, Split, Threshold, n_outcomes

_LEAST_SIDE = 30  # rows
_STEPS, _FINE_STEPS = 12, 48  # the quantiles or levels tried for each feature, and for the best
_RIDGE = 2.5
_TO_SPLIT = 4.0  # what a split must save for each coefficient, in units of the dispersion
_PER_LEVEL = 0.5  # what ordering the levels by their residuals saves by chance, in those units


class Question(NamedTuple):
    split: Split
    missing_to: int
    saving: float = 0.0  # about how much weighted loss it would save


@frozen(eq=False)
class Scorer:
    """What one Newton step from the node's formula would save on a part of the rows.

    That is gᵀH⁻¹g, where the gradient g and the information H are sums over those rows. So one
    product of the masks with the `products` of the rows gives both, for every candidate.
    """

    products: Floats  # [row, figure]: the upper triangle of H, then g, and then 1
    place: Ints  # of each entry of H among the figures
    least_side: int
    unit: float  # the weighted loss that a saving of 1 stands for

    @staticmethod
    def of(model: Model) -> "Scorer":
        sample, probes = model.sample, model.probes
        expected = sample.family.expected(model.sums)
        dispersion = sample.mean(np.square(sample.y - expected)) if sample.family is LINEAR else 1.0
        residuals = sample.counts * (sample.y - expected) / (math.sqrt(dispersion) or 1)
        curvature = sample.counts * sample.family.variance(expected)
        first, second = np.triu_indices(len(probes))
        place = np.zeros((len(probes), len(probes)), dtype=np.intp)
        place[first, second] = place[second, first] = np.arange(len(first))
        figures = [(probes * curvature)[first] * probes[second], probes * residuals, probes[:1]]
        least = max(int(sample.problem.recipe.min_leaf), _LEAST_SIDE)
        unit = dispersion * sample.weights.sum() / sample.counts.sum()
        return Scorer(np.vstack(figures).T, place, least, unit)

    def sums(self, masks: Bools) -> Floats:
        return masks.astype(np.float64) @ self.products

    def level_effects(self, code: Ints, least_saving: float) -> Floats:
        """What each level would add to the intercept, and to each slope that varies so much."""
        gradient, information = (
            np.array([sum_by(code, self.products[:, k], 0) for k in figures])
            for figures in (range(-1 - len(self.place), -1), self.place.diagonal())
        )
        effects = gradient / (information + 1)
        varies = (effects * gradient).sum(axis=1) > least_saving
        return np.vstack([effects[0], effects[1:][varies[1:]]])

    def saved(self, sums: Floats) -> Floats:
        gradient = sums[:, -1 - len(self.place) : -1, None]
        information = sums[:, self.place] + _RIDGE * np.eye(len(self.place))
        return np.asarray((gradient * np.linalg.solve(information, gradient)).sum(axis=(1, 2)))

    def gains(self, sums: Floats) -> Floats:
        """What the two sides save, beyond what they would together. −∞ if one is too small."""
        whole, gains = self.products.sum(axis=0)[None], np.full(len(sums), -np.inf)
        fits = np.minimum(sums[:, -1], whole[0, -1] - sums[:, -1]) >= self.least_side
        gains[fits] = self.saved(sums[fits]) + self.saved(whole - sums[fits]) - self.saved(whole)
        return gains


def best_question(model: Model, least_saving: float) -> Question | None:
    """None if no split saves more than chance would, and more than this weighted loss."""
    sample = model.sample
    if len(sample) < max(2 * _LEAST_SIDE, sample.problem.recipe.min_split):
        return None
    columns, scorer = sample.problem.rows.schema.features, Scorer.of(model)
    offers = (_offered(c, sample.column(f), scorer) for f, c in enumerate(columns))
    sums, charges = zip(*((scorer.sums(masks), charge) for masks, charge in offers), strict=True)
    gains = scorer.gains(np.vstack(sums)) - np.concatenate(charges)
    gain = gains.max(initial=-np.inf)
    if gain < _TO_SPLIT * len(model.probes) or gain * scorer.unit <= least_saving:
        return None
    places = [(feature, k) for feature, own in enumerate(sums) for k in range(len(own))]
    feature, place = places[_best(gains)]
    column, values = columns[feature], sample.column(feature)
    if column.kind == "nominal":
        goes_first = _offered(column, values, scorer)[0][place]
    else:
        goes_first = _best_cut(values, _thresholds(values, _FINE_STEPS), scorer)
    return _question(column, values, goes_first, sample)._replace(saving=gain * scorer.unit)


def forced_question(model: Model, split: Split) -> Question | None:
    """The split with its best side for missing values. None if it leaves a child empty."""
    outcome = model.sample.outcomes(split)
    masks = outcome == np.arange(n_outcomes(split))[:, None]
    if not masks.any(axis=1).all():
        return None
    if isinstance(split, Presence) or outcome.min() >= 0:
        return Question(
            split, 1 if isinstance(split, Presence) else _best(masks @ model.sample.counts)
        )
    scorer = Scorer.of(model)
    without, with_missing = (scorer.saved(scorer.sums(m)) for m in (masks, masks | (outcome < 0)))
    return Question(split, _best(with_missing - without))


def _best(scores: Floats) -> int:
    return int(first_best(scores, 100 * TIE * abs(scores.max())))


def _offered(column: Column, values: Floats, scorer: Scorer) -> tuple[Bools, Floats]:
    """A feature's candidates `[candidate, row]`, and what each is charged for chance.

    Levels are offered each against the rest, and cut in the order of each of their effects.
    """
    if column.kind != "nominal":
        masks = _at_most(values, _thresholds(values))
        return masks, np.zeros(len(masks))
    code = np.fmin(values, len(column.levels)).astype(np.intp)  # missing values are a last level
    size = np.bincount(code)
    common = (-size).argsort(kind="stable")[:_STEPS]
    alone = code == np.sort(common[size[common] >= scorer.least_side])[:, None]
    if (n_levels := np.count_nonzero(size)) < 4:  # then those are all the splits that there are
        return alone, np.zeros(len(alone))
    ranks = scorer.level_effects(code, n_levels + _TO_SPLIT * len(scorer.place)).round(9)[:, code]
    cuts = np.vstack([_at_most(rank, _thresholds(rank)) for rank in ranks])
    charges = np.repeat([0, _PER_LEVEL * (n_levels - 2)], [len(alone), len(cuts)])
    return np.vstack([alone, cuts]), charges


def _thresholds(values: Floats, steps: int = _STEPS) -> Floats:
    """Evenly spaced quantiles, and the two highest values, which many rows may share."""
    known = np.sort(values[~np.isnan(values)])
    if not len(known):
        return known
    quantiles = known[np.arange(1, steps + 1) * (len(known) - 1) // steps].tolist()
    second_highest = float(known[known.searchsorted(known[-1]) - 1])
    return np.array(sorted({*quantiles, second_highest}))


def _at_most(values: Floats, thresholds: Floats) -> Bools:
    """A candidate for each threshold; and if values are missing, another with those first."""
    masks, is_missing = values <= thresholds[:, None], np.isnan(values)
    return np.vstack([masks, masks | is_missing]) if is_missing.any() else masks


def _best_cut(values: Floats, thresholds: Floats, scorer: Scorer) -> Bools:
    """Look again between the best threshold's neighbours, until no value there is untried."""
    masks = _at_most(values, thresholds)
    best = _best(scorer.gains(scorer.sums(masks)))
    place = best % len(thresholds)  # missing values make two masks of each threshold
    low, threshold, high = np.r_[-np.inf, thresholds, np.inf][place : place + 3]
    nearby = np.unique(values[(low < values) & (values < high)])
    if np.isin(nearby, thresholds).all():
        return np.asarray(masks[best])
    finer = np.union1d(_thresholds(nearby), [low, threshold, high])
    return _best_cut(values, finer, scorer)


def _question(column: Column, values: Floats, goes_first: Bools, sample: Sample) -> Question:
    """The split that divides the rows as this mask does."""
    is_missing = np.isnan(values)
    sides = [values[side & ~is_missing] for side in (goes_first, ~goes_first)]
    if not all(map(len, sides)):
        return Question(Presence(column.name), 1)
    if sides[0].min() > sides[1].min():
        return _question(column, values, ~goes_first, sample)
    weights = sample.counts * is_missing if is_missing.any() else sample.counts
    missing_to = _best(np.array([goes_first, ~goes_first]) @ weights)
    if column.kind == "nominal":
        codes = [np.unique(side).tolist() for side in sides]
    elif column.kind == "ordinal":  # a level that no row here has joins its nearer neighbour
        middle = int(sides[0].max() + sides[1].min()) // 2 + 1
        codes = [list(range(middle)), list(range(middle, len(column.levels)))]
    else:
        low, high = sides[0].max(keepdims=True), sides[1].min(keepdims=True)
        value = thresholds_between(low, high, Cuts(between=roundest_between), step_of(column))
        return Question(Threshold(column.name, float(value[0])), missing_to)
    groups = tuple(tuple(map(column.decode, own)) for own in codes)
    return Question(Groups(column.name, groups), missing_to)
