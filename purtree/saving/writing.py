"""Writing a tree as JSON. docs/exports.md describes the format."""

import json
import math
import os
from datetime import date, datetime

import numpy as np
from attrs import asdict

from purtree.prediction.table import node_table
from purtree.saving.validity import validate
from purtree.support.files import write_atomically
from purtree.tree.formula import Formula
from purtree.tree.meaning import PLAIN
from purtree.tree.node import Branch, Node
from purtree.tree.schema import Column, Label, Schema, codes_of
from purtree.tree.splits import Groups, Split, Threshold
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

VERSION = 5


def dumps(tree: Tree[Stats]) -> str:
    """The tree as strict JSON, one line a node. `loads` gives an equal tree back.

    A tree that `validate` refuses is refused here, so nothing is written that would not load.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.datasets.weather(), "play", pt.id3())
    >>> pt.loads(dumps(tree)) == tree
    True
    """
    validate(tree)
    schema, table, version = tree.schema, node_table(tree), _least_version(tree)
    nodes = [_node(node, table.children(index), schema) for index, node in enumerate(table.nodes)]
    fields = {
        "format": _json("purtree"),
        "version": _json(version),
        "target": _json(_column(schema.target)),
        "features": _lines(list(map(_column, schema.features))),
        "costs": _json(tree.costs),
        "shrinkage": _json(tree.shrinkage),
        **{name: _json(value) for name, value in _further_fields(tree, version).items()},
        "nodes": _lines(nodes),
    }
    return "{\n" + ",\n".join(f'"{name}": {text}' for name, text in fields.items()) + "\n}\n"


def save(tree: Tree[Stats], path: str | os.PathLike[str]) -> None:
    """Write `dumps(tree)` to a file, atomically: a failure leaves any old file as it was."""
    write_atomically(path, dumps(tree))


def _least_version(tree: Tree[Stats]) -> int:
    """So a tree from an older file is written as it was."""
    if node_table(tree).formulas:
        return 5
    if tree.cutoff is not None or (tree.origin and tree.origin.keeps_first_split):
        return 4
    if tree.origin:
        return 3
    holds_answers = any(node.answer for node in node_table(tree).nodes)
    is_plain = tree.event is None and not tree.monotone and tree.meaning == PLAIN
    return 2 if holds_answers or not is_plain or (tree.classes and tree.shrinkage) else 1


def _further_fields(tree: Tree[Stats], version: int) -> dict[str, object]:
    """The remarks change no answer, so a reader of version 1 may pass over them."""
    remarks = {"weighted": tree.weighted, "power": tree.power}
    fields: dict[str, object] = {name: value for name, value in remarks.items() if value}
    if version >= 2:
        meaning = asdict(tree.meaning)
        fields |= {"event": _label(tree.event), "monotone": tree.monotone, "meaning": meaning}
    if version >= 4:
        fields |= {"cutoff": tree.cutoff, "origin": None}
    if tree.origin:
        absent = [(name, _label(value)) for name, value in tree.origin.absent]
        fields["origin"] = origin = asdict(tree.origin, recurse=False) | {"absent": absent}
        if version < 4:
            del origin["keeps_first_split"]
    return fields


def _json(value: object) -> str:
    return json.dumps(value, allow_nan=False, default=np.generic.item)


def _lines(items: list[dict[str, object]]) -> str:
    return "[\n" + ",\n".join(f"  {_json(item)}" for item in items) + "\n]"


def _label(label: Label | None) -> object:
    """Whatever JSON lacks, or other readers would round, goes as text under its type's name."""
    if isinstance(label, date):
        return {"timestamp" if isinstance(label, datetime) else "date": label.isoformat()}
    if isinstance(label, float) and math.isinf(label):
        return {"float": str(label)}
    return {"integer": str(label)} if isinstance(label, int) and abs(label) > 2**53 else label


def _column(column: Column) -> dict[str, object]:
    levels = list(map(_label, column.levels))
    return {"name": column.name, "kind": column.kind, "levels": levels, "fill": _label(column.fill)}


def _split(split: Split, schema: Schema) -> dict[str, object]:
    if isinstance(split, Threshold):
        return {"kind": "threshold", "feature": split.feature, "value": _label(float(split.value))}
    if isinstance(split, Groups):
        code_of = codes_of(schema[split.feature])
        groups = [[code_of[level] for level in group] for group in split.groups]
        levels = {"groups": groups, "unseen": split.unseen}
        return {"kind": "groups", "feature": split.feature, **levels}
    return {"kind": "presence", "feature": split.feature}


def _formula(formula: Formula) -> dict[str, object]:
    terms = [asdict(term) | {"level": _label(term.level)} for term in formula.terms]
    return asdict(formula, recurse=False) | {"terms": terms, "event": _label(formula.event)}


def _node(node: Node[Stats], children: range, schema: Schema) -> dict[str, object]:
    fields: dict[str, object] = asdict(node.stats) | {"impurity": node.impurity}
    fields |= {"answer": node.answer} if node.answer else {}
    fields |= {"formula": _formula(node.formula)} if node.formula else {}
    if not isinstance(node, Branch):
        return fields
    surrogates = [
        asdict(each, recurse=False) | {"split": _split(each.split, schema)}
        for each in node.missing.surrogates
    ]
    return fields | {
        "split": _split(node.split, schema),
        "gain": node.gain,
        "children": list(children),
        "missing": {"to": node.missing.to, "weight": node.missing.weight, "surrogates": surrogates},
    }
