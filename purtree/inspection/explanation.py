"""One decision, step by step."""

from typing import Literal, final

import numpy as np
from attrs import field, frozen

from purtree.data.scalars import as_label
from purtree.export.wording import answer, condition, evidence, mean_text, percent, shown
from purtree.prediction.answers import node_answers
from purtree.prediction.single import Row, Way, ask, check_row, predict_one, walk
from purtree.support.layout import brief
from purtree.tree.node import Branch
from purtree.tree.schema import Label
from purtree.tree.splits import Presence, Surrogate
from purtree.tree.stats import Stats
from purtree.tree.whole import NodePath, Tree, path_of


@final
@frozen
class Step:
    """A node that a `share` of the row reached, the `child` that it went on to, if one, and why."""

    path: NodePath
    share: float
    stats: Stats
    feature: str | None
    value: Label | None
    child: int | None
    reason: Literal["test", "surrogate", "missing", "unseen", "leaf"]
    sentence: str


@final
@frozen
class Explanation:
    """The steps in preorder, and their outcome. `probabilities` follow `tree.classes`."""

    steps: tuple[Step, ...]
    prediction: Label
    probabilities: tuple[float, ...]
    _conclusion: str = field(repr=False)

    def __str__(self) -> str:
        return "\n".join([*(step.sentence for step in self.steps), self._conclusion])


def explain(tree: Tree[Stats], row: Row) -> Explanation:
    """Why the tree gives this row its answer.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.datasets.weather(numeric=True), "play", pt.id3())
    >>> print(explain(tree, {"outlook": "sunny", "humidity": 85, "windy": "true"}))
    outlook is sunny, so it takes the branch outlook = sunny.
    humidity is 85, so it takes the branch humidity > 77.5.
    It ends at a leaf that says no, from 3 rows: no ×3.
    So play is no, with probability 100%.
    """
    check_row(tree, row)
    steps = [_step(tree, row, *visit) for visit in walk(tree, row)]
    ends = [(index, share) for index, share, way, _ in walk(tree, row) if way in (None, "stop")]
    blended = (
        np.array([share for _, share in ends]) @ node_answers(tree)[[index for index, _ in ends]]
    )
    prediction, chances = predict_one(tree, row), tuple(blended.tolist()) if tree.classes else ()
    return Explanation(tuple(steps), prediction, chances, _conclusion(tree, prediction, chances))


def _step(
    tree: Tree[Stats],
    row: Row,
    index: int,
    share: float,
    way: Way | None,
    surrogate: Surrogate | None,
) -> Step:
    node, path = tree._outline.nodes[index], path_of(tree, index)
    opening = "" if share == 1 else f"For {percent(share)} of the row: "
    verdict = f"says {answer(tree, index)}, from {evidence(tree, node.stats)}"
    if not isinstance(node, Branch):
        sentence = f"{opening}{'it' if opening else 'It'} ends at a leaf that {verdict}."
        return Step(path, share, node.stats, None, None, None, "leaf", sentence)
    split, column = node.split, tree.schema[node.split.feature]
    name, value = shown(column.name), as_label(row[column.name], column.name)
    fact = f"{name} is {'missing' if value is None else shown(value)}"
    reason: Literal["test", "surrogate", "missing", "unseen"] = "test"
    if ask(split, row, tree.schema) < 0 and not isinstance(split, Presence):
        reason = "missing" if value is None else "unseen"
        fact += "" if value is None else ", a level that this node never saw"
    if surrogate:
        other = tree.schema[surrogate.split.feature]
        met = condition(surrogate.split, ask(surrogate.split, row, tree.schema), other)
        reason = "surrogate"
        fact += (
            f", and its surrogate {shown(other.name)} is "
            f"{shown(as_label(row[other.name], other.name))} ({met})"
        )
    elif value is None and column.fill is not None:
        fact += f" and counts as {shown(column.fill)}"

    if isinstance(way, int):
        habit = (
            " for missing values"
            if node.missing.weight or column.fill is not None
            else " with the most rows"
        )
        action = (
            f"it takes the branch{habit + ',' if reason in ('missing', 'unseen') else ''} "
            f"{name} {condition(split, way, column)}"
        )
    elif way == "blend":
        ways = [
            f"{percent(c.stats.weight / node.stats.weight)} to {name} {condition(split, i, column)}"
            for i, c in enumerate(node.children)
        ]
        action = f"it is shared out: {'; '.join(ways)}"
    else:
        action = f"it ends at this node, which {verdict}"
    return Step(
        path,
        share,
        node.stats,
        column.name,
        value,
        way if isinstance(way, int) else None,
        reason,
        f"{opening}{fact}, so {action}.",
    )


def _conclusion(tree: Tree[Stats], prediction: Label, chances: tuple[float, ...]) -> str:
    name = shown(tree.schema.target.name)
    if not tree.classes:
        assert isinstance(prediction, float)
        return f"So {name} is {mean_text(tree, prediction)}."
    sentence = (
        f"So {name} is {shown(prediction)}, with probability "
        f"{percent(chances[tree.classes.index(prediction)])}."
    )
    if tree.costs is None:
        return sentence
    expected = zip(tree.classes, (np.array(chances) @ np.array(tree.costs)).tolist(), strict=True)
    return (
        f"{sentence} That answer has the least expected cost: "
        f"{', '.join(f'{shown(k)} {brief(cost, 3)}' for k, cost in expected)}."
    )
