"""Turning a tree's rates into a decision."""

from __future__ import annotations

from attrs import evolve

from purtree.data.errors import DataError, warn
from purtree.data.tables import Table, Values
from purtree.inspection.cutoffs import cutoffs, leaves_miscount, with_event
from purtree.support.arrays import TIE
from purtree.support.checks import check_amount
from purtree.support.layout import rate
from purtree.traits import Trait, declares
from purtree.tree.stats import S
from purtree.tree.whole import Tree


@declares(Trait.COUNTS_ROWS)
def set_cutoff(
    tree: Tree[S],
    X: Table | None = None,
    y: str | Values | None = None,
    *,
    weights: str | Values | None = None,
    probability: float | None = None,
    sensitivity: float | None = None,
    flagged: float | None = None,
) -> Tree[S]:
    """The tree that predicts its event from some probability up. No split or rate changes.

    Give one keyword: that `probability` itself, the least `sensitivity`, or the greatest share of
    the rows that may be `flagged`. The last two are looked up in `cutoffs(tree, X, y)`.

    >>> import purtree as pt
    >>> tree = pt.grow({"age": [20] * 10 + [50] * 30}, [1] * 4 + [0] * 35 + [1], pt.cart(event=1))
    >>> policy = set_cutoff(tree, sensitivity=0.75)
    >>> policy.cutoff, pt.predict_one(tree, {"age": 20}), pt.predict_one(policy, {"age": 20})
    (0.4, 0, 1)
    """
    aims = {"probability": probability, "sensitivity": sensitivity, "flagged": flagged}
    if len(given := [(name, aim) for name, aim in aims.items() if aim is not None]) != 1:
        raise ValueError("Give just one of probability=, sensitivity= and flagged=.")
    check_amount(*given[0], most=1)
    tree, (name, aim) = with_event(tree), given[0]
    if name == "probability":
        return evolve(tree, cutoff=float(aim))
    if X is None and leaves_miscount(tree):
        warn(
            f"Some training rows had missing values, so the leaves' counts may miss this {name}=. "
            "Give the rows to choose the cut-off on."
        )
    table = cutoffs(tree, X, y, weights=weights)
    if name not in table or not table[name][-1] > 0:
        raise DataError(
            f"sensitivity= needs labelled rows. Give rows that include the class {tree.event!r}."
        )
    pairs = list(zip(table["cutoff"], table[name], strict=True))
    if name == "sensitivity":
        return evolve(tree, cutoff=max(cutoff for cutoff, share in pairs if share >= aim - TIE))
    if not (within := [cutoff for cutoff, share in pairs if share <= aim + TIE]):
        raise DataError(
            f"Even the highest cut-off flags {rate(pairs[0][1])} of the rows, as they share one "
            "probability. Raise flagged=, or fit a tree with more leaves."
        )
    return evolve(tree, cutoff=min(within))
