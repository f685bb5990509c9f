"""ARFF as Weka's specification has it."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

import purtree as pt
from purtree.cli.arff import read_arff

FIT = "fit t.arff --target y --no-prune -o m.json"


def arff(attribute, *rows):
    lines = ["@relation r", f"@attribute {attribute}", "@attribute y {a,b}", "@data", *rows]
    return "\n".join(lines)


def values(text, name="x"):
    column = read_arff(text).read(name)
    return [
        getattr(cell, "value", cell or None) for cell in map(column.cells.__getitem__, column.codes)
    ]


@pytest.mark.parametrize(
    ("attribute", "rows", "expected"),
    [
        ("x integer", ["0.975,a", "-1e3,b", "?,b"], [0.975, -1000, None]),
        ("'x'\tREAL [0, 9] % a range", ["1\ta", " 2 , b % a comment", "3 a"], [1, 2, 3]),
        ("x{ 'p, q' , \"5%\",r\t}", ["'p, q',a", "'5%',a", '"r",a'], ["p, q", "5%", "r"]),
        ("x string", [r"'it\'s\t\\',a", "'?',a", "?,a", "007,a"], ["it's\t\\", "?", None, "007"]),
        ("x string", [r"'\u00e9\101\%é',a", "{}"], ["éA%é", "0"]),
        ("x numeric", ["{0 2.5, 1 b}", "{1 b}", "{}", "{0 ?}"], [2.5, 0, 0, None]),
        ("x {p, q}", ["{0 q}", "{ 1 b }"], ["q", "p"]),
        (
            "x date",
            ["2001-04-03T12:12:12,a", "{}"],
            [datetime(2001, 4, 3, 12, 12, 12), datetime(1970, 1, 1)],
        ),
        ("x date 'dd/MM/yyyy'", ["03/04/2001,a"], [datetime(2001, 4, 3)]),
        (
            "x DATE \"d MMM yy 'at' hh:mm:ss.SSS aZ\"",
            ["'3 Apr 01 at 01:30:05.120 PM+0100',a"],
            [datetime(2001, 4, 3, 12, 30, 5, 120_000, UTC)],
        ),
    ],
)
def test_values(attribute, rows, expected):
    assert values(arff(attribute, *rows)) == expected


def test_a_header_of_many_spaced_values():
    levels = [f"level {n}" for n in range(500)]
    listed = " , ".join(map(repr, levels))
    assert values(arff(f"x {{ {listed} }} % many", "'level 499',a")) == levels[-1:]


def test_rows_carry_their_weights(run):
    Path("t.arff").write_text(arff("x real", "1,a,{2.5}", "{0 2}, {4}", "3,b", "4,b {0}"))
    run(FIT)
    assert pt.load("m.json").root.stats.counts == (6.5, 1)
    assert "7.5" in run("evaluate m.json t.arff")[1]
    assert run("predict m.json t.arff")[1].split() == ["prediction", *"aabb"]


def test_a_row_of_gaps_gets_its_prediction(run):
    Path("t.arff").write_text(arff("x real", "1,a", "?,?", "2,b", "3,b"))
    run(FIT)
    assert run("predict m.json t.arff")[1].split() == ["prediction", *"abbb"]


def test_an_ignored_attribute_is_not_read(run):
    Path("t.arff").write_text(arff("x date 'G'\n@attribute z real", "AD,1,a", "BC,2,b"))
    assert (run(FIT)[0], run(FIT + " --ignore x")[0]) == (2, 0)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (arff("x real", "1,a", "2"), "Line 6 does not fit the 2 attributes"),
        (arff("x real", ",a"), "Write ? for a missing value"),
        (arff("x real", "{2 5}"), "count the attributes from 0"),
        (arff("x real", "one,a"), "'one' in line 5, which is not a number"),
        (arff("x real", "1,c"), "'c' in line 5, which is not among"),
        (arff("x real", "1,a,{-1}"), "weights of zero or more"),
        (arff("x real", "9007199254740993,a"), "cannot be compared exactly"),
        (arff("x string", "'open,a"), "is not closed"),
        (arff("x date", "12000-01-01T00:00:00,a"), "not a date in the format ISO 8601"),
        (arff("y real", "1,a"), "Line 3 repeats the name 'y'"),
        (arff("x relational"), "Line 2 cannot be read as ARFF"),
        (arff("x {p, q"), "Line 2 cannot be read as ARFF"),
        ("@relation r\n@attribute y real\n", "no line @data"),
        (
            arff("\n@attribute ".join(f"x{n} real" for n in range(10_000)), *["{}"] * 10_000),
            "the limit is 100,000,000",
        ),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_fault_is_named(run, text, words):
    Path("t.arff").write_text(text)
    status, _, err = run(FIT)
    assert (status, words in err.splitlines()[-1]) == (2, True)
