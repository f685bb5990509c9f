"""The page's prose: its opening sentences, its notes, and the meaning of its scores."""

import math
from collections.abc import Iterator

from purtree.export.html.sheet import Sheet
from purtree.export.html.words import GIVEN, TEST, TRAINING, Words, amount
from purtree.inspection.ranking import FLAG_RATES
from purtree.inspection.scores import ClassScores, RegressionScores
from purtree.inspection.segmenting import Counts
from purtree.prediction.table import node_table
from purtree.support.layout import brief, rate, with_separators
from purtree.wording.conditions import verbatim
from purtree.wording.notes import class_weight_notes, constraints_in_words

LEAST_ROWS = 10  # below which a segment's observed figures are mostly chance
_NOT_OBSERVED = ("prediction", "probability", "share")
Scores = ClassScores | RegressionScores


def opening(sheet: Sheet, scores: Scores | None) -> list[str]:
    """What is predicted, from how many rows, and how well."""
    tree, words = sheet.tree, sheet.words
    first = words.say(
        "opening" if tree.depth else "opening_of_one",
        subject=words.say("subject"),
        training=amount(tree.root.stats.weight, TRAINING, is_weighted=tree.weighted),
        segments=f"{tree.n_leaves:,} segments",
    )
    basis = {TRAINING: "untested", TEST: "tested", GIVEN: "unlabelled"}[words.names["rows"]]
    sentences = [first, words.say(basis, given=sheet.size(sheet.n_segments))]
    return (
        sentences
        + (_verdict(sheet, scores) if scores and basis == "tested" else [])
        + class_weight_notes(tree)
    )


def _verdict(sheet: Sheet, scores: Scores) -> list[str]:
    known = {name: with_separators(text) for name, text in scores.figures().items()}
    ranking = scores.auc if isinstance(scores, ClassScores) else scores.concordance
    if len(sheet.tree.classes) <= 2 and not math.isnan(ranking):
        known["ranking"] = rate(ranking)
    for name in {"events", "expected"}.intersection(sheet.found):
        known[name] = with_separators(brief(math.fsum(sheet.found[name][: sheet.n_segments])))
    verdicts = sheet.words.book["verdicts"].items()
    return [sheet.words.fill(verdict, **known) for score, verdict in verdicts if score in known][:1]


def is_small(sheet: Sheet, row: int) -> bool:
    """Weights have no known unit, and a prediction does not rest on the rows that are counted."""
    is_counted = not sheet.words.is_weighted and sheet.ranked.key not in _NOT_OBSERVED
    return is_counted and 0 < sheet.found["weight"][row] < LEAST_ROWS


def from_highest(sheet: Sheet) -> list[int]:
    """The segments' rows by the figure that ranks them. Small and empty ones come last."""

    def place(row: int) -> tuple[bool, bool, float, float]:
        figure, weight = sheet.ranked.number(row), sheet.found["weight"][row]
        return (
            math.isnan(figure),
            is_small(sheet, row),
            0 if math.isnan(figure) else -figure,
            -weight,
        )

    return sorted(range(sheet.n_segments), key=place)


def standouts(sheet: Sheet) -> list[str]:
    """The overall figure, and the highest and the lowest segment: the largest, among equals."""
    column, say, weights = sheet.ranked, sheet.words.say, sheet.found["weight"]
    overall = say("overall", figure=column.heading, value=column.texts[sheet.n_segments])
    sentences = [] if column.key in _NOT_OBSERVED else [overall]
    rows = [row for row in range(sheet.n_segments) if column.texts[row]]
    chosen = [row for row in rows if not is_small(sheet, row)] or rows
    for phrase, sign in ("highest", 1), ("lowest", -1):
        best = max(chosen, key=lambda row: (sign * column.number(row), weights[row]))
        is_beaten = any(sign * column.number(row) > sign * column.number(best) for row in rows)
        among = " " + say("among_large", least=LEAST_ROWS) if is_beaten else ""
        segment = {name: sheet.found[name][best] for name in ("node", "rule")}
        figure = {"figure": column.heading + among, "value": column.texts[best]}
        sentences.append(say(phrase, size=sheet.size(best), **segment, **figure))
    return sentences if len({column.texts[row] for row in chosen}) > 1 else sentences[:-2]


def notes(sheet: Sheet, counts: Counts) -> list[str]:
    """What else a reader of the segments must know."""
    tree, strange = sheet.tree, counts.strange_shares
    routes = [
        branch.missing
        for branch in node_table(tree).branches
        if branch.missing.weight or strange.get(branch.split.feature, (0, 0))[0]
    ]
    renewed = ", ".join(verbatim(name) for name, (_, new) in strange.items() if new)
    constraints = constraints_in_words(tree)
    applying = {
        "small": any(is_small(sheet, row) for row in range(sheet.n_segments)),
        "weighted": sheet.words.is_weighted,
        "shared": any(route.to == "blend" for route in routes),
        "surrogates": any(route.surrogates for route in routes),
        "new_levels": renewed,
        "constrained": constraints,
        "costs": tree.costs and tree.cutoff is None,
    }
    blanks = {"least": LEAST_ROWS, "columns": renewed, "constraints": constraints}
    said = [sheet.words.say(note, **blanks) for note, applies in applying.items() if applies]
    return said + counts.weight_notes()


def score_lines(scores: Scores, words: Words, n_classes: int) -> Iterator[tuple[str, str, str]]:
    """Each score's name, figure and meaning. A tree of rates alone is not scored on labels."""
    of_labels = ["accuracy", "commonest class", *FLAG_RATES.values()]
    for name, figure in scores.figures().items():
        if name in of_labels and isinstance(scores, ClassScores) and scores.only_rates:
            continue
        key = "mean AUC" if name == "AUC" and n_classes > 2 else name
        title = f"{name} for {words.names['event']}" if name in FLAG_RATES.values() else key
        yield title, with_separators(figure), words.fill(words.book["score_meanings"][key])
