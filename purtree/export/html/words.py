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

Json: TypeAlias = dict[str, Any]
# Three letters in a row, or a sign of a script in which one can be a word.
_WORD = re.compile(r"[^\W\d]{3}|[^\x00-\u024f]")


def asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


@frozen
class Words:
    """The `phrases` for this kind of tree, and the `names` that fill their blanks."""

    phrases: Json
    names: dict[str, str]
    is_weighted: bool

    @staticmethod
    def of(counts: Counts) -> Words:
        tree, tables = counts.tree, tomllib.loads(asset("words.toml"))
        common, of_kind = tables["any"], tables[_kind_of(tree)]
        phrases = common | of_kind | {"columns": common["columns"] | of_kind.get("columns", {})}
        target, meaning = verbatim(tree.schema.target.name), tree.meaning
        is_weighted = counts.rows.weights is not None if counts.rows else tree.weighted
        methods = {
            "averaged": tree.root.formula,
            "smoothed": tree.shrinkage,
            "estimated": meaning.kind == "estimate",
        }
        names = (
            phrases["basis"][_basis_of(counts)] | phrases["weighted" if is_weighted else "plain"]
        )
        names |= dict(zip(("time", "ending"), map(verbatim, meaning.columns), strict=False))
        names |= {
            "target": target,
            "mean": "mean " if tree.root.formula else "",
            "answer": verbatim(meaning.name),
            "quantile": f"{100 * (meaning.quantile or 0):g}%",
            "method": " ".join(phrases[name] for name, applies in methods.items() if applies),
        }
        if tree.classes:
            event = tree.classes[node_table(tree).target.followed]
            rest = [verbatim(label) for label in tree.classes if label != event]
            names |= {"event": class_name(tree, event), "outcome": f"{target} is {verbatim(event)}"}
            names["opposite"] = f"{target} is {rest[0] if len(rest) == 1 else 'anything else'}"
        return Words(phrases, names, is_weighted)

    def say(self, phrase: str, **blanks: object) -> str:
        return self.fill(self.phrases[phrase], **blanks)

    def fill(self, template: str, /, **blanks: object) -> str:
        return template.format_map(self.names | blanks).replace("\n", " ").strip()

    def amount(self, weight: float, rows: str, *, is_weighted: bool) -> str:
        """Such as "72 test rows"."""
        number = with_separators(brief(weight))
        if is_weighted and weight:
            return self.say("weighted_amount", rows=rows, number=number)
        return f"{number if weight else 'no'} {rows.removesuffix('s') if weight == 1 else rows}"


def class_name(tree: Tree[Stats], label: Label) -> str:
    """A label such as 1 or "yes" says nothing alone, so it gets its column's name."""
    text = verbatim(label)
    is_telling = _WORD.search(text) and text.lower() not in ("yes", "true", "false")
    return text if is_telling else f"{verbatim(tree.schema.target.name)} = {text}"


def _kind_of(tree: Tree[Stats]) -> str:
    if tree.classes:
        return "classes" if tree.event is None else "event"
    if tree.meaning.kind not in ("plain", "estimate"):
        return tree.meaning.kind
    return "several" if tree.meaning.columns else "poisson" if tree.power == 1 else "number"


def _basis_of(counts: Counts) -> str:
    """Which rows are counted. Given rows that repeat every training figure are no fair test."""
    if not counts.rows or not counts.is_labelled:
        return "unlabelled" if counts.rows else "training"
    trained = node_table(counts.tree).real_figures
    given = counts.reaching[:, : trained.shape[1]]
    is_same = np.isclose(given, trained, rtol=1e-6, atol=0) | np.isnan(given)
    return "repeated" if is_same.all() else "test"
