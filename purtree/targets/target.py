"""What growth, pruning, prediction and the exports ask of a kind of target."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, ClassVar, Generic, Self, TypeAlias

import numpy as np
from attrs import evolve, fields_dict, frozen
from numpy.typing import NDArray

from purtree.criteria.regression import power_of
from purtree.data.rows import Rows, Targets
from purtree.support.arrays import Floats
from purtree.support.by_value import many
from purtree.targets.measure import Measure
from purtree.tree.meaning import PLAIN, Meaning, Origin
from purtree.tree.node import Node
from purtree.tree.schema import Column, Label, Schema
from purtree.tree.stats import S, Stats
from purtree.tree.whole import CostMatrix, Tree

# Maps the rows' targets, and their answers `[row, output]`, to what each row loses.
Loss: TypeAlias = Callable[[Targets, Floats], Floats]


@frozen(eq=False)
class Target(ABC, Generic[S]):
    """The target of one tree.

    A node's *figures* are the numbers in its stats. Its *answer* is the numbers that it outputs,
    such as class shares or a mean; answers can be blended and shrunk. A *prediction* is what an
    answer comes to, such as a class's number.
    """

    task: ClassVar[str]  # as in `Recipe.task`
    stats_type: ClassVar[type]  # a frozen attrs class, whose fields are also a saved node's
    reads_table: ClassVar[bool] = False  # it is given `ManyCells`, in place of one column's

    column: Column
    costs: CostMatrix | None = None
    event: Label | None = None
    meaning: Meaning = PLAIN
    weighted: bool = False
    power: float = 0.0
    origin: Origin | None = None
    cutoff: float | None = None
    criterion: Any = None  # known only while the tree is trained

    @property
    def class_weights(self) -> tuple[float, ...]:
        """The factor by which each class's training rows were weighted, if any were."""
        return self.origin.class_weights if self.origin else ()

    @classmethod
    def serves(cls, criterion: object, is_several: bool) -> bool:
        """Whether this is the kind for a recipe of its task, and a target of one column or more."""
        return True

    @classmethod
    def describes(cls, tree: Tree[Stats]) -> bool:
        return type(tree.root.stats) is cls.stats_type

    def trained(self, criterion: Any, rows: Rows) -> Self:
        """The target as this criterion is about to see it."""
        return evolve(self, criterion=criterion, power=power_of(criterion))

    def tree(self, root: Node[S], schema: Schema, monotone: tuple[tuple[str, int], ...]) -> Tree[S]:
        return Tree(
            root,
            schema,
            self.costs,
            event=self.event,
            monotone=monotone,
            meaning=self.meaning,
            weighted=self.weighted,
            power=self.power,
            origin=self.origin,
        )

    # Rows

    @classmethod
    @abstractmethod
    def check_criterion(cls, criterion: object) -> None: ...

    @staticmethod
    @abstractmethod
    def read(cells: Any, weights: Floats | None) -> tuple[Column, Targets]:
        """Check and encode the targets of training rows."""

    @abstractmethod
    def read_new(self, cells: Any) -> tuple[Column, Targets]:
        """The same for rows to be scored."""

    @abstractmethod
    def measure(self, y: Targets, weights: Floats | None) -> Measure:
        """The criterion, made ready to grow a tree on these targets."""

    def prepared(self, rows: Rows) -> Rows:
        """The rows with their targets in the form that is grown on and scored."""
        return rows

    # Stats

    def stats(self, figures: Floats) -> list[S]:
        """From `figures[node, figure]`."""
        return many(self.stats_type, *figures.T.tolist())

    def figures(self, stats: Sequence[S]) -> Floats:
        return np.array(list(map(attrgetter(*fields_dict(self.stats_type)), stats)), dtype=float)

    def weights(self, figures: Floats) -> Floats:
        return figures[:, 0]

    def adjusted_weights(self, figures: Floats) -> Floats:
        """What the impurities of a tree's nodes, the root first, are multiplied by."""
        return self.weights(figures)

    @abstractmethod
    def check(self, stats: S) -> None:
        """Raise ValueError if a node of this target cannot have these stats."""

    @abstractmethod
    def row_sums(self, y: Targets, figures: Floats) -> Floats:
        """What new rows add up to, `[sum, row]`, given the figures of the node that each is at."""

    def recounted(self, sums: Floats, figures: Floats) -> Floats:
        """The figures of those rows, from their weighted sums `[sum, node]`."""
        return sums.T

    @abstractmethod
    def findings(self, figures: Floats, answers: Floats) -> dict[str, Floats]:
        """What a table of segments says of each node, the root first. It may have no rows."""

    def row_findings(self, y: Floats, weights: Floats, answer: Floats) -> dict[str, float]:
        """What that table says besides of given rows that end at one node, by their targets."""
        return {}

    # Answers

    def output_names(self, n_outputs: int) -> list[str]:
        """What the numbers of an answer are called in an export."""
        return ["prediction"]

    @abstractmethod
    def answers(self, figures: Floats) -> Floats:
        """`[node, output]`"""

    def decide(self, answers: Floats) -> Targets:
        """The predictions `[...]` for answers `[..., output]`."""
        return answers[..., 0]

    def labels(self, predictions: Targets) -> NDArray[np.generic]:
        """The predictions as a user gets them."""
        return predictions

    @abstractmethod
    def losses(self, truth: Targets, predictions: Targets) -> Floats:
        """What each row's prediction loses."""

    def training_losses(self, figures: Floats, impurity: Floats) -> Floats:
        """The total of `losses` over each node's own rows, were it a leaf."""
        return self.weights(figures) * impurity

    def answer_losses(self) -> dict[str, Loss]:
        """The losses that cross-validation can be asked for by name."""

        def error(truth: Targets, answers: Floats) -> Floats:
            return self.losses(truth, self.decide(answers))

        return {"error": error, "deviance": error}

    @property
    def followed(self) -> int:
        """The output that a constraint or a colour follows."""
        return 0
