"""Trees as flat arrays of children, routes and answers. That is enough to prune and score them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from purtree.data.rows import Targets
from purtree.prediction.outline import Outline
from purtree.prediction.questions import MissingRoutes, Questions
from purtree.prediction.routing import Routes
from purtree.support.arrays import Floats
from purtree.targets.target import Target
from purtree.tree.schema import Schema


@frozen(eq=False, slots=False)
class Forest(Outline):
    schema: Schema
    target: Target[Any]
    figures: Floats  # [index, figure]
    impurity: Floats
    own_answers: Floats  # [index, output], before any shrinkage
    # Makes the branches' splits and routes for missing values. Pruning alone needs neither.
    asked: Callable[[], tuple[Questions, MissingRoutes]]

    @cached_property
    def routes(self) -> Routes:
        is_branch, below = ~self.is_leaf, slice(self.n_roots, None)
        share_of_parent = np.ones(len(self))
        share_of_parent[below] = (
            self.weight[below] / self.child_sums(self.weight)[self.parent[below]]
        )
        question = np.where(is_branch, is_branch.cumsum() - 1, -1)
        return Routes(question, *self.asked(), self.first_child, self.n_children, share_of_parent)

    @cached_property
    def tested(self) -> tuple[str, ...]:
        """The features that any split or surrogate asks about."""
        asked = np.append(self.routes.questions.feature, self.routes.if_missing.questions.feature)
        return tuple(self.schema.features[f].name for f in np.unique(asked).tolist())

    @cached_property
    def weight(self) -> Floats:
        return self.target.weights(self.figures)

    @cached_property
    def adjusted_weight(self) -> Floats:
        return self.target.adjusted_weights(self.figures)

    @cached_property
    def answers(self) -> Floats:
        """`[index, output]`"""
        return self.own_answers

    @cached_property
    def predictions(self) -> Targets:
        return self.target.decide(self.answers)

    def shrunk_answers(self, strength: float) -> Floats:
        """The answers if a step down from a node of weight N counts N / (N + strength) times."""
        own = self.own_answers
        if not strength:
            return own
        held_back = strength / (strength + self.weight[self.parent])
        held_back[: self.n_roots] = 0
        return own + self.path_sums((own[self.parent] - own) * held_back[:, None])
