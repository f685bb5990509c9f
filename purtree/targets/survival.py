"""A time and an event. A node answers its rate of events, relative to the baseline hazard."""

from typing import Self, final

import numpy as np
from attrs import evolve, frozen

from purtree.criteria.custom import CustomTarget
from purtree.criteria.survival import baseline_of, relative_rate, with_exposures
from purtree.data.errors import warn
from purtree.data.rows import Rows, Targets
from purtree.support.arrays import TIE, Floats
from purtree.targets.measure import Measure
from purtree.targets.number_measure import NumberMeasure
from purtree.targets.tables import TableTarget
from purtree.tree.meaning import Meaning
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree


@final
@frozen(eq=False)
class SurvivalTarget(TableTarget):
    criterion: CustomTarget = relative_rate

    @classmethod
    def serves(cls, criterion: object, is_several: bool) -> bool:
        return criterion == relative_rate

    @classmethod
    def describes(cls, tree: Tree[Stats]) -> bool:
        return tree.meaning.kind == "survival" and type(tree.root.stats) is cls.stats_type

    def trained(self, criterion: object, rows: Rows) -> Self:
        meaning = Meaning("survival", relative_rate.name, columns=rows.target_names)
        baseline = baseline_of(rows.target.T.astype(np.float64), rows.weights_or_ones())
        origin = self.origin and evolve(self.origin, baseline=baseline)
        return evolve(self, meaning=meaning, origin=origin)

    def transformed(self, y: Floats, weights: Floats) -> Floats:
        """Every row is measured by the training rows' baseline, whichever rows come with it."""
        if self.origin is None:
            warn(
                "This tree was saved without its baseline hazard, so events are compared with "
                "those expected among the given rows. To store the baseline, pass the tree and "
                "its training rows to edit.refit."
            )
        return with_exposures(y, self.origin.baseline if self.origin else baseline_of(y, weights))

    def measure(self, y: Targets, weights: Floats | None) -> Measure:
        """The prior is one row of average weight, so the unit of the weights does not matter."""
        return NumberMeasure(self.criterion, 1.0 if weights is None else float(weights.mean()))

    def findings(self, figures: Floats, answers: Floats) -> dict[str, Floats]:
        expected, events = np.nan_to_num(figures[:, 3:].T) * figures[:, 0]
        events = np.array(list(map(event_count, events, figures[:, 0])))
        return {"events": events, "expected": expected, "ratio": events / expected}


def event_count(events: float, weight: float) -> float:
    """A mean times a weight, as the plain sum of events that it stands for."""
    return float(f"{events:.10g}") if events > TIE * weight else 0.0
