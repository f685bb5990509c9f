"""The page's phrases for one tree and one set of rows, from `assets/words.toml`."""

from __future__ import annotations

import re
import tomllib
from importlib.resources import files
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from purtree.inspection.segmenting import Counts
from purtree.prediction.table import node_table
from purtree.support.layout import brief, with_separators
from purtree.tree.schema import Label
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.conditions import verbatim

TRAINING, TEST, GIVEN = "training rows", "test rows", "given rows"
_BARE_WORDS = ("yes", "true", "false")
Json: TypeAlias = dict[str, Any]


def asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


@frozen
class Words:
    """`book` holds the phrases for this kind of tree, and `names` fill their blanks."""

    book: Json
    names: dict[str, str]
    is_weighted: bool

    @staticmethod
    def of(counts: Counts) -> Words:
        tree, books = counts.tree, tomllib.loads(asset("words.toml"))
        common, own = books["any"], books[_kind_of(tree)]
        book = common | own | {"columns": common["columns"] | own.get("columns", {})}
        target, meaning = verbatim(tree.schema.target.name), tree.meaning
        is_weighted = counts.rows.weights is not None if counts.rows else tree.weighted
        how = {
            "averaged": tree.root.formula,
            "smoothed": tree.shrinkage,
            "estimated": meaning.kind == "estimate",
        }
        names = {
            "target": target,
            "rows": _whose_rows(counts),
            "size": "weight" if is_weighted else "rows",
            "measure": "total weight" if is_weighted else "number",
            "mean": "mean " if tree.root.formula else "",
            "answer": verbatim(meaning.name),
            "quantile": f"{100 * (meaning.quantile or 0):g}%",
            "how": " ".join(book[phrase] for phrase, applies in how.items() if applies),
        } | dict(zip(("time", "ending"), map(verbatim, meaning.columns), strict=False))
        if tree.classes:
            event = tree.classes[node_table(tree).target.followed]
            names |= {"event": class_name(tree, event), "outcome": f"{target} is {verbatim(event)}"}
        return Words(book, names, is_weighted)

    def say(self, phrase: str, **more: object) -> str:
        return self.fill(self.book[phrase], **more)

    def fill(self, template: str, /, **more: object) -> str:
        return template.format_map(self.names | more).replace("\n", " ").strip()


def amount(weight: float, rows: str, *, is_weighted: bool) -> str:
    number = with_separators(brief(weight))
    if is_weighted and weight:
        return f"{rows} with a total weight of {number}"
    return f"{number if weight else 'no'} {rows.removesuffix('s') if weight == 1 else rows}"


def class_name(tree: Tree[Stats], label: Label) -> str:
    """A label such as 1 or "yes" says nothing alone, so it gets its column's name."""
    text = verbatim(label)
    is_word = re.search(r"[^\W\d]{3}|[^\x00-\u024f]", text) and text.lower() not in _BARE_WORDS
    return text if is_word else f"{verbatim(tree.schema.target.name)} = {text}"


def _kind_of(tree: Tree[Stats]) -> str:
    if tree.classes:
        return "classes" if tree.event is None else "event"
    if tree.meaning.kind not in ("plain", "estimate"):
        return tree.meaning.kind
    return "several" if tree.meaning.columns else "poisson" if tree.power == 1 else "number"


def _whose_rows(counts: Counts) -> str:
    """Rows that give every node its training figures are no test of the tree."""
    if not counts.is_labelled:
        return GIVEN
    trained = node_table(counts.tree).real_figures
    found = counts.reaching[:, : trained.shape[1]]
    is_same = np.isclose(found, trained, rtol=1e-6, atol=0) | np.isnan(found)
    return TEST if counts.rows and not is_same.all() else TRAINING
