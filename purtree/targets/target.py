"""What growth, pruning, prediction and the exports ask of a kind of target."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, ClassVar, Generic, TypeAlias

import numpy as np
from attrs import fields_dict, frozen
from numpy.typing import NDArray

from purtree.data.cells import Cells
from purtree.data.rows import Targets
from purtree.support.arrays import Floats
from purtree.support.bulk import many
from purtree.targets.measure import Measure
from purtree.tree.schema import Column, Label
from purtree.tree.stats import S
from purtree.tree.whole import CostMatrix

# How a name or a value is to be written.
Show: TypeAlias = Callable[[Label | None], str]


@frozen(eq=False)
class Target(ABC, Generic[S]):
    """The target of one tree.

    A node's *figures* are the numbers in its stats. Its *answer* is the numbers that it outputs,
    such as class shares or a mean; answers can be blended and shrunk. A *prediction* is what an
    answer comes to, such as a class's number.
    """

    task: ClassVar[str]  # as in `Recipe.task`
    stats_type: ClassVar[type]  # a frozen attrs class, whose fields are also a saved node's

    column: Column
    costs: CostMatrix | None = None

    # Rows

    @classmethod
    @abstractmethod
    def check_criterion(cls, criterion: object) -> None: ...

    @staticmethod
    @abstractmethod
    def read(cells: Cells, weights: Floats | None) -> tuple[Column, Targets]:
        """Check and encode the targets of training rows."""

    @abstractmethod
    def read_new(self, cells: Cells) -> tuple[Column, Targets]:
        """The same for rows to be scored."""

    @abstractmethod
    def measure(self, criterion: Any, y: Targets, weights: Floats | None) -> Measure:
        """The criterion, made ready to grow a tree on these targets."""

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

    # Answers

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

    @abstractmethod
    def training_losses(self, figures: Floats) -> Floats:
        """The total of `losses` over each node's own rows, were it a leaf."""

    # Words

    @abstractmethod
    def answer_text(self, answer: Floats, root: S, show: Show, digits: int = 6) -> str: ...

    @abstractmethod
    def evidence_text(self, stats: S, root: S, show: Show, *, shrunk: bool) -> str:
        """What follows a node's size, with its punctuation: ": yes ×3, no ×1"."""

    @abstractmethod
    def certainty_text(self, stats: S, answer: Floats, size: str = "") -> str:
        """In a few words, how well a node's rows bear out its answer; with `size`, how many."""

    def conclusion_text(self, answer: Floats, root: S, show: Show) -> str:
        """What follows "So the target is" in an explanation."""
        return f"{self.answer_text(answer, root, show)}."
