"""Proper losses of class probabilities `[row, class]`. A class beyond those has probability 0."""

import numpy as np

from purtree.data.rows import Targets
from purtree.support.arrays import Floats

_LEAST_CHANCE = np.finfo(np.float64).eps


def brier(truth: Targets, chances: Floats) -> Floats:
    """Σ (p − 1)² for the true class, and p² for the others (Brier, 1950)."""
    losses: Floats = 1 - 2 * _of_truth(truth, chances) + np.einsum("rk,rk->r", chances, chances)
    return losses


def log_loss(truth: Targets, chances: Floats) -> Floats:
    """−ln p of the true class, where a p of 0 counts as 2⁻⁵²."""
    return np.asarray(-np.log(_of_truth(truth, chances).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)))


def _of_truth(truth: Targets, chances: Floats) -> Floats:
    n_rows, n_classes = chances.shape
    cell = np.arange(0, n_rows * n_classes, n_classes) + truth.astype(np.intp)
    found: Floats = chances.take(cell, mode="clip") * (truth < n_classes)
    return found
