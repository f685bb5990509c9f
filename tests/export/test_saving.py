import json
import os
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purtree as pt
from purtree.laws import strategies

SAVED = sorted(Path(__file__).parent.glob("version*/*.tree.json"))
STUMP = pt.grow({"x": [1, 2, 3]}, list("aba"), pt.cart())


@given(strategies.trees())
def test_round_trip(tree):
    loaded = pt.loads(pt.dumps(tree))
    assert (repr(loaded), loaded.origin) == (repr(tree), tree.origin)


@pytest.mark.parametrize(
    "labels",
    [
        [0, 2**70],
        [0.0, 1.0],
        [-np.inf, np.inf],
        [False, True],
        ["1", "\ud800"],
        [date(1, 1, 1), date(2020, 1, 1)],
        [datetime(2020, 1, 1), datetime(2020, 1, 1, 0, 0, 0, 1)],
        [datetime(2020, 1, d, tzinfo=UTC) for d in (1, 2)],
    ],
)
def test_label_types_survive(labels):
    tree = pt.grow({"c": labels}, labels, pt.cart(missing="impute"), categorical=["c", "y"])
    text = pt.dumps(tree)
    json.loads(text, parse_constant=pytest.fail)
    assert repr(pt.loads(text)) == repr(tree)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.name)
def test_saved_files_open_whole(path):
    """These files must never be rewritten: every release has to read them as they are."""
    tree = pt.load(path)
    recorded = json.loads(
        path.with_name(path.name.replace(".tree", ".expected")).read_text(encoding="utf-8")
    )
    query = {
        name: [v and datetime.fromisoformat(v) for v in values]
        if tree.schema[name].is_temporal
        else values
        for name, values in recorded["rows"].items()
    }
    answers = pt.predict_proba(tree, query) if tree.classes else pt.predict(tree, query)
    assert answers == pytest.approx(np.array(recorded["answers"]))
    assert list(map(str, pt.predict(tree, query))) == recorded["labels"] or not tree.classes
    written, read = json.loads(pt.dumps(tree)), json.loads(path.read_text())
    assert (written["nodes"], written.get("origin")) == (read["nodes"], read.get("origin"))


@pytest.mark.parametrize("name", ["survival", "quantile", "distilled", "custom"])
@pytest.mark.parametrize("node", [0, -1])
def test_a_node_without_its_answer_is_refused(name, node):
    document = json.loads((Path(__file__).parent / f"version2/{name}.tree.json").read_text())
    del document["nodes"][node]["answer"]
    with pytest.raises(pt.DataError, match="is absent"):
        pt.loads(json.dumps(document))


def edited(change):
    document = json.loads(pt.dumps(STUMP))
    change(document)
    return json.dumps(document)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (pt.dumps(STUMP)[:-30], "not a whole JSON file"),
        (b"\x80\x04pickle", "not a whole JSON file"),
        ("[" * 100_000, "not a whole JSON file"),
        (pt.dumps(STUMP).replace("1.5", "NaN"), "NaN is not strict JSON"),
        ("[]", "not a saved tree"),
        (edited(lambda d: d.update(version=6)), "version 6.*Upgrade"),
        (edited(lambda d: d.pop("origin")), "'origin' is absent"),
        (edited(lambda d: d["origin"].update(criterion="gain")), "criterion is unknown"),
        (edited(lambda d: d["origin"].update(class_weights=[2])), "class weights do not fit"),
        (edited(lambda d: d["origin"].update(baseline=[[2, 1], [1, 2]])), "baseline falls"),
        (edited(lambda d: d.update(nodes=[])), "no nodes"),
        (edited(lambda d: d["nodes"][2].update(children=[0, 4])), "in node 2, the child 0"),
        (edited(lambda d: d["nodes"][0].update(children=[3, 2])), "child 3 is absent, shared"),
        (edited(lambda d: d["nodes"][0].update(children=[1, 9])), "child 9"),
        (edited(lambda d: d["nodes"].append(d["nodes"][1])), "node 5 has no parent"),
        (edited(lambda d: d["nodes"][0]["split"].update(feature="z")), "no column 'z'"),
        (edited(lambda d: d["nodes"][1].update(counts=[5, 0])), "do not add up"),
        (edited(lambda d: d["nodes"][0]["missing"].update(to=2)), "no child 2"),
    ],
    ids=range(18),
)
def test_damaged_files(text, message):
    with pytest.raises(pt.DataError, match=message):
        pt.loads(text)


JUNK = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        1,
        2,
        0.5,
        1e308,
        10**400,
        "",
        "blend",
        "stop",
        "last",
        "real",
        "date",
        "nominal",
        "presence",
        "x",
        [],
        [[]],
        [0],
        [1, 0],
        {},
        {"date": "x"},
        {"float": "nan"},
        {"float": "-inf"},
    ]
)


def spots(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [spot for key in keys for spot in [(value, key), *spots(value[key])]]


@settings(max_examples=10 * settings().max_examples)
@given(st.sampled_from(SAVED), st.data())
def test_a_mutated_file_is_valid_or_refused(path, data):
    document = json.loads(path.read_text())
    owner, key = data.draw(st.sampled_from(spots(document)))
    if data.draw(st.integers(0, 5)):
        owner[key] = data.draw(JUNK)
    else:
        del owner[key]
    try:
        tree = pt.loads(json.dumps(document))
    except pt.DataError:
        return
    assert pt.loads(pt.dumps(tree)) == tree
    assert len(pt.predict(tree, {column.name: [None] for column in tree.schema.features})) == 1
    assert all(
        export(tree) for export in (str, pt.export.to_rules, pt.export.to_svg, pt.export.to_python)
    )


def test_save_is_atomic(tmp_path, monkeypatch):
    path = tmp_path / "tree.json"
    pt.save(STUMP, path)

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space.*tree\.json"):
        pt.save(pt.prune.to_leaves(STUMP, 1), path)
    assert pt.load(str(path)) == STUMP
    assert list(tmp_path.iterdir()) == [path]


def test_save_respects_a_files_mode_owner_and_links(tmp_path):
    tree, path = pt.grow({"x": [1, 2]}, ["a", "b"], pt.cart()), tmp_path / "tree.json"
    path.write_text("old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        pt.save(tree, path)
    assert path.read_text() == "old"
    path.chmod(0o640)
    with suppress(PermissionError, AttributeError):  # only root may give a file away
        os.chown(path, 1234, 1234)
    before = path.stat()
    pt.save(tree, path)
    assert (path.stat().st_mode, path.stat().st_uid, path.stat().st_gid) == (
        before.st_mode,
        before.st_uid,
        before.st_gid,
    )
    (tmp_path / "twin.json").hardlink_to(path)
    pt.save(pt.edit.collapse(tree, 0), path)
    assert pt.load(tmp_path / "twin.json").n_leaves == 1
