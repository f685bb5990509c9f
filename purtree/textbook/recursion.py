"""The general grower: the recursion of `growing.py`, for any recipe and any table."""

from __future__ import annotations

from functools import partial

from purtree.data.rows import Declared
from purtree.data.tables import Table, Values
from purtree.growth.preparation import read_problem
from purtree.growth.recipe import Recipe, least_gain, refuse_max_terms
from purtree.support.arrays import TIE
from purtree.support.composition import pipe
from purtree.support.trampoline import within_pythons_depth
from purtree.textbook.choice import Trial, as_given, candidates_on, choose, fall_in_impurity
from purtree.textbook.examples import Examples, divide_examples, route_for_missing
from purtree.tree.node import Branch, Leaf, Node
from purtree.tree.stats import S, Stats
from purtree.tree.whole import NodePath, Tree


def grow_node(examples: Examples, recipe: Recipe[Stats], path: NodePath = ()) -> Node[Stats]:
    """The subtree for the examples that reach a node."""
    leaf = Leaf(examples.stats, examples.impurity, examples.answer)
    if recipe.first_split and not path:
        chosen = as_given(examples, recipe, recipe.first_split)
    elif (best := best_split(examples, recipe, path)) is not None:
        chosen = best
    else:
        return leaf

    parts = divide_examples(examples, chosen.branch)
    children = tuple(grow_node(part, recipe, (*path, i)) for i, part in enumerate(parts))
    route = route_for_missing(examples, chosen.split, chosen.missing_to, parts, recipe.missing)
    gain = fall_in_impurity(examples, parts, chosen)
    return Branch(leaf.stats, leaf.impurity, chosen.split, children, route, gain, leaf.answer)


def best_split(examples: Examples, recipe: Recipe[Stats], path: NodePath) -> Trial | None:
    """None if the node is to be a leaf."""
    if must_stop(examples, recipe, len(path)):
        return None
    chosen = pipe(
        examples.features,
        partial(map, partial(candidates_on, examples, recipe)),  # every split on each feature
        list,
        partial(choose, examples, recipe, path),  # the best on each, and then the best of those
    )
    return chosen if chosen and chosen.gain >= least_gain(recipe) - examples.tolerance else None


def must_stop(examples: Examples, recipe: Recipe[Stats], depth: int) -> bool:
    return (
        examples.is_pure
        or depth == recipe.max_depth
        or examples.n_rows <= (recipe.min_split - 1) * (1 + TIE)
        or (recipe.min_impurity > 0 and examples.impurity < recipe.min_impurity * (1 - TIE))
    )


def grow(
    X: Table,
    y: str | Values,
    recipe: Recipe[S],
    *,
    weights: str | Values | None = None,
    categorical: Declared = (),
) -> Tree[S]:
    """The tree that `purtree.grow` gives, by the plain recursion.

    It follows the policies "fractional", "learned", "impute" and "drop" for missing values, but
    not "surrogate". Python's limit on recursion holds it to a depth of some hundreds.

    >>> import purtree as pt
    >>> melons = pt.datasets.watermelon()
    >>> grow(melons, "好瓜", pt.id3()) == pt.grow(melons, "好瓜", pt.id3())
    True
    """
    refuse_max_terms(recipe, "The textbook grower", "use purtree.grow")
    if recipe.missing == "surrogate":
        raise ValueError(
            "The textbook grower has no missing='surrogate'. Use purtree.grow, or one of "
            "'fractional', 'learned', 'impute' and 'drop'."
        )
    problem = read_problem(X, y, recipe, weights, categorical)
    with within_pythons_depth():
        root = grow_node(Examples.of(problem, recipe.split_numeric), problem.recipe)
    return problem.tree(root)
