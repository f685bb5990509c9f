"""A tree as a Python module that needs only the standard library."""

import math
from datetime import date, datetime
from itertools import chain

from purtree.data.scalars import spellings
from purtree.prediction.formulas import bounds_of, numbers_of
from purtree.prediction.split_table import MISSING, STOP, unseen_outcome
from purtree.prediction.table import node_table
from purtree.support.arrays import TIE
from purtree.targets.classes import least_flagged
from purtree.tree.formula import Formula, Term
from purtree.tree.node import Branch
from purtree.tree.schema import Label, Schema, codes_of
from purtree.tree.splits import Groups, Split, Threshold
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.notes import code_notes

_HEAD = '''"""A decision tree, exported by purtree. Call predict(row) with a dict of values."""

from datetime import date, datetime
'''

_FORMULAS = '''from math import exp, inf


def formula(intercept, terms, low, high, event=None):
    """The intercept plus each slope times its value, held from low to high.

    With an event, that sum is the log odds of the class of that number.
    """

    def answer(row):
        total = intercept
        for slope, value in terms:
            total += slope * value(row)
        total = min(max(total, low), high)
        if event is None:
            return total
        chance = 1 / (1 + exp(-total))
        return {event: chance, 1 - event: 1 - chance}

    return answer


def number(column, fill, low, high):
    """A column's value, held from low to high, or the fill if it is missing."""
    return lambda row: fill if (x := plain(row[column])) is None else min(max(x, low), high)


def level(test):
    """1 for a row that has the level, and 0 for any other."""
    return lambda row: ask(test, row) == 0

'''

_NODES = """
# An answer is (weight, value). A question adds its test, its children, its surrogate tests with
# their children, and where a missing value goes after those: a child, "blend" or "stop".
NODES = {
"""

_WALK = '''

def plain(value):
    """None for any missing value, and a datetime for any date or time."""
    if value is None or type(value).__name__ == "NAType" or value != value:
        return None
    if type(value).__name__ == "datetime64":
        value = value.astype("datetime64[us]")
    if hasattr(value, "item"):  # a numpy scalar, which would compare in its own precision
        value = value.item()
    if type(value).__name__ == "Interval":  # from pandas.cut
        return str(value)
    if type(value).__name__ == "Decimal":
        return float(value)
    return datetime(value.year, value.month, value.day) if type(value) is date else value


def ask(test, row):
    """The number of the outcome, "stop" at an unknown level, or None for no answer."""
    column, kind, *details = test
    value = plain(row[column])
    if kind == "is missing":
        return int(value is None)
    if value is None:
        return None
    if kind == "<=":
        return int(value > details[0])
    groups, otherwise = details
    if any(isinstance(value, kind) != isinstance(groups[0][0], kind) for kind in (str, datetime)):
        raise TypeError(f"{column!r} holds {value!r}. Convert it to be like {groups[0][0]!r}.")
    return next((i for i, group in enumerate(groups) if value in group), otherwise)


def way_on(row, test, children, surrogates, fallback):
    outcome = ask(test, row)
    if outcome is not None:
        return outcome if outcome == "stop" else children[outcome]
    for test, children in surrogates:
        outcome = ask(test, row)
        if outcome not in (None, "stop"):
            return children[outcome]
    return fallback


def endings(row):
    """Each value that the row reaches, with its share."""
    waiting = [(0, 1.0)]
    while waiting:
        number, share = waiting.pop()
        weight, value, *question = NODES[number]
        way = way_on(row, *question) if question else "stop"
        if way == "stop":
            yield (value(row) if callable(value) else value), share
        elif way == "blend":
            waiting += [(child, share * NODES[child][0] / weight) for child in question[1]]
        else:
            waiting.append((way, share))


def node(row: dict):
    """The number of the leaf that the row reaches, or of the node at which it divides or stops."""
    number = 0
    while question := NODES[number][2:]:
        if (way := way_on(row, *question)) in ("stop", "blend"):
            break
        number = way
    return number

'''

_NUMBER = """
def predict(row: dict):
    return sum(value * share for value, share in endings(row))
"""

_NUMBERS = """

def predict(row: dict):
    parts = [[number * share for number in value] for value, share in endings(row)]
    return [sum(column) for column in zip(*parts)]
"""
_CLASS = f'''
def predict_proba(row: dict):
    """The probabilities, in the order of CLASSES."""
    chances = [0.0] * len(CLASSES)
    for value, share in endings(row):
        for k, chance in value.items():
            chances[k] += share * chance
    return chances


def predict(row: dict):
    """The likeliest class, or under costs the cheapest; the first among equals.

    With a CUTOFF, it is the class number EVENT from that probability up, and another below it.
    """
    chances = predict_proba(row)
    scores, tolerance = list(chances), {TIE}
    if COSTS:
        scores = [-sum(p * cost for p, cost in zip(scores, column)) for column in zip(*COSTS)]
        tolerance *= -min(scores)
    if CUTOFF is not None:
        is_flagged = chances[EVENT] >= CUTOFF * {least_flagged(1.0)}  # allows for rounding
        scores[EVENT] = float("inf" if is_flagged else "-inf")
    enough = max(scores) - tolerance
    return next(label for label, score in zip(CLASSES, scores) if score >= enough)
'''


def to_python(tree: Tree[Stats]) -> str:
    """A module with `predict(row: dict)`, `node(row)`, and for classes `predict_proba(row)`.

    The nodes are a flat table, so there is no limit on depth.

    >>> import purtree as pt
    >>> module = {}
    >>> exec(to_python(pt.grow({"x": [1, 2]}, ["a", "b"], pt.cart())), module)
    >>> module["predict"]({"x": 7})
    'b'
    """
    table, lines = node_table(tree), []
    numbers, is_several = table.number.tolist(), table.answers.shape[1] > 1
    for index in table.number.argsort().tolist():
        node, answer = table.nodes[index], table.answers[index].tolist()
        chances = {k: chance for k, chance in enumerate(answer) if chance}
        output = chances if tree.classes else answer if is_several else answer[0]
        fields = [repr(float(node.stats.weight)), repr(output)]
        if formula := table.final_formulas.get(index):
            fields[1] = _formula(formula, tree.schema)
        if isinstance(node, Branch):
            children = [numbers[child] for child in table.children(index)]
            fields += _question(node, children, tree.schema)
        lines.append(f"    {numbers[index]}: ({', '.join(fields)}),\n")
    of_classes = f"CLASSES = {_listed(tree.classes)}\nCOSTS = {tree.costs!r}\n"
    cutoff = None if tree.cutoff is None else float(tree.cutoff)
    of_classes += f"EVENT, CUTOFF = {table.target.followed}, {cutoff}\n"
    constants = of_classes if tree.classes else ""
    ending = _CLASS if tree.classes else _NUMBERS if is_several else _NUMBER
    constants += "".join(f"# {note}\n" for note in code_notes(tree))
    head = _HEAD + (_FORMULAS if table.formulas else "") + _NODES
    return "".join([head, *lines, "}\n", constants, _WALK, ending])


def _formula(formula: Formula, schema: Schema) -> str:
    def value(term: Term) -> str:
        if term.level is None:
            return f"number{(term.feature, *numbers_of(term))!r}"
        return f"level({_test(Groups(term.feature, ((term.level,), ()), 'last'), schema)})"

    terms = "".join(f"\n        ({float(term.slope)!r}, {value(term)})," for term in formula.terms)
    low, high = bounds_of(formula)
    event = "" if formula.event is None else f", event={codes_of(schema.target)[formula.event]}"
    return f"formula({float(formula.intercept)!r}, [{terms}\n    ], {low!r}, {high!r}{event})"


def _question(branch: Branch[Stats], children: list[int], schema: Schema) -> list[str]:
    route = branch.missing
    surrogates = [
        f"({_test(s.split, schema)}, {[children[child] for child in s.children]})"
        for s in route.surrogates
    ]
    fallback = children[route.to] if isinstance(route.to, int) else route.to
    listed = f"[{', '.join(surrogates)}]"
    return [_test(branch.split, schema), repr(children), listed, repr(fallback)]


def _test(split: Split, schema: Schema) -> str:
    name = repr(split.feature)
    if isinstance(split, Threshold):
        return f"({name}, '<=', {_literal(_comparable(schema[split.feature].decode(split.value)))})"
    if isinstance(split, Groups):
        spelled = (tuple(chain(*map(spellings, map(_comparable, group)))) for group in split.groups)
        groups = ", ".join(map(_listed, spelled))
        outcome = unseen_outcome(split)
        otherwise = {MISSING: None, STOP: "stop"}.get(outcome, outcome)
        return f"({name}, 'in', [{groups}], {otherwise!r})"
    return f"({name}, 'is missing')"


def _comparable(label: Label) -> Label:
    return datetime(label.year, label.month, label.day) if type(label) is date else label


def _listed(labels: tuple[Label, ...]) -> str:
    return f"[{', '.join(map(_literal, labels))}]"


def _literal(label: Label) -> str:
    if isinstance(label, date):
        return f"{type(label).__name__}.fromisoformat({label.isoformat()!r})"
    return f"float('{label}')" if isinstance(label, float) and math.isinf(label) else repr(label)
