"""The page's prose: its opening sentences, its notes, and the meaning of its scores."""

import math
from collections.abc import Iterator

from purtree.export.html.sheet import LEAST_ROWS, Sheet
from purtree.inspection.ranking import FLAG_RATES
from purtree.inspection.scores import ClassScores, RegressionScores
from purtree.prediction.table import node_table
from purtree.support.layout import brief, rate, with_separators
from purtree.wording.conditions import ROOM, among, verbatim
from purtree.wording.notes import class_weight_notes, constraints_in_words
from purtree.wording.rules import routes_taken

Scores = ClassScores | RegressionScores


def opening(sheet: Sheet, scores: Scores | None) -> Iterator[str]:
    """What is predicted, from how many rows, how well, and any warning on those rows."""
    tree, words, table = sheet.tree, sheet.words, node_table(sheet.tree)
    weight = table.target.weights(table.real_figures)[0]
    yield words.say(
        "opening" if tree.depth else "opening_of_one",
        subject=words.say("subject"),
        training=words.amount(weight, "training rows", is_weighted=tree.weighted),
        segments=f"{tree.n_leaves:,} segments",
    )
    if any(formula.terms for formula in table.final_formulas.values()):
        yield words.say("has_formulas")
    rows = sheet.counts.rows
    count = f"{len(rows):,} " if rows and words.is_weighted else ""
    yield words.fill(words.names["basis"], given=count + sheet.size(sheet.root_line))
    if scores:
        yield _verdict(sheet, scores)
    if class_weight_notes(tree):
        yield words.say("class_weights")
    if rows and (new := rows.schema.target.levels[len(tree.classes) :]):
        share = sheet.counts.reaching[0, -1] / sheet.counts.reaching[0].sum()
        yield words.say("new_classes", share=rate(share), classes=among(new, room=ROOM))


def _verdict(sheet: Sheet, scores: Scores) -> str:
    known = {name: with_separators(text) for name, text in scores.figures().items()}
    ranking = scores.auc if isinstance(scores, ClassScores) else scores.concordance
    if len(sheet.tree.classes) <= 2 and not math.isnan(ranking):
        known["ranking"] = rate(ranking)
    for name in {"events", "expected"}.intersection(sheet.figures):
        known[name] = with_separators(brief(math.fsum(sheet.figures[name][: sheet.n_segments])))
    verdicts = sheet.words.phrases["verdicts"]
    return next(
        (sheet.words.fill(verdicts[name], **known) for name in verdicts if name in known), ""
    )


def standouts(sheet: Sheet) -> Iterator[str]:
    """The overall figure, and the highest and the lowest segment: the largest, among equals."""
    column, say, weights = sheet.ranked, sheet.words.say, sheet.figures["weight"]
    if column.key == "share":  # no outcome or probability is there to compare
        return
    if not column.spec.get("of_prediction"):
        yield say("overall", figure=column.heading, value=column.texts[sheet.root_line])
    lines = [line for line in range(sheet.n_segments) if column.texts[line]]
    large = [line for line in lines if not sheet.has_few_rows(line)]
    if len({column.texts[line] for line in large}) < 2:
        return
    for phrase, sign in ("highest", 1), ("lowest", -1):
        best = max(large, key=lambda line: (sign * column.number(line), weights[line]))
        is_beaten = any(sign * column.number(line) > sign * column.number(best) for line in lines)
        figure = say("among_large", figure=column.heading, least=LEAST_ROWS)
        figure = figure if is_beaten else column.heading
        segment = {name: sheet.figures[name][best] for name in ("node", "rule")}
        yield say(phrase, figure=figure, value=column.texts[best], size=sheet.size(best), **segment)


def notes(sheet: Sheet) -> list[str]:
    """What else a reader of the segments must know."""
    tree, strange = sheet.tree, sheet.counts.strange_shares
    routes = routes_taken(tree, sheet.counts.incomplete)
    renewed = ", ".join(f"{verbatim(k)} ({rate(new)})" for k, (_, new) in strange.items() if new)
    constraints = constraints_in_words(tree)
    applying = {
        "few_rows": any(map(sheet.has_few_rows, range(sheet.n_segments))),
        "stopped": sheet.n_segments > tree.n_leaves,
        "weights": sheet.words.is_weighted,
        "shared": any(route.to == "blend" for route in routes),
        "surrogates": any(route.surrogates for route in routes),
        "new_levels": renewed,
        "constrained": constraints,
        "costs": tree.costs and tree.cutoff is None,
    }
    blanks = {"least": LEAST_ROWS, "columns": renewed, "constraints": constraints}
    sentences = [sheet.words.say(note, **blanks) for note, applies in applying.items() if applies]
    return sentences + sheet.counts.weight_notes()


def score_lines(sheet: Sheet, scores: Scores) -> Iterator[tuple[str, str, str]]:
    """Each score's name, figure and meaning. A tree of rates alone is not scored on labels."""
    tree, words = sheet.tree, sheet.words
    hidden = words.phrases["hidden_scores"]
    if isinstance(scores, ClassScores) and scores.only_rates:
        hidden = ["accuracy", "commonest class", *FLAG_RATES.values()]
    choice = "by_cutoff" if tree.cutoff is not None else "by_costs" if tree.costs else "by_majority"
    for name, figure in scores.figures().items():
        key = "mean AUC" if name == "AUC" and len(tree.classes) > 2 else name
        title = f"{name} for {words.names['event']}" if name in FLAG_RATES.values() else key
        if name not in hidden:
            meaning = words.fill(words.phrases["score_meanings"][key], choice=words.say(choice))
            yield title, with_separators(figure), meaning
