"""The credit job from end to end: a first split, a cut-off, reasons and drift."""

import io
import re

import pandas as pd
import pytest

import purtree as pt

LOANS = pd.DataFrame(pt.datasets.simulated_loans(3000))
LATER = pd.DataFrame(pt.datasets.simulated_loans(1000, seed=1))
FIT = "fit loans.csv --target status --algorithm auto --max-leaves 6 -o model.json"


@pytest.fixture(autouse=True)
def _files(tmp_path):
    LOANS.to_csv(tmp_path / "loans.csv", index=False)
    LATER.to_csv(tmp_path / "later.csv", index=False)
    LATER.drop(columns="status").to_csv(tmp_path / "new.csv", index=False)


def test_the_job_gives_what_python_gives(run):
    recipe = pt.classifier(max_leaves=6, first_split=pt.Threshold("age", 24))
    tree = pt.fit(LOANS, "status", recipe)
    policy = pt.edit.set_cutoff(tree, LATER, "status", sensitivity=0.6)
    assert "see purtree cutoffs and set-cutoff" in run(f"{FIT} --first-split age 24")[1]
    assert run("cutoffs model.json later.csv")[1] == f"{pt.cutoffs(tree, LATER, 'status')}\n"
    assert (
        run("set-cutoff model.json later.csv --sensitivity 0.6 -o policy.json")[1]
        == f"{policy}\n\n{pt.evaluate(policy, LATER, 'status')}\n"
    )
    assert pt.load("policy.json") == policy
    scored = pd.read_csv(io.StringIO(run("predict policy.json new.csv --reasons 2")[1]))
    expected = pd.DataFrame(
        {"prediction": pt.predict(policy, LATER)} | pt.reasons(policy, LATER, top=2)
    )
    pd.testing.assert_frame_equal(scored, expected, check_dtype=False)
    assert run("drift policy.json new.csv")[1] == f"{pt.drift(policy, LATER)}\n"
    assert (
        run("drift policy.json new.csv --weights age")[1]
        == f"{pt.drift(policy, LATER, weights='age')}\n"
    )


def test_a_file_without_the_target_is_said_to_be_unlabelled(run):
    run(FIT)
    for command in "segments", "cutoffs":
        status, out, err = run(f"{command} model.json new.csv --csv")
        assert (status, "events" in out, "count as unlabelled" in err) == (0, False, True)
    assert run("set-cutoff model.json new.csv --flagged 0.5 -o policy.json")[0] == 0
    assert (
        "--sensitivity needs labelled"
        in run("set-cutoff model.json new.csv --sensitivity 0.5 -o p.json")[2]
    )
    assert run("segments model.json new.csv --target outcome")[0] == 2


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("income", pt.Presence("income")),
        ("home rent own", pt.Groups("home", (("rent", "own"), ("parents",)))),
        ("utilisation 0.8", pt.Threshold("utilisation", 0.8)),
    ],
)
def test_each_kind_of_first_split(run, words, expected):
    assert run(f"{FIT} --first-split {words}")[0] == 0
    assert pt.load("model.json").root.split == expected


def test_a_first_split_on_a_date(run):
    rows = "day,y\n" + "".join(f"2024-01-{day:02},{'ab'[day > 5]}\n" for day in range(1, 21))
    assert "day <= 2024-01-12" in run("fit t.csv --target y --first-split day 2024-01-12", rows)[1]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (f"{FIT} --first-split age young", "takes one threshold"),
        (f"{FIT} --first-split age 24 30", "takes one threshold"),
        (f"{FIT} --first-split agee 24", "Did you mean 'age'"),
        (f"{FIT} --first-split home rnt", "Did you mean 'rent'"),
        (f"{FIT} --first-split age 24 --max-depth 0", "--first-split needs a depth"),
        ("set-cutoff model.json --sensitivity 90 -o p.json", "--sensitivity 90.0 is out of range"),
        ("set-cutoff model.json -o p.json", "one of the arguments"),
        ("set-cutoff model.json --probability 0.1 -o model.json", "would overwrite"),
        ("predict model.json new.csv --reasons 0", "--reasons"),
    ],
)
def test_mistakes_are_named(run, command, words):
    run(FIT)
    status, _, err = run(command)
    assert status == 2
    assert re.search(re.escape(words), err)


@pytest.mark.parametrize("command", ["cutoffs", "drift", "evaluate"])
def test_a_file_of_only_a_header_is_said_to_have_no_rows(run, command):
    run(FIT)
    assert "has no rows" in run(f"{command} model.json t.csv", ",".join(LOANS) + "\n")[2]
