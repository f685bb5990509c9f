"""Every feature's gain at a node."""

from collections.abc import Iterator, Sequence
from typing import final, overload

import numpy as np
from attrs import field, frozen

from purtree.data.rows import Declared
from purtree.data.tables import Table, Values
from purtree.export.wording import describe_split, shown
from purtree.growth.recipe import Recipe
from purtree.growth.survey import Survey
from purtree.growth.training import prepare
from purtree.support import layout
from purtree.support.arrays import quotient
from purtree.support.options import suggestion
from purtree.tree.schema import Schema
from purtree.tree.splits import Split
from purtree.tree.stats import Stats
from purtree.tree.whole import NodePath


@final
@frozen
class Gain:
    """A feature's best split, or None if it has none, with the textbook's figures for it.

    `charge` is what the selection rule took off the gain before comparing: C4.5's MDL charge.
    """

    feature: str
    gain: float
    split_information: float
    gain_ratio: float
    split: Split | None
    charge: float
    chosen: bool


@final
@frozen
class Gains(Sequence[Gain]):
    """One `Gain` for each feature, by position or by name. It prints as a table.

    If the node at `path` is a leaf, `stopped` names the rule: "pure", a limit such as "max_depth",
    "no_split" or "select". In a trace, a node that stopped before the search has no rows.
    """

    rows: tuple[Gain, ...]
    impurity: float
    path: NodePath
    stopped: str | None
    _schema: Schema = field(repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Gain]:
        return iter(self.rows)

    @overload
    def __getitem__(self, key: int | str) -> Gain: ...
    @overload
    def __getitem__(self, key: slice) -> Sequence[Gain]: ...
    def __getitem__(self, key: int | str | slice) -> Gain | Sequence[Gain]:
        if not isinstance(key, str):
            return self.rows[key]
        if not self.rows or key not in self._schema._positions:
            raise KeyError(
                f"There is no feature {key!r}. {suggestion(key, self._schema._positions)}"
            )
        return self.rows[self._schema._positions[key]]

    def __str__(self) -> str:
        charged = ["charge"] if any(row.charge for row in self) else []
        header = ["feature", "gain", "split information", "gain ratio", *charged, "split", ""]
        return layout.table(header, (self._cells(row, bool(charged)) for row in self))

    def _cells(self, row: Gain, charged: bool) -> list[str | float]:
        split = (
            "none" if row.split is None else describe_split(row.split, self._schema[row.feature])
        )
        figures = [row.gain, row.split_information, row.gain_ratio, *[row.charge] * charged]
        return [shown(row.feature), *figures, split, "← chosen" if row.chosen else ""]


def gains(
    X: Table,
    y: str | Values,
    recipe: Recipe[Stats],
    *,
    weights: str | Values | None = None,
    categorical: Declared = (),
) -> Gains:
    """Each feature's best split at the root, and what it gains.

    >>> import purtree as pt
    >>> print(gains(pt.datasets.weather(), "play", pt.id3()))
    feature         gain  split information  gain ratio  split
    outlook       0.2467              1.577      0.1564  sunny | overcast | rain  ← chosen
    temperature  0.02922              1.557     0.01877  hot | mild | cool
    humidity      0.1518                  1      0.1518  high | normal
    windy        0.04813             0.9852     0.04885  false | true
    """
    root = prepare(X, y, recipe, weights=weights, categorical=categorical)._root()
    return tabulate(root.open(root.summary(), np.array([0])).survey(), recipe)[0]


def tabulate(survey: Survey, recipe: Recipe[Stats]) -> list[Gains]:
    """The table of each node of a batch."""
    offered, choices = survey.candidates(recipe), survey.choose(recipe)
    slots = offered.eligible.ravel().nonzero()[0]
    splits = dict(zip(slots.tolist(), survey.splits(slots), strict=True))
    chosen = dict(
        zip(choices.node.tolist(), (split.feature for split in choices.splits), strict=True)
    )
    gain = np.where(np.abs(offered.gain) > offered.tolerance, offered.gain, 0.0)
    information = offered.split_information * offered.eligible
    selected = survey.selected(recipe)
    charge = offered.gain - selected.gain
    figures = np.stack([gain, information, quotient(gain, information), charge], axis=-1).tolist()
    n_nodes = len(offered.weight)

    def row(feature: int, name: str, node: int) -> Gain:
        gain, information, ratio, charge = figures[feature][node]
        split = splits.get(feature * n_nodes + node)
        return Gain(name, gain, information, ratio, split, charge, chosen.get(node) == name)

    def stopped(node: int) -> str | None:
        if node in chosen:
            return None
        if not offered.eligible[:, node].any():
            return "no_split"
        return "min_gain" if selected.eligible[:, node].any() else "select"

    return [
        Gains(
            tuple(row(f, name, node) for f, name in enumerate(offered.features)),
            impurity,
            (),
            stopped(node),
            survey.layout.schema,
        )
        for node, impurity in enumerate(offered.impurity.tolist())
    ]
