"""Writing a tree as JSON. docs/exports.md describes the format."""

import json
import math
import os
from datetime import date, datetime

import numpy as np
from attrs import asdict

from purtree.inspection.validity import validate
from purtree.prediction.table import node_table
from purtree.support.files import write_atomically
from purtree.tree.node import Branch, Node
from purtree.tree.schema import Column, Label, Schema, codes_of
from purtree.tree.splits import Groups, Split, Threshold
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

VERSION = 1


def dumps(tree: Tree[Stats]) -> str:
    """The tree as strict JSON, one line a node. `loads` gives an equal tree back.

    A tree that `validate` refuses is refused here, so nothing is written that would not load.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.datasets.weather(), "play", pt.id3())
    >>> pt.loads(dumps(tree)) == tree
    True
    """
    validate(tree)
    schema, table = tree.schema, node_table(tree)
    nodes = [_node(node, table.children(index), schema) for index, node in enumerate(table.nodes)]
    fields = {
        "format": _json("purtree"),
        "version": _json(VERSION),
        "target": _json(_column(schema.target)),
        "features": _lines(list(map(_column, schema.features))),
        "costs": _json(tree.costs),
        "shrinkage": _json(tree.shrinkage),
        "nodes": _lines(nodes),
    }
    return "{\n" + ",\n".join(f'"{name}": {text}' for name, text in fields.items()) + "\n}\n"


def save(tree: Tree[Stats], path: str | os.PathLike[str]) -> None:
    """Write `dumps(tree)` to a file, atomically: a failure leaves any old file as it was."""
    write_atomically(path, dumps(tree))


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
        return {
            "kind": "groups",
            "feature": split.feature,
            "groups": groups,
            "unseen": split.unseen,
        }
    return {"kind": "presence", "feature": split.feature}


def _node(node: Node[Stats], children: range, schema: Schema) -> dict[str, object]:
    fields: dict[str, object] = asdict(node.stats) | {"impurity": node.impurity}
    if not isinstance(node, Branch):
        return fields
    surrogates = [
        {
            "split": _split(s.split, schema),
            "children": s.children,
            "agreement": s.agreement,
            "adjusted": s.adjusted,
        }
        for s in node.missing.surrogates
    ]
    return fields | {
        "split": _split(node.split, schema),
        "gain": node.gain,
        "children": list(children),
        "missing": {"to": node.missing.to, "weight": node.missing.weight, "surrogates": surrogates},
    }
