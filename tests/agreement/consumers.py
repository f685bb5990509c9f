"""Everything that reads a tree, each checked against `predict`. A new reader is added here."""

import csv
import io
import json
import re
import sqlite3
from contextlib import closing, redirect_stdout
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import purtree as pt
from purtree.cli import main
from tests.export.running import DUCKDB, rows_of
from tests.export.test_onnx import assert_agrees


def close(expected):
    return pytest.approx(np.asarray(expected, dtype=float), rel=1e-9, abs=1e-9)


def answers_of(tree, X):
    """`[row, output]`: the probabilities, or the numbers."""
    answers = (pt.predict_proba if tree.classes else pt.predict)(tree, X)
    return answers.reshape(len(answers), -1)


def assert_predicts(tree, X, found):
    expected = pt.predict(tree, X)
    if tree.classes:
        assert list(found) == expected.tolist()
    else:
        assert np.array(list(found), dtype=float).reshape(expected.shape) == close(expected)


def assert_columns(tree, X, rows):
    """Each row holds the label if there are classes, the answer's numbers, and the node."""
    cells = np.array(rows, dtype=object)
    if tree.classes:
        assert cells[:, 0].tolist() == pt.predict(tree, X).tolist()
    assert cells[:, int(bool(tree.classes)) : -1].astype(float) == close(answers_of(tree, X))
    assert cells[:, -1].astype(int).tolist() == pt.apply(tree, X).tolist()


def branches(tree):
    return [node for node in pt.nodes(tree) if isinstance(node, pt.Branch)]


def one_row_at_a_time(tree, X):
    assert_predicts(tree, X, (pt.predict_one(tree, row) for row in rows_of(X)))
    few = {name: values[-4:] for name, values in X.items()}
    ranking = {"along_path" if tree.root.formula else "ranked": True}
    explanations = [pt.explain(tree, row, **ranking) for row in rows_of(few)]
    assert_predicts(tree, few, (each.prediction for each in explanations))
    if tree.classes:
        assert np.array([e.probabilities for e in explanations]) == close(answers_of(tree, few))


def contributions(tree, X):
    answers = answers_of(tree, X)
    outputs = tree.classes or (tree.meaning.columns if answers.shape[1] > 1 else [None])
    for along_path in [True] if tree.root.formula else [False, True]:
        parts = pt.contributions(tree, X, of=outputs[-1], along_path=along_path)
        start = answers[:, -1] - sum(parts.values())
        assert start == close(np.full(len(start), start[0]))
    effects = pt.reasons(tree, X, top=1, of=outputs[-1])["effect_1"]
    assert [effect or 0 for effect in effects] == close(
        np.max([0 * start, *parts.values()], axis=0)
    )


def cutoffs(tree, X):
    if tree.cutoff is not None:
        table = pt.cutoffs(tree, X)
        share = table["flagged"][np.abs(np.subtract(table["cutoff"], tree.cutoff)).argmin()]
        assert share == close(np.mean(pt.predict(tree, X) == tree.event))


def drift(tree, X):
    leaves = pt.drift(tree, X).leaves
    assert (sum(leaves["expected"]), sum(leaves["actual"])) == close([1, 1])
    if not tree.classes:
        said = np.nan_to_num(pt.segments(tree, X)["prediction"])  # formulas that no row reaches
        assert np.dot(leaves["actual"], said) == close(pt.predict(tree, X).mean(axis=0))


def survival_curves(tree, X):
    if tree.meaning.kind == "survival":
        time, hazard = tree.origin.baseline[-1]
        assert pt.predict_survival(tree, X, [time]) == close(np.exp(-hazard * answers_of(tree, X)))


def python(tree, X):
    exec(pt.export.to_python(tree), module := {})
    assert_predicts(tree, X, map(module["predict"], rows_of(X)))
    assert list(map(module["node"], rows_of(X))) == pt.apply(tree, X).tolist()
    if tree.classes:
        chances = list(map(module["predict_proba"], rows_of(X)))
        assert np.array(chances) == close(answers_of(tree, X))


def sql(tree, X):
    options = {"proba": bool(tree.classes), "node": True}
    DUCKDB.register("drawn", pa.table(X))
    query = pt.export.to_sql(tree, "drawn", "duckdb", **options)
    assert_columns(tree, X, DUCKDB.execute(query).fetchall())
    rows = [[str(v) if isinstance(v, date) else v for v in row.values()] for row in rows_of(X)]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE data ({', '.join(X)})")
        database.executemany(f"INSERT INTO data VALUES ({', '.join('?' * len(X))})", rows)
        assert_columns(tree, X, database.execute(pt.export.to_sql(tree, **options)).fetchall())


def onnx(tree, X):
    if any(b.missing.to == "blend" or b.missing.surrogates for b in branches(tree)):
        with pytest.raises(ValueError, match="missing='learned'"):
            pt.export.to_onnx(tree)
    else:
        assert_agrees(tree, X)


def dask(tree, X):
    if len(tree.meaning.columns) < 2 or tree.meaning.kind == "survival":
        frame = pd.DataFrame(X).astype({"day": "datetime64[s]", "flag": "boolean"})
        lazy = pt.distributed.predict(tree, dd.from_pandas(frame, npartitions=2))
        assert_predicts(tree, X, lazy.compute(scheduler="sync"))


def predicted_by_command(tree, X, name, write):
    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()) as printed:
        model, file = Path(folder, "tree.json"), Path(folder, name)
        pt.save(tree, model)
        write(file)
        proba = ["--proba"] * bool(tree.classes)
        assert main(["predict", str(model), str(file), "--node", *proba]) == 0
    rows = list(csv.reader(printed.getvalue().splitlines()))[1:]
    by_text = {str(label): label for label in tree.classes}
    assert_columns(tree, X, [[by_text.get(first, first), *rest] for first, *rest in rows])


def command_line(tree, X):
    def write(file):
        with file.open("w", newline="") as opened:
            csv.writer(opened).writerows([list(X), *zip(*X.values(), strict=True)])

    predicted_by_command(tree, X, "rows.csv", write)


def command_line_on_parquet(tree, X):
    table = pa.table({name: list(values) for name, values in X.items()})
    predicted_by_command(tree, X, "rows.parquet", lambda file: pq.write_table(table, file))


def at_leaves(tree, X):
    """The numbers of the leaves that some row reaches whole, and a row for each."""
    listed = list(pt.nodes(tree))
    reached = enumerate(pt.apply(tree, X).tolist())
    return {node: row for row, node in reached if isinstance(listed[node], pt.Leaf)}


def segments(tree, X):
    table, row_at = pt.segments(tree), at_leaves(tree, X)
    said = dict(zip(table["node"], table["prediction"], strict=True))
    rows = {name: [values[row] for row in row_at.values()] for name, values in X.items()}
    if row_at:
        assert_predicts(tree, rows, map(said.__getitem__, row_at))


def page(tree, X):
    markup, table = pt.export.to_html(tree), pt.segments(tree)
    lines = re.search(r'(?s)<table id="segment-table">.*?</table>', markup)[0]
    cells = re.findall(r'<td class="(\w+)"[^>]*data-value="(.*?)"', lines)
    order = [table["node"].index(float(value)) for name, value in cells if name == "node"]
    assert sorted(order) == list(range(len(table["node"])))
    # The page undoes class weights in the figures that it calls observed.
    observed = [] if tree.origin and tree.origin.class_weights else ["weight", "rate", "mean"]
    for name in {*observed, "probability"} & set(table):
        shown = [float(value) for key, value in cells if key == name]
        assert shown == [table[name][row] for row in order]
    data = re.search(r'type="application/json"[^>]*>(.*?)</script>', markup)[1]
    nodes, answers = json.loads(data)["nodes"], answers_of(tree, X)
    for node, row in at_leaves(tree, X).items():
        assert np.array(nodes[node]["answer"]) == close(answers[row])


def text_and_pictures(tree, X):
    """A leaf's line states the label, the event's probability, or the numbers."""
    predicted, answers = pt.predict(tree, X), answers_of(tree, X)
    for export, mark in (pt.export.to_text, "→"), (pt.export.to_rules, "(?:THEN|ALWAYS)"):
        lines = dict(re.findall(rf"#(\d+) .*?{mark} (.*)  \[", export(tree, numbers=True)))
        for node, row in at_leaves(tree, X).items():
            line = lines[str(node)].partition(", predicted median time")[0]
            assert tree.cutoff is None or line.endswith(f"so {predicted[row]}")
            numbers = list(map(float, re.findall(r"-?\d[\d.]*(?:e[-+]\d+)?", line)))
            if tree.event is not None:
                chance = 100 * answers[row, tree.classes.index(tree.event)]
                last_rate = float(re.findall(r"([\d.e-]+)%", line)[-1])
                assert last_rate == pytest.approx(chance, abs=0.051)
            elif tree.classes:
                assert re.search(rf"(^| ){predicted[row]}(,|$)", line)
            else:
                assert numbers[-answers.shape[1] :] == pytest.approx(answers[row], rel=1e-3)
    n_nodes = len(list(pt.nodes(tree)))
    assert len(re.findall(r"#\d+ ", pt.export.to_dot(tree, numbers=True))) == n_nodes
    assert "#0 " in pt.export.to_svg(tree, numbers=True)


def worked_by_hand(rule, row):
    """The answer that a reader gets from a printed rule and the sentences below it."""
    total = float(re.search(r"(?:log odds|y) = (-?[\d.]+)", rule)[1])
    for sign, slope, name, level in re.findall(r"([-+]) (\S+) × \[?(\w+)(?: = (.*?)\])?", rule):
        value = str(row[name]).lower() == level.lower()
        if not level:
            limits = re.search(
                rf"{name} is kept between (\S+) and (\S+), and counts as (\S+)", rule
            )
            low, high, fill = map(float, limits.groups())
            value = np.clip(fill if row[name] is None else row[name], low, high)
        total += float(sign + slope) * value
    if held := re.search(r"The sum is kept between (\S+) and (\S+)\.", rule):
        total = np.clip(total, *map(float, held.groups()))
    return 1 / (1 + np.exp(-total)) if "log odds" in rule.splitlines()[0] else total


def printed_formulas(tree, X):
    """What is printed is what is computed, and every form prints the same."""
    rules = dict(re.findall(r"#(\d+) (.*(?:\n  .*)*)", pt.export.to_rules(tree, numbers=True)))
    answers = answers_of(tree, X)[:, tree.classes.index(tree.event) if tree.classes else 0]
    for row, node, answer in zip(rows_of(X), pt.apply(tree, X).tolist(), answers, strict=True):
        if str(node) in rules:  # or else the row stops at a branch
            assert worked_by_hand(rules[str(node)], row) == close(answer)
    table, text = pt.segments(tree), pt.export.to_text(tree)
    pictures = pt.export.to_dot(tree), pt.export.to_svg(tree), pt.export.to_html(tree)
    for node, formula in zip(table["node"], table["formula"], strict=True):
        assert formula in text
        assert formula in rules[str(node)]
        for part in re.split(r" (?=[-+] )", formula):
            assert all(part in each or json.dumps(part) in each for each in pictures)


_OF_ANY_TREE = [
    *(one_row_at_a_time, contributions, cutoffs, drift, survival_curves),
    *(python, sql, onnx, dask, command_line, command_line_on_parquet),
]
CONSUMERS = [*_OF_ANY_TREE, segments, text_and_pictures, page]
FORMULA_CONSUMERS = [*_OF_ANY_TREE, printed_formulas]
