"""What a node answers, and the evidence for that answer, in words."""

import math
from itertools import chain, repeat
from typing import cast

import numpy as np

from purtree.criteria.survival import median_times
from purtree.prediction.table import node_table
from purtree.support.arrays import Floats
from purtree.support.layout import brief, counted, digits_for, percent, rate
from purtree.targets.numbers import event_count
from purtree.tree.stats import ClassStats, RegressionStats, Stats, TableStats
from purtree.tree.whole import Tree, derived
from purtree.wording.conditions import Show, shown
from purtree.wording.formulas import formula_text
from purtree.wording.notes import cutoff_in_words, label_says_nothing

_MOST_CLASSES_LISTED = 5


def size(tree: Tree[Stats], stats: Stats) -> str:
    return size_text(stats, is_weighted=node_table(tree).target.weighted)


def size_text(stats: Stats, *, is_weighted: bool) -> str:
    return f"weight {brief(stats.weight)}" if is_weighted else counted(stats.weight, "row")


def answer_text(tree: Tree[Stats], answer: Floats, show: Show = shown, digits: int = 6) -> str:
    """The class that an answer comes to, or its numbers with enough digits to tell nodes apart."""
    if tree.classes:
        return show(tree.classes[int(node_table(tree).target.decide(answer))])
    if tree.meaning.kind == "survival":
        return brief(float(answer[0]), min(digits, 4))
    pairs = zip(answer.tolist(), chain(derived(tree, _spreads), repeat(0.0)), strict=False)
    numbers = [brief(number, digits_for(number, spread, digits)) for number, spread in pairs]
    return numbers[0] if len(numbers) == 1 else f"({', '.join(numbers)})"


def headline(tree: Tree[Stats], index: int, show: Show = shown) -> list[str]:
    """What a node of the node table says, and any remarks on that."""
    table, name = node_table(tree), tree.meaning.name
    stats, answer = table.nodes[index].stats, table.answers[index]
    label, event = answer_text(tree, answer, show), table.target.followed
    if formula := table.formulas.get(index):
        overall = [f"{show(formula.event)} {rate(answer[event])}"] if tree.classes else []
        return [*overall, formula_text(formula, show)]
    if not isinstance(stats, ClassStats):
        medians = derived(tree, _medians)
        return [f"{name} {label}".lstrip(), *medians[index : index + 1]]
    if tree.event is None:
        return [label, f"{name} {percent(answer[table.predictions[index]])}"] if name else [label]
    seen, said = rate(stats.shares[event]), rate(answer[event])
    words = [f"{show(tree.event)} {seen}"]
    if name or said != seen:
        words.append(f"{name or ('pooled to' if table.is_pooled[index] else 'shrunk to')} {said}")
    return words + decision(tree, index, show)


def decision(tree: Tree[Stats], index: int, show: Show = shown) -> list[str]:
    """The class that a node's rate comes to, if costs or a cut-off choose it."""
    is_chosen = tree.cutoff is not None or (tree.costs and not derived(tree, label_says_nothing))
    return [f"so {show(node_table(tree).labels[index])}"] if is_chosen else []


def own_rate(tree: Tree[Stats], index: int, show: Show = shown) -> str:
    """The event's rate at any node, if the tree has an event."""
    return "" if tree.event is None else headline(tree, index, show)[0]


def answer(tree: Tree[Stats], index: int, show: Show = shown) -> str:
    return ", ".join(headline(tree, index, show))


def gist(tree: Tree[Stats], index: int, show: Show = shown) -> str:
    """The fewest words for a node that is not a leaf."""
    table = node_table(tree)
    stats = table.nodes[index].stats
    if not isinstance(stats, ClassStats):
        name, plain = tree.meaning.name, table.target.answers(table.figures[[index]])[0]
        number = answer_text(tree, table.answers[index] if name else plain, show, 4)
        return f"{name or 'mean'} {number}"
    if tree.event is not None:
        return headline(tree, index, show)[0]
    code = int(table.predictions[index])
    return f"{show(tree.classes[code])} {percent(stats.shares[code])}"


def evidence(tree: Tree[Stats], stats: Stats, show: Show = shown) -> str:
    """A node's size and its details, with the mean wherever the answer may differ from it."""
    with_mean = bool(tree.shrinkage or tree.monotone or tree.meaning.name or tree.root.formula)
    return size(tree, stats) + details(tree, stats, show, with_mean=with_mean)


def details(tree: Tree[Stats], stats: Stats, show: Show = shown, *, with_mean: bool) -> str:
    """What follows a node's size, with its punctuation: the class counts, or the spread."""
    if isinstance(stats, ClassStats):
        present = [k for k, count in enumerate(stats.counts) if count]
        listed = sorted(sorted(present, key=lambda k: -stats.counts[k])[:_MOST_CLASSES_LISTED])
        counts = [f"{show(tree.classes[k])} ×{brief(stats.counts[k])}" for k in listed]
        if len(present) > len(listed):
            rest = counted(len(present) - len(listed), "more class", "more classes")
            counts.append(f"and {rest}")
        return f": {', '.join(counts)}"
    if isinstance(stats, TableStats):
        return f", {_means(tree, stats)}" if with_mean else ""
    mean = f", mean {answer_text(tree, np.array([stats.mean]))}" if with_mean else ""
    return f"{mean}, sd {brief(_deviation(stats), 3)}"


def certainty(tree: Tree[Stats], index: int, *, with_size: bool = False) -> str:
    """In a few words, how well a node's rows bear out its answer."""
    table = node_table(tree)
    stats = table.nodes[index].stats
    rows = size(tree, stats)
    if isinstance(stats, TableStats):
        return rows if with_size else _means(tree, stats)
    if not isinstance(stats, ClassStats):
        spread = f"sd {brief(_deviation(stats), 3)}"
        return f"{rows}, {spread}" if with_size else spread
    if tree.event is not None:
        return f"{brief(stats.counts[table.target.followed])} of {rows}"
    share = percent(stats.shares[int(table.predictions[index])])
    return f"{share} of {rows}" if with_size else f"confidence {share}"


def conclusion(tree: Tree[Stats], answer: Floats) -> str:
    """The sentence that ends the explanation of a row with this answer."""
    target, root, name = node_table(tree).target, tree.root.stats, tree.meaning.name
    subject, label = f"So {shown(tree.schema.target.name)}", answer_text(tree, answer)
    if not isinstance(root, ClassStats):
        predicted = shown(tree.schema.target.name)
        return f"So the prediction for {predicted} is {label}{f' ({name})' if name else ''}."
    chance = "an estimated probability of" if name else "probability"
    basis = " by weight" if target.weighted else ""
    share = percent(answer[int(target.decide(answer))])
    sentence = f"{subject} is {label}, with {chance} {share}{basis}."
    if tree.event is not None:
        sentence = (
            f"{subject} is {shown(tree.event)} with {chance} {rate(answer[target.followed])}{basis}"
            f", against {rate(node_table(tree).overall[target.followed])} overall."
        )
        if label_says_nothing(tree):
            return sentence
        sentence += f" The answer is {label}"
        if tree.cutoff is not None:
            chances = np.append(
                node_table(tree).answers[:, target.followed], answer[target.followed]
            )
            return f"{sentence}, as the cut-off is {cutoff_in_words(tree, chances)}."
        sentence += "."
    if tree.costs is None:
        return sentence
    expected = zip(tree.classes, (answer @ np.array(tree.costs)).tolist(), strict=True)
    listed = ", ".join(f"{shown(label)} {brief(cost, 3)}" for label, cost in expected)
    return f"{sentence} That answer has the least expected cost: {listed}."


def _means(tree: Tree[Stats], stats: TableStats) -> str:
    if tree.meaning.kind != "survival":
        return f"means {answer_text(tree, np.array(stats.means))}"
    expected, events = (mean * stats.weight for mean in stats.means)
    seen = counted(event_count(events, stats.weight), "event")
    return f"{seen} where {brief(expected, 3)} were expected"


def _medians(tree: Tree[Stats]) -> list[str]:
    """Each node's predicted median time, if it is a survival tree that has its baseline."""
    if not (baseline := tree.origin and tree.origin.baseline):
        return []
    times, last = median_times(node_table(tree).answers[:, 0], baseline), brief(baseline[-1][0])
    return [f"predicted median time {brief(t) if t == t else f'over {last}'}" for t in times]


def _spreads(tree: Tree[Stats]) -> list[float]:
    """How much each output varies, which decides the digits that it needs."""
    if isinstance(tree.root.stats, TableStats):
        return list(np.ptp(node_table(tree).own_answers, axis=0))
    return [_deviation(cast("RegressionStats", tree.root.stats))]


def _deviation(stats: RegressionStats) -> float:
    return math.sqrt(stats.squared_deviation / stats.weight)
