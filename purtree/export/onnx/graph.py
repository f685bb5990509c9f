"""The ONNX graph: it encodes the columns, finds a node, and looks up that node's answer.

ONNX's `TreeEnsemble` finds the node by two-way threshold tests. A split on levels is asked
beforehand, by a lookup, and the tree then tests the outcome's number. The operator's own sets would
do, but onnxruntime copies a subtree for each member of a set.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import onnx
from attrs import define, field
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from purtree.data.errors import DataError
from purtree.data.features import Matrix
from purtree.data.scalars import as_number, family_of_column, spellings
from purtree.prediction.formulas import bounds_of, numbers_of
from purtree.prediction.routing import Visits, step
from purtree.prediction.table import NodeTable
from purtree.support.arrays import TIE, Ints
from purtree.targets.classes import least_flagged
from purtree.tree.formula import Formula
from purtree.tree.schema import Column, Schema, codes_of, positions_of
from purtree.tree.splits import Threshold

_ML = "ai.onnx.ml"
_OUTPUTS = ("prediction", "probabilities")


class Test(NamedTuple):
    """`low` and `high` are a test's position, or the complement `~index` of a node that answers."""

    feature: int
    threshold: float
    takes_missing_low: bool
    low: int
    high: int


@define
class _Graph:
    """Its own values are named by number, after a prefix that begins no column's name."""

    prefix: str
    nodes: list[onnx.NodeProto] = field(factory=list)

    def add(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"{self.prefix}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, values: ArrayLike) -> str:
        return self.add("Constant", value=_tensor(values))


def model_of(table: NodeTable, description: str) -> onnx.ModelProto:
    columns = [table.schema[name] for name in table.tested] or [table.schema.features[0]]
    for column in columns:
        _check(column)
    graph = _Graph("_" * max(len(c.name) - len(c.name.lstrip("_")) + 1 for c in columns))
    features, feature_of = _features(graph, table, columns)
    index = _ending(graph, tests_of(table, feature_of), features)
    # Each node's label, or with formulas each class.
    listed = (table.formulas and table.schema.target.levels) or table.labels
    labels = np.array(listed)
    if labels.dtype.kind not in "biuf":
        labels = np.array(list(map(str, listed)), dtype=object)
    if table.formulas:
        results = _by_formulas(graph, table, index, labels)
    else:
        by_node = [labels, table.answers][: 1 + bool(table.schema.target.levels)]
        results = [graph.add("Gather", graph.constant(values), index) for values in by_node]
    outputs = []
    for name, result, like in zip(_OUTPUTS, results, (labels, table.answers), strict=False):
        kind, shape = _tensor(like).data_type, ["row", *like.shape[1:]]
        graph.add("Identity", result, name=name)
        outputs.append(helper.make_tensor_value_info(name, kind, shape))
    types = {c.name: TensorProto.STRING if _is_text(c) else TensorProto.DOUBLE for c in columns}
    inputs = [helper.make_tensor_value_info(name, kind, ["row"]) for name, kind in types.items()]
    return helper.make_model(
        helper.make_graph(graph.nodes, "tree", inputs, outputs),
        producer_name="purtree",
        doc_string=description,
        ir_version=10,
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(_ML, 5)],
    )


def _features(graph: _Graph, table: NodeTable, columns: list[Column]) -> tuple[str, dict[int, int]]:
    """The operator's input `[row, feature]`, and the feature that each branch tests."""
    blocks, feature_of, width = [], dict[int, int](), 0
    for column in columns:
        if column.is_categorical:
            outcomes, places = lookups(table, column)
            by_code = graph.constant(outcomes.astype(np.float64))
            blocks.append(graph.add("Gather", by_code, _codes(graph, column)))
        else:
            places = dict.fromkeys(branches_on(table, column), 0)
            blocks.append(graph.add("Unsqueeze", column.name, graph.constant([1])))
        feature_of |= {index: width + place for index, place in places.items()}
        width += max(places.values(), default=0) + 1
    return graph.add("Concat", *blocks, axis=1), feature_of


def _codes(graph: _Graph, column: Column) -> str:
    n_levels = len(column.levels)
    codes: Mapping[Any, int]
    if _is_text(column):
        spelled = {text: n for n, level in enumerate(column.levels) for text in spellings(level)}
        codes = spelled | dict(codes_of(column)) | {"": n_levels + 1}
        keys = np.array(list(codes), dtype=object)
    else:
        numbers = {as_number(level, column.name): code for level, code in codes_of(column).items()}
        codes = numbers | {math.nan: n_levels + 1}
        keys = np.array(list(codes))
    return graph.add(
        "LabelEncoder",
        column.name,
        domain=_ML,
        keys_tensor=_tensor(keys),
        values_tensor=_tensor(list(codes.values())),
        default_tensor=_tensor([n_levels]),
    )


def _ending(graph: _Graph, tests: list[Test], features: str) -> str:
    feature, threshold, takes_missing_low, low, high = zip(*tests, strict=True)
    # Each side of each test has a leaf of its own number. So a root's two children never share
    # one, which onnxruntime 1.21 to 1.23 would take for a lone leaf.
    ways = np.array([low, high])
    ids = np.where(ways < 0, np.arange(ways.size).reshape(2, -1), ways).tolist()
    found = graph.add(
        "TreeEnsemble",
        features,
        domain=_ML,
        n_targets=1,
        tree_roots=[0],
        nodes_featureids=feature,
        nodes_modes=_tensor(np.zeros(len(tests), dtype=np.uint8)),  # each is <=
        nodes_splits=_tensor(np.array(threshold, dtype=np.float64)),
        nodes_missing_value_tracks_true=list(map(int, takes_missing_low)),
        nodes_truenodeids=ids[0],
        nodes_trueleafs=[int(way < 0) for way in low],
        nodes_falsenodeids=ids[1],
        nodes_falseleafs=[int(way < 0) for way in high],
        leaf_targetids=[0] * ways.size,
        leaf_weights=_tensor((~ways).ravel().astype(np.float64)),
    )
    return graph.add("Cast", graph.add("Squeeze", found, graph.constant([1])), to=TensorProto.INT64)


def _by_formulas(graph: _Graph, table: NodeTable, index: str, labels: ArrayLike) -> list[str]:
    """The prediction, and any probabilities. Every formula is worked out for every row."""
    target = table.target
    answer = graph.add("Gather", graph.constant(table.answers[:, target.followed]), index)
    for node, formula in table.final_formulas.items():
        value = _formula_value(graph, formula, table.schema)
        if formula.event is not None:
            one, odds_against = graph.constant(1.0), graph.add("Exp", graph.add("Neg", value))
            value = graph.add("Div", one, graph.add("Add", one, odds_against))
        answer = graph.add("Where", graph.add("Equal", index, graph.constant(node)), value, answer)
    if not target.column.levels:
        return [answer]
    # Without a cut-off, a tie goes to the first class.
    even = 0.5 + (TIE if target.followed else -TIE) / 2
    least = even if target.cutoff is None else least_flagged(float(target.cutoff))
    is_event = graph.add("GreaterOrEqual", answer, graph.constant(least))
    code = graph.add(
        "Where", is_event, *map(graph.constant, (target.followed, 1 - target.followed))
    )
    chances = [answer, graph.add("Sub", graph.constant(1.0), answer)][
        :: -1 if target.followed else 1
    ]
    columns = (graph.add("Unsqueeze", chance, graph.constant([1])) for chance in chances)
    return [
        graph.add("Gather", graph.constant(labels), code),
        graph.add("Concat", *columns, axis=1),
    ]


def _formula_value(graph: _Graph, formula: Formula, schema: Schema) -> str:
    total = graph.constant(float(formula.intercept))
    for term in formula.terms:
        column = schema[term.feature]
        if term.level is None:
            fill, low, high = map(graph.constant, numbers_of(term))
            filled = graph.add(
                "Where", graph.add("Equal", column.name, column.name), column.name, fill
            )
            value = graph.add("Clip", filled, low, high)
        else:
            code = graph.constant(codes_of(column)[term.level])
            is_level = graph.add("Equal", _codes(graph, column), code)
            value = graph.add("Cast", is_level, to=TensorProto.DOUBLE)
        total = graph.add("Add", total, graph.add("Mul", graph.constant(float(term.slope)), value))
    return graph.add("Clip", total, *map(graph.constant, bounds_of(formula)))


def _check(column: Column) -> None:
    if column.name in ("", *_OUTPUTS):
        raise DataError(
            f"An ONNX input cannot be named {column.name!r}. Rename that column, and fit again."
        )
    if "" in column.levels:
        raise DataError(
            f"Column {column.name!r} has empty text as a level, which in ONNX means missing. "
            f"Rename that level, and fit again."
        )


def _is_text(column: Column) -> bool:
    return family_of_column(column) == "text"


def _tensor(values: ArrayLike) -> TensorProto:
    return numpy_helper.from_array(np.asarray(values))


def lookups(table: NodeTable, column: Column) -> tuple[Ints, dict[int, int]]:
    """The distinct outcomes `[code, lookup]` of a column's splits, and each such node's lookup.

    After the levels' codes come one for a new level and one for missing. The last outcome stops.
    """
    values, outcomes = np.append(np.arange(len(column.levels) + 1), np.nan), {}
    code = np.arange(len(values))
    rows = Matrix.of([values], len(code), np.zeros(len(table.schema.features), dtype=np.intp))
    for index in branches_on(table, column):
        stops, onward = step(table.routes, Visits(code, code * 0 + index), rows, divide=False)
        outcome = stops * table.n_children[index]
        outcome[onward.row] = onward.node - table.first_child[index]
        outcomes[index] = tuple(outcome.tolist())
    places = {own: place for place, own in enumerate(dict.fromkeys(outcomes.values()))}
    listed = np.array(list(places) or [(0,) * len(code)])
    return listed.T, {index: places[own] for index, own in outcomes.items()}


def branches_on(table: NodeTable, column: Column) -> list[int]:
    is_asked = table.routes.splits.feature == positions_of(table.schema)[column.name]
    indices: list[int] = (~table.is_leaf).nonzero()[0][is_asked].tolist()
    return indices


def tests_of(table: NodeTable, feature_of: dict[int, int]) -> list[Test]:
    """The first is the root. `feature_of` gives each branch's column in the operator's input."""
    branches = (~table.is_leaf).nonzero()[0].tolist()
    place = {index: n for n, index in enumerate(branches)}
    tests = [Test(0, 0.0, True, ~0, ~0)] * max(len(branches), 1)

    def among(feature: int, first: int, ways: list[int]) -> Test:
        """Halve the outcomes, which are numbered from `first`."""
        half = len(ways) // 2
        sides = []
        for start, side in (first, ways[:half]), (first + half, ways[half:]):
            if len(side) > 1:
                tests.append(among(feature, start, side))
            sides.append(side[0] if len(side) == 1 else len(tests) - 1)
        return Test(feature, first + half - 0.5, False, *sides)

    for index, node in zip(branches, table.branches, strict=True):
        ways, split = [place.get(child, ~child) for child in table.children(index)], node.split
        if table.schema[split.feature].is_categorical:
            stops = "stop" in (getattr(split, "unseen", ""), node.missing.to)
            tests[place[index]] = among(feature_of[index], 0, ways + ([~index] if stops else []))
        else:
            threshold = split.value if isinstance(split, Threshold) else math.inf
            if node.missing.to == "stop":  # a first test passes on every value that is known
                tests.append(Test(feature_of[index], threshold, False, *ways))
                threshold, ways = math.inf, [len(tests) - 1, ~index]
            tests[place[index]] = Test(feature_of[index], threshold, node.missing.to == 0, *ways)
    return tests
