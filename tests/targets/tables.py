"""A table with a numeric target, for the tests of criteria and constraints."""

import numpy as np


def drawn_table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 4)).astype(np.float32).astype(float)
    return X, X[:, 0] + X[:, 1] ** 2 + rng.standard_t(3, 600), rng.uniform(0.5, 3, 600)


X, Y, WEIGHTS = drawn_table()


def between_groups(sums):
    return (sums[1] ** 2 / sums[0]).sum(axis=0) - sums[1].sum(axis=0) ** 2 / sums[0].sum(axis=0)
