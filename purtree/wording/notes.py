"""The sentences that go below a tree or a table, on how its answers came about."""

from decimal import ROUND_FLOOR, Context

import numpy as np

from purtree.prediction.table import node_table
from purtree.support.arrays import Floats
from purtree.support.layout import brief, counted
from purtree.targets.classes import least_flagged
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.conditions import shown
from purtree.wording.formulas import formula_notes

HOW_TO_FLAG = " To flag rows, choose a cut-off with cutoffs and edit.set_cutoff."


def never_predicts_event(tree: Tree[Stats]) -> bool:
    """Whether the tree only gives rates: it has an event, but no cut-off and no leaf for it."""
    table = node_table(tree)
    is_undecided = tree.event is not None and tree.cutoff is None and not table.formulas
    return is_undecided and table.target.followed not in table.predictions[table.is_leaf]


def label_says_nothing(tree: Tree[Stats]) -> bool:
    """Whether, besides, every leaf predicts the same class."""
    table = node_table(tree)
    return never_predicts_event(tree) and not np.ptp(table.predictions[table.is_leaf])


def cutoff_hints(tree: Tree[Stats]) -> list[str]:
    hint = f"No leaf predicts {shown(tree.event)}.{HOW_TO_FLAG}"
    return [hint] if never_predicts_event(tree) else []


def rounded_cutoff(cutoff: float, chances: Floats) -> float:
    """A cut-off of three digits or more that flags the same of these chances, to print and type."""
    below = chances.max(where=chances < least_flagged(cutoff), initial=-1)
    floors = (Context(n, ROUND_FLOOR).create_decimal(f"{cutoff:.14g}") for n in range(3, 15))
    return next((float(f) for f in floors if least_flagged(float(f)) > below), cutoff)


def cutoff_as_percentage(cutoff: float, chances: Floats) -> str:
    return f"{100 * rounded_cutoff(cutoff, chances):.14g}%"


def cutoff_in_words(tree: Tree[Stats], chances: Floats) -> str:
    cutoff = tree.cutoff or 0
    if not node_table(tree).formulas:
        return cutoff_as_percentage(cutoff, chances)
    # A formula can give any probability, so no shorter figure would flag the same rows.
    is_short = float(f"{cutoff:.4g}") == cutoff
    return f"{'' if is_short else 'about '}{100 * cutoff:.4g}%"


def cutoff_notes(tree: Tree[Stats]) -> list[str]:
    if tree.cutoff is None:
        return []
    table = node_table(tree)
    cutoff = cutoff_in_words(tree, table.answers[:, table.target.followed])
    return [f"The tree predicts {shown(tree.event)} where its probability is {cutoff} or more."]


def interval_notes(is_weighted: bool) -> list[str]:
    basis = ", and take each unit of weight for a row" if is_weighted else ""
    return [f"The ranges in brackets are 95% intervals{basis}."]


def class_weight_notes(tree: Tree[Stats]) -> list[str]:
    """A sentence if class weights moved the tree's rates, and else none."""
    weights = node_table(tree).target.class_weights
    if len(set(weights)) < 2:
        return []
    words = [f"{shown(k)} ×{brief(w, 3)}" for k, w in zip(tree.classes, weights, strict=True)]
    listed = ", ".join(words[:5]) + (", ..." if len(words) > 5 else "")
    return [
        f"Class weights ({listed}) moved the probabilities and the training counts, so those are "
        "not the real rates."
    ]


def code_notes(tree: Tree[Stats]) -> list[str]:
    """For comments in exported code, which hold none of the user's text."""
    notes = {
        "The answers are estimates by a stronger model.": tree.meaning.kind == "estimate",
        "Class weights moved the probabilities from the real rates.": class_weight_notes(tree),
    }
    return [note for note, applies in notes.items() if applies]


def footnotes(tree: Tree[Stats]) -> list[str]:
    """How the answers differ from what the nodes' own rows show."""
    table, notes = node_table(tree), formula_notes(tree) + class_weight_notes(tree)
    if tree.meaning.kind == "estimate":
        notes.append("Answers are estimates by a stronger model. Counts are of the real rows.")
    if tree.meaning.kind == "survival":
        notes.append("A relative rate of 2 means that events come twice as fast as among all rows.")
    if tree.shrinkage:
        toward = "that of the larger group it came from"
        notes.append(
            f"Each prediction is shrunk toward {toward} (strength {brief(tree.shrinkage)})."
        )
    if constraints := constraints_in_words(tree):
        pooled = int(table.is_pooled[table.is_leaf].sum())
        how = f"; {counted(pooled, 'leaf is', 'leaves are')} pooled for that" if pooled else ""
        notes.append(f"The {constraints}{how}.")
    return notes + cutoff_notes(tree)


def constraints_in_words(tree: Tree[Stats]) -> str:
    """Such as "answer does not fall as age rises", if a feature that is tested is constrained."""
    table, subject = node_table(tree), "answer"
    if tree.classes:
        subject = f"probability of {shown(tree.classes[table.target.followed])}"
    ways = [
        f"{'fall' if sign > 0 else 'rise'} as {shown(name)} rises"
        for name, sign in tree.monotone
        if name in table.tested
    ]
    return f"{subject} does not {', or '.join(ways)}" if ways else ""
