"""Whether a tree's parts fit together."""

import math
from functools import partial
from itertools import chain
from numbers import Real
from typing import Any, cast, get_args

import numpy as np

from purtree.criteria.names import built_ins
from purtree.data.cells import as_levels
from purtree.data.errors import DataError
from purtree.data.features import encode_value
from purtree.prediction.formulas import numbers_of
from purtree.prediction.monotone import check_constraints, check_in_order
from purtree.prediction.table import check_formulas_alone
from purtree.support.checks import require, require_figure
from purtree.targets import target_of
from purtree.targets.target import Target
from purtree.tree.formula import Formula, Term
from purtree.tree.meaning import Meaning, MeaningKind, Origin
from purtree.tree.node import Branch, Leaf, Node, preorder
from purtree.tree.schema import Kind, Schema, codes_of, positions_of
from purtree.tree.splits import (
    Groups,
    MissingPolicy,
    MissingRoute,
    Presence,
    Split,
    Surrogate,
    Threshold,
    is_well_formed,
    n_outcomes,
)
from purtree.tree.stats import Stats
from purtree.tree.whole import CostMatrix, Tree, check_tree


def validate(tree: Tree[Stats]) -> None:
    """Raise `DataError`, naming the node by its number, if a tree is inconsistent.

    Every grown, pruned or edited tree passes: this is for trees built or changed by hand. It checks
    that each split fits its column and its children, that each figure is in range, and that the
    children's weights add up to their parent's. A leaf's class mix or mean may be overridden.
    `dumps`, `save` and `loads` make the same check.

    >>> import attrs, purtree as pt
    >>> tree = pt.grow({"x": [1, 2]}, ["a", "b"], pt.cart())
    >>> try:
    ...     validate(attrs.evolve(tree, root=pt.Leaf(pt.ClassStats((4.0, -1.0)), 0.0)))
    ... except pt.DataError as error:
    ...     print(error)
    This tree is inconsistent: in node 0, 'a count' is -1.0, which is out of range. Mend that.
    """
    check_tree(tree)
    try:
        check_consistent(tree)
    except (ValueError, OverflowError) as error:
        raise DataError(
            f"This tree is inconsistent: {str(error).rstrip('.')}. Mend that."
        ) from None


def check_consistent(tree: Tree[Stats]) -> None:
    """The same, raising ValueError with a clause."""
    _check_schema(tree.schema)
    require(isinstance(tree.root, Leaf | Branch), f"the root is {tree.root!r:.40}")
    _check_meaning(tree.meaning)
    target = target_of(tree)
    _check_costs(tree.costs, len(tree.classes))
    require_figure("shrinkage", tree.shrinkage)
    require_figure("power", tree.power)
    is_class = tree.event is None or tree.event in tree.classes
    require(is_class, f"the event {tree.event!r:.40} is no class")
    if tree.cutoff is not None:
        require_figure("cutoff", tree.cutoff)
        has_event = tree.event is not None and len(tree.classes) > 1
        require(has_event and tree.cutoff <= 1, "the cutoff is no probability of an event")
    are_pairs = all(len(pair) == 2 and isinstance(pair[0], str) for pair in tree.monotone)
    require(are_pairs, "a constraint is no pair")
    check_constraints(tree.monotone, tree.schema, target)
    if tree.origin is not None:
        _check_origin(tree.origin, tree)
    n_outputs = len(tree.classes or tree.meaning.columns) or 1
    needs_answers = tree.meaning.kind != "plain"
    if tree.meaning.kind == "survival":
        n_outputs = 1
    elif tree.meaning.kind == "custom":  # its nodes may all answer their means
        held = [node.answer for node in preorder(tree.root) if isinstance(node.answer, tuple)]
        n_outputs, needs_answers = len(held[0]) if held else n_outputs, bool(held)
    # A branch's weight is only compared with its children's once their own stats have passed.
    check_answer = partial(_check_answer, tree, n_outputs, needs_answers)
    for check in partial(_check_node, target), _check_weights, check_answer, _check_formula:
        for number, node in enumerate(preorder(tree.root)):
            try:
                check(tree.schema, node)
            except (ValueError, OverflowError, TypeError) as error:
                raise ValueError(f"in node {number}, {error}") from None
    if any(node.formula for node in preorder(tree.root)):
        check_formulas_alone(tree, preorder(tree.root))


def _check_schema(schema: Schema) -> None:
    require(isinstance(schema, Schema), f"the schema is {schema!r:.40}")
    for column in *schema.features, schema.target:
        name = column.name
        require(isinstance(name, str), f"a column is named {name!r:.40}")
        is_known = column.kind in get_args(Kind)
        require(is_known, f"{name!r} is of the unknown kind {column.kind!r:.40}")
        if not column.is_categorical:
            require(not column.levels, f"{name!r} has levels, but is no category")
        as_levels(column.levels, name)
        encode_value(column.fill, column)
    n_names = len(positions_of(schema))
    require(0 < len(schema.features) == n_names, "the features are absent or repeat a name")


def _check_costs(costs: object, n_classes: int) -> None:
    def is_one_a_class(values: object) -> bool:
        return isinstance(values, tuple | list) and 0 < len(values) == n_classes

    if costs is None:
        return
    rows = cast("CostMatrix", costs)
    fits = is_one_a_class(rows) and all(is_one_a_class(row) and any(row) for row in rows)
    require(fits, "the costs do not fit the classes")
    for cost in chain(*rows):
        require_figure("a cost", cost)


def _check_origin(origin: Origin, tree: Tree[Stats]) -> None:
    require(origin.criterion in ("", *built_ins()), "the origin's criterion is unknown")
    require(isinstance(origin.keeps_first_split, bool), "keeps_first_split is no truth value")
    require(origin.missing in get_args(MissingPolicy), "the origin's policy is unknown")
    require(all(isinstance(name, str) for name, _ in origin.absent), "a feature's name is no text")
    weights, baseline = origin.class_weights, origin.baseline
    fits = isinstance(weights, tuple) and len(weights) in (0, len(tree.classes))
    fits = fits and isinstance(origin.is_balanced, bool)
    require(fits, "the class weights do not fit the classes")
    fits = isinstance(baseline, tuple) and all(type(p) is tuple and len(p) == 2 for p in baseline)
    require(fits and (baseline or tree.meaning.kind != "survival"), "the baseline is not whole")
    for figure in *weights, *chain(*baseline):
        require_figure("a figure of the origin", figure)
    require((np.diff([(0, 0), *baseline], axis=0) >= 0).all(), "the baseline falls")


def _check_node(target: Target[Any], schema: Schema, node: Node[Stats]) -> None:
    require(isinstance(node.stats, target.stats_type), "the stats are not of the root's type")
    target.check(node.stats)
    require(node.stats.weight > 0, "the weight is zero")
    require_figure("impurity", node.impurity, signed=True)
    if isinstance(node, Branch):
        are_nodes = all(isinstance(child, Leaf | Branch) for child in node.children)
        require(are_nodes, "a child is no node")
        _check_split(node.split, schema)
        require(len(node.children) == n_outcomes(node.split), "the children do not fit the split")
        _check_route(node, schema)
        require_figure("gain", node.gain)


def _check_meaning(meaning: Meaning) -> None:
    is_known = isinstance(meaning, Meaning) and meaning.kind in get_args(MeaningKind)
    require(is_known, "the meaning is unknown")
    names = (meaning.name, *meaning.columns) if isinstance(meaning.columns, tuple) else [None]
    require(all(isinstance(name, str) for name in names), "the meaning's names are no text")
    if meaning.kind == "quantile":
        is_share = isinstance(meaning.quantile, float) and 0 < meaning.quantile < 1
        require(is_share, "the quantile is out of range")
    if meaning.kind == "survival":
        require(len(meaning.columns) == 2, "survival lacks its two columns")


def _check_answer(
    tree: Tree[Stats], n_outputs: int, is_needed: bool, schema: Schema, node: Node[Stats]
) -> None:
    if isinstance(node, Branch) and (constrained := dict(tree.monotone)):
        for surrogate in node.missing.surrogates:
            require(surrogate.split.feature not in constrained, "a monotone feature is a surrogate")
        if isinstance(node.split, Groups) and node.split.feature in constrained:
            check_in_order(node.split, schema[node.split.feature])
    if node.answer is None:
        require(not is_needed, f"the {tree.meaning.name} is absent")
        return
    fits = isinstance(node.answer, tuple) and len(node.answer) == n_outputs
    require(fits, "the answer does not fit the target")
    for number in node.answer:
        require_figure("an answer", number, signed=not tree.classes)
    if tree.classes:
        require(math.isclose(sum(node.answer), 1), "the answer's shares do not add up to 1")


def _check_formula(schema: Schema, node: Node[Stats]) -> None:
    if (formula := node.formula) is None:
        return
    is_formula = isinstance(formula, Formula) and isinstance(formula.terms, tuple)
    require(is_formula and node.answer is None, "the formula is no Formula, or has an answer too")
    require(formula.event in (schema.target.levels or [None]), "the formula's event is no class")
    ends = [end for end in (formula.low, formula.high) if end is not None]
    for figure in formula.intercept, *ends:
        require_figure("a figure of the formula", figure, signed=True)
    require(ends == sorted(ends), "the formula's low is above its high")
    for term in formula.terms:
        _check_term(term, schema)


def _check_term(term: Term, schema: Schema) -> None:
    require(isinstance(term, Term), "a term is no Term")
    require(term.feature in positions_of(schema), f"there is no column {term.feature!r}")
    column, numbers = schema[term.feature], [term.low, term.fill, term.high]
    for figure in term.slope, term.mean, term.gain, *(numbers if term.level is None else ()):
        require_figure(f"a figure of the term of {column.name}", figure, signed=True)
    if term.level is not None:
        require(term.level in codes_of(column), f"{column.name!r} has no level {term.level!r:.40}")
        return
    fill, low, high = numbers_of(term)
    require(column.kind in ("real", "integer"), f"{column.name!r} is no number, so it has no slope")
    require(low <= fill <= high, f"the fill of {column.name!r} is not from its low to its high")


def _check_weights(schema: Schema, node: Node[Stats]) -> None:
    if isinstance(node, Branch):
        below = sum(child.stats.weight for child in node.children)
        adds_up = math.isclose(below, node.stats.weight, rel_tol=1e-6)
        require(adds_up, "the children's weights do not add up")


def _check_split(split: Split, schema: Schema) -> None:
    require(isinstance(split, Split), "the split is no Threshold, Groups or Presence")
    require(split.feature in positions_of(schema), f"there is no column {split.feature!r}")
    column = schema[split.feature]
    if isinstance(split, Threshold):
        require(not column.is_categorical, f"{column.name!r} has levels, so it takes no threshold")
        is_number = isinstance(split.value, Real) and not isinstance(split.value, bool)
        require(is_number and split.value < math.inf, f"the threshold is {split.value!r:.40}")
        column.decode(split.value)
    elif isinstance(split, Groups):
        require(column.is_categorical, f"{column.name!r} has no levels to group")
        for level in set(chain(*split.groups)).difference(codes_of(column)):
            raise ValueError(f"{column.name!r} has no level {level!r:.40}")
        fault = "the groups overlap, or do not fit the rule for unseen levels"
        require(is_well_formed(split), fault)


def _check_route(branch: Branch[Stats], schema: Schema) -> None:
    def check_child(child: object) -> None:
        is_whole = isinstance(child, int) and not isinstance(child, bool)
        exists = is_whole and child in range(len(branch.children))
        require(exists, f"there is no child {child!r:.40}")

    route = branch.missing
    require(isinstance(route, MissingRoute), "`missing` is no MissingRoute")
    if route.to not in ("blend", "stop"):
        check_child(route.to)
    require_figure("weight", route.weight)
    if isinstance(branch.split, Presence):
        require(route.to == 1 and not route.surrogates, "missing values miss their child")
    for surrogate in route.surrogates:
        require(isinstance(surrogate, Surrogate), "a surrogate is no Surrogate")
        _check_split(surrogate.split, schema)
        fits = len(surrogate.children) == n_outcomes(surrogate.split)
        fits = fits and not isinstance(surrogate.split, Presence)
        require(fits, "a surrogate's children do not fit its split")
        for child in surrogate.children:
            check_child(child)
        require_figure("agreement", surrogate.agreement)
        require_figure("adjusted", surrogate.adjusted)
