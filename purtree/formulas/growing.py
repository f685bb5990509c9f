"""The recursion. It gives a tree's splits one by one, always the one that saves most."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from heapq import merge
from typing import TypeAlias

import numpy as np
from attrs import evolve, frozen

from purtree.formulas.sample import LINEAR, Sample
from purtree.formulas.selection import Model, model_of
from purtree.formulas.splitting import Question, best_question, forced_question
from purtree.growth.grown import leaves_of
from purtree.tree.node import Branch, Leaf, Node
from purtree.tree.schema import positions_of
from purtree.tree.splits import MissingRoute
from purtree.tree.stats import Stats
from purtree.tree.whole import NodePath

_DEEPEST = 100  # each depth takes a few of Python's frames
_LEAST_SHARE = 1e-4  # of the target's variance. A split that saves less only mends rounding.

# The split for a node, given its path, or None for a leaf.
Ask: TypeAlias = Callable[[Model, NodePath], Question | None]


@frozen(eq=False, slots=False)
class Step:
    """The leaf at the `path`, which has this `model`, is split by the `question`."""

    path: NodePath
    model: Model
    question: Question

    def divided(self, sample: Sample) -> list[Sample]:
        return sample.divided(self.question.split, self.question.missing_to)

    @cached_property
    def children(self) -> list[Model]:
        return [model_of(part, self.model.formula) for part in self.divided(self.model.sample)]


def steps_below(model: Model, path: NodePath, ask: Ask) -> Iterator[Step]:
    """This node's split, and then its children's steps, merged so that the best comes next.

    A generator works only when it is asked to, so the tree grows no further than it is read.
    """
    if question := ask(model, path):
        yield (step := Step(path, model, question))
        below = (steps_below(child, (*path, k), ask) for k, child in enumerate(step.children))
        yield from merge(*below, key=lambda step: -step.question.saving)


def steps_from(root: Model) -> Iterator[Step]:
    """The steps of a whole tree, within the recipe's limits."""
    sample, recipe = root.sample, root.sample.problem.recipe
    deepest = min(_DEEPEST if recipe.max_depth is None else recipe.max_depth, _DEEPEST)
    least_saving = 0.0
    if sample.family is LINEAR:
        least_saving = _LEAST_SHARE * plain_leaf(sample).impurity * sample.weights.sum()

    def ask(model: Model, path: NodePath) -> Question | None:
        if recipe.first_split and not path:
            return forced_question(model, recipe.first_split)
        return best_question(model, least_saving) if len(path) < deepest else None

    return steps_below(root, (), ask)


def subtree(model: Model, path: NodePath, steps: Mapping[NodePath, Step]) -> Node[Stats]:
    """The node of this model, after these steps."""
    leaf, sample = _leaf(model), model.sample
    if not (step := steps.get(path)):
        return leaf
    children = tuple(subtree(child, (*path, k), steps) for k, child in enumerate(step.children))
    remaining = sum(c.impurity * (c.stats.weight / leaf.stats.weight) for c in children)
    split, missing_to, _ = step.question
    values = sample.column(positions_of(sample.problem.rows.schema)[split.feature])
    route = MissingRoute(missing_to, float(sample.weights @ np.isnan(values)))
    gain = max(leaf.impurity - remaining, 0.0)
    return Branch(leaf.stats, leaf.impurity, split, children, route, gain, None, leaf.formula)


def _leaf(model: Model) -> Leaf[Stats]:
    """The formula's terms share what it saves of the impurity, by their squared strengths."""
    leaf, formula = plain_leaf(model.sample), model.formula
    per_bit = 1 if model.sample.family is LINEAR else 2 * math.log(2)  # entropy is in bits
    saving = max(leaf.impurity - model.sample.loss(model.sums) / leaf.stats.weight / per_bit, 0.0)
    whole = sum(term.gain for term in formula.terms)
    terms = tuple(evolve(term, gain=saving * term.gain / whole) for term in formula.terms)
    return evolve(leaf, formula=evolve(formula, terms=terms))


def plain_leaf(sample: Sample) -> Leaf[Stats]:
    """With the same stats and impurity as in any other tree."""
    problem = sample.problem
    y, whole = problem.rows.target[sample.row], np.array([0, len(sample)])
    totals = problem.objective.measure.totals(y, sample.weights, whole)
    return next(leaves_of(totals, whole[:1], problem.target))
