"""Tables that several tests of growth share."""

import numpy as np


def messy(n_rows, n_classes):
    rng = np.random.default_rng(1)
    X = rng.random((n_rows, 4))
    y = (X[:, 0] * n_classes + X[:, 1] + rng.random(n_rows)).astype(int) % n_classes
    X[:, 1:3][rng.random((n_rows, 2)) < 0.2] = np.nan
    table = {
        "a": X[:, 0],
        "b": X[:, 1],
        "c": X[:, 2].round(1),
        "d": X[:, 3],
        "e": rng.choice(list("klmno"), n_rows),
    }
    return table, y
