"""A node's formula in words. Every number in it is written exactly as it is stored."""

from purtree.prediction.formulas import numbers_of
from purtree.prediction.table import node_table
from purtree.support.layout import exact
from purtree.tree.formula import Formula, Term
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.conditions import Show, shown


def term_name(term: Term, show: Show = shown) -> str:
    name = show(term.feature)
    return name if term.level is None else f"[{name} = {show(term.level)}]"


def formula_parts(formula: Formula, show: Show = shown, subject: str = "") -> list[str]:
    """The intercept, and then each term with its sign. A `subject` names a predicted number."""
    terms = (
        f"{'-' if term.slope < 0 else '+'} {exact(abs(term.slope))} × {term_name(term, show)}"
        for term in formula.terms
    )
    opening = (subject and f"{show(subject)} = ") if formula.event is None else "log odds = "
    return [opening + exact(formula.intercept + 0.0), *terms]


def formula_text(formula: Formula, show: Show = shown, subject: str = "") -> str:
    """
    >>> print(formula_text(Formula(20, (Term("age", -0.5), Term("town", 3, "Rome")))))
    20 - 0.5 × age + 3 × [town = Rome]
    """
    return " ".join(formula_parts(formula, show, subject))


def formula_limits(formula: Formula, show: Show = shown) -> list[str]:
    """A sentence for each range and fill that the formula applies."""
    sentences = []
    for term in (term for term in formula.terms if term.level is None):
        fill, low, high = map(exact, numbers_of(term))
        limits = f"is kept between {low} and {high}, and counts as {fill} if it is missing."
        sentences.append(f"{show(term.feature)} {limits}")
    if formula.terms and formula.low is not None and formula.high is not None:
        sentences.append(f"The sum is kept between {exact(formula.low)} and {exact(formula.high)}.")
    return sentences


def formula_notes(tree: Tree[Stats]) -> list[str]:
    """How to read the formulas of a tree's leaves, if it has any."""
    formulas = list(node_table(tree).final_formulas.values())
    levels = [term.level for formula in formulas for term in formula.terms]
    notes = {
        "A condition in square brackets counts as 1 where it holds, and as 0 elsewhere.": any(
            level is not None for level in levels
        ),
        "A number beyond a leaf's training range counts as the end of that range.": None in levels,
        "A missing number counts as its mean in the leaf's training rows.": None in levels,
        "A prediction never leaves the range of the leaf's training targets.": any(
            formula.terms and formula.high is not None for formula in formulas
        ),
    }
    of_event = [
        f"A row's probability of {shown(formula.event)} is 1 / (1 + exp(-log odds))."
        for formula in formulas[:1]
        if formula.event is not None
    ]
    return of_event + [note for note, applies in notes.items() if applies]
