"""Loans from two periods, and a tree that is fitted on the earlier ones."""

import numpy as np
import pandas as pd

import purtree as pt


def loans(seed, n=2000):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "debt": rng.random(n).round(2),
            "home": rng.choice(["own", "rent", "parents"], n),
            "noise": rng.random(n),
        }
    )
    risk = 0.03 + 0.3 * (table.debt > 0.7) + 0.15 * (table.home == "rent")
    return table.assign(
        bad=rng.random(n) < risk, cost=rng.poisson(20 * risk), grade=rng.binomial(2, risk)
    )


EARLY, LATER = loans(0), loans(1)


X = EARLY[["debt", "home", "noise"]]


TREE = pt.fit(X, EARLY.bad, pt.classifier())


WEIGHTS = np.arange(2000) % 3 + 1
