import csv
import io
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import pytest

import purtree as pt

HEADER = ["amount", "home", "since", "risk"]
ROWS = [
    [
        "" if n == 7 else f"{n * 137 % 41 * 100.5:g}",
        ["None", "own", "租"][n % 3],
        str(date(2020, 1, 1) + timedelta(n * 11 % 12)),
        "bad" if (n * 137 % 41 > 20) ^ (n % 3 == 0) or n * 11 % 12 > 9 else "good",
    ]
    for n in range(60)
]


def sheet(rows=ROWS, header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return text.getvalue()


def changed(column, change):
    return [
        [change(cell) if i == column and cell else cell for i, cell in enumerate(row)]
        for row in ROWS
    ]


FIT = "fit t.csv --target risk --no-prune -o m.json"


def test_demo(run):
    status, out, _ = run("demo")
    assert status == 0
    assert "flipper_length_mm <=" in out
    assert float(out.split("Accuracy ")[1].split("%")[0]) > 90


def test_fit_predict_show_and_gains(run, tmp_path):
    status, out, err = run(FIT, sheet())
    tree = pt.load("m.json")
    assert (status, out.startswith(str(tree)), "on 15 rows" in out) == (0, True, True)
    assert [column.kind for column in tree.schema.features] == ["real", "nominal", "date"]
    assert "3 levels: None, own, 租" in err
    lines = run("predict m.json t.csv --proba")[1].splitlines()
    assert lines == ["prediction,p(bad),p(good)"] + [
        {"bad": "bad,1.0,0.0", "good": "good,0.0,1.0"}[row[3]] for row in ROWS
    ]
    for form in "text", "rules", "svg", "dot", "sql", "python":
        assert run(f"show m.json --format {form} -o out")[0] == 0
        assert (tmp_path / "out").read_text("utf-8").strip() == getattr(pt.export, f"to_{form}")(
            tree
        ).strip()
    assert run("gains t.csv --target risk")[1].count("← chosen") == 1


def with_gap(word):
    return sheet([[row[0] or word, *row[1:]] for row in ROWS])


SAME = {
    "title": "Loans\n\n" + sheet(),
    "padded title": "Loans,,,\n" + sheet(),
    "title with other marks": "Loans, by risk | March\n" + sheet(delimiter=";"),
    "title that is the target's name": "Risk\n" + sheet(),
    "Excel's sep= line": "sep=;\n" + sheet(delimiter=";"),
    "byte-order mark": "\ufeff" + sheet(),
    "CRLF": sheet(lineterminator="\r\n"),
    "CR": sheet(lineterminator="\r"),
    "tabs": sheet(delimiter="\t"),
    "semicolons": sheet(delimiter=";"),
    "quoted": sheet(quoting=csv.QUOTE_ALL),
    "spaces before quotes": sheet(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "blank rows": "\n" + sheet([*ROWS[:5], [], [""] * 4, ["  "], *ROWS[5:], []]),
    "spaces": sheet().replace(",", " , "),
    "trailing column": sheet().replace("\n", ",\n"),
    "trailing separators in the rows only": sheet([[*row, ""] for row in ROWS]),
    "index column": sheet([[n, *row] for n, row in enumerate(ROWS)], ["", *HEADER]),
    **{word: with_gap(word) for word in ("NA", "N/A", "NaN", "null", "?")},
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_files_as_people_save_them(run, content):
    clean = run(FIT, sheet())[1], run("predict m.json t.csv")[1]
    assert (run(FIT.replace("risk", "RISK"), content)[1], run("predict m.json t.csv")[1]) == clean


@pytest.mark.parametrize(
    ("content", "cause", "option"),
    [
        (
            sheet(changed(0, lambda c: c.replace(".", ",")), delimiter=";"),
            "decimal commas",
            "--decimal ,",
        ),
        (sheet(changed(0, lambda c: f"{float(c):,}")), "thousands", "--thousands ,"),
        ("Loans\n" * 100 + sheet(), "above the header", "--skip-rows 2"),
        ("Target,risk\n" + sheet(), "above the header", "--skip-rows 1"),
        (sheet().encode("gbk"), "not text in the encoding", "--encoding gbk"),
        (sheet().encode("utf-16"), "not text in the encoding", "--encoding utf-16"),
        (with_gap("unknown"), "'unknown' in line 9", "--na unknown"),
        (
            sheet(changed(2, lambda c: date.fromisoformat(c).strftime("%d/%m/%Y"))),
            "ambiguous",
            "--date-format %d/%m/%Y",
        ),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_message_names_the_option_that_reads_the_file(run, content, cause, option):
    clean = run(FIT, sheet())[1]
    status, out, err = run(FIT, content)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert option.split()[0] in err
    assert run(f"{FIT} {option}")[1] == clean


@pytest.mark.parametrize(
    ("command", "content", "words"),
    [
        (FIT, sheet([*ROWS[:3], ROWS[3][:2], *ROWS[4:]]), "ragged: line 5 has 2 cells"),
        (FIT, sheet([*ROWS[:3], ROWS[3] * 2]), "ragged: line 5 has 8 cells"),
        (FIT, sheet(changed(0, lambda c: f"${c}")), "Remove the signs"),
        (FIT, sheet(changed(0, lambda c: f"{c} kg")), "a number with a unit"),
        (FIT, sheet(changed(0, lambda c: f"US${c}")), "Remove the signs"),
        (FIT, sheet(changed(0, lambda c: c + ["g", "kg"][len(c) % 2])), "a number with a unit"),
        (FIT, "x,risk\n9007199254740993.0,a\n1,b\n", "cannot be compared exactly"),
        (FIT, "x,risk\n2020-01-01T10:00:00.0000001,a\n", "Round it to microseconds"),
        ("fit t.csv --target amount --confidence .1", sheet(), "--class-weight or --confidence"),
        (FIT, "x,risk\n987,a\n1.250,b\n", "may mark thousands"),
        (FIT, "x,x,risk\n1,2,a\n", "repeats the name 'x'"),
        (FIT, 'x,risk\n1,"a\n2,b\n', "unclosed quote"),
        (FIT, sheet(quoting=csv.QUOTE_ALL, quotechar="'"), "Single quotes do not"),
        (FIT, "x,risk\n'a, b',c\n", "Single quotes do not"),
        (FIT, "x,risk\n'1.5',a\n'2',b\n", "Single quotes do not"),
        ("fit t.csv --target good", "x,risk\n1,bad\n2,good\n3,good\n", "No header was found"),
        (FIT + " --names x risk", "1,5;a\n2,5;b\n", "Pass --sep"),
        (FIT, "", "is empty"),
        (FIT, "x,risk\n", "No row"),
        (FIT + " --weights amount", sheet(), "line 9, which is no weight"),
        (FIT + " --cost bad god 5", sheet(), "Did you mean 'good'"),
        (FIT + " --max-depth -1", sheet(), "out of range"),
        (FIT + " --encoding nope", sheet(), "unknown"),
        (FIT + " --task regression", sheet(), "--task classification"),
        (FIT + " --task classification --criterion poisson", sheet(), "--task regression"),
        ("fit t.csv --target rsik", sheet(), "Did you mean 'risk'"),
        ("fit t.csv --target risk -o t.csv", sheet(), "overwrite the input"),
        ("fit absent.csv --target risk", "", "absent.csv: No such file"),
        ("fit t.csv", "", "--target"),
        ("predict t.csv t.csv", sheet(), "not a whole JSON file"),
        ("verify absent:f", "", "Cannot load"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_mistake_gives_one_line_and_spares_the_old_file(run, tmp_path, command, content, words):
    (tmp_path / "m.json").write_text("old")
    status, out, err = run(command, content)
    assert (status, out) == (2, "")
    assert words in err.splitlines()[-1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.json", "t.csv"]
    assert (tmp_path / "m.json").read_text() == "old"


def test_a_comma_in_a_name_is_no_separator(run):
    run(FIT, sheet(header=["weight, kg", *HEADER[1:]], delimiter=";"))
    assert pt.load("m.json").schema.features[0] == pt.Column("weight, kg", "real")


@pytest.mark.parametrize(
    ("labels", "written"),
    [
        (["NA", "None", "nan", "null"], None),
        (["01", "1", "1.0"], None),
        (["+", "-", "+/-", "--"], None),
        (["=1+1", "@a", "-5", "+ b"], ["'=1+1", "'@a", "-5", "'+ b"]),
    ],
)
def test_labels_survive(run, labels, written):
    run(FIT, sheet(list(enumerate(labels)), ["x", "risk"]))
    assert run("predict m.json t.csv")[1].splitlines()[1:] == (written or labels)


def test_predict_reads_by_the_saved_schema(run):
    run(FIT + " --categorical code", "code,risk\n01,a\n1,b\n1,b\n")
    _, out, err = run("predict m.json t.csv", "Code\n1\n01\n001\n")
    assert (out, "never saw, such as '001'" in err) == ("prediction\nb\na\nb\n", True)


@pytest.mark.parametrize("beside", ["", "1\n", "9X\n"])
@pytest.mark.parametrize(("level", "answer"), [("2", "gap"), ("two", "rest")])
def test_the_trees_levels_decide_whether_a_word_is_missing(run, level, answer, beside):
    options = " --categorical x --split-categorical one_vs_rest"
    run(FIT + options, f"x,risk\n1,rest\n{level},rest\n,gap\n")
    assert run("predict m.json t.csv", f"x\nNA\n{beside}")[1].splitlines()[1] == answer


def test_reading_options_are_asked_for_again(run):
    err = run(FIT + " --thousands . --na -999", "x;risk\n900;a\n1.250;b\n")[2]
    assert "does not hold --thousands . --na -999" in err
    assert "may mark thousands" in run("predict m.json t.csv", "x\n1.250\n")[2]
    assert run("predict m.json t.csv --thousands .")[1] == "prediction\nb\n"


def test_remarks_and_the_recipes_options(run):
    rows = [[n, *row[:3], row[3] if n else "", 2] for n, row in enumerate(ROWS)]
    options = (
        "--weights w --ignore since,home --cost bad good 5 "
        "--class-weight good=3 --algorithm c45 --max-leaves 2"
    )
    _, _, err = run(
        f"fit t.csv --target risk -o m.json {options}", sheet(rows, ["row", *HEADER, "w"])
    )
    assert "'row' looks like a row ID" in err
    assert "Left out 1 row without a value for 'risk'" in err
    tree, risks = pt.load("m.json"), [row[3] for row in ROWS[1:]]
    assert tree.costs == ((0, 5), (1, 0))
    assert tree.root.stats.counts == (2 * risks.count("bad"), 6 * risks.count("good"))
    assert [column.name for column in tree.schema.features] == ["row", "amount"]
    assert "RMSE" in run("fit t.csv --target amount")[1]


@pytest.mark.parametrize("twin", ["Café", "cafe\u0301", "café.", "ｃafé"])
def test_two_spellings_of_a_class_are_pointed_out(run, twin):
    assert "which count as two" in run(FIT, f"x,risk\n1,café\n2,{twin}\n")[2]


def test_numbers_spelt_two_ways(run):
    assert "both '1' and '1.0'" in run(FIT, "x,risk\n1,1\n2,1.0\n")[2]
    run(FIT + " --na -999", "x,risk\n1,a\n-999,b\n-999.0,b\n")
    assert pt.load("m.json").root.split == pt.Presence("x")
    assert (
        "line 3, but only some" in run(FIT, "t,risk\n2020-01-01 10:00,a\n2020-01-01 10:00Z,b\n")[2]
    )


def test_verify(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(
        "sound = lambda p: 1 - (p**2).sum(axis=0)\nbad = lambda p: sound(p) ** 3\n"
    )
    assert run("verify mine:sound --examples 10")[0] == 0
    status, out, _ = run("verify mine:bad --examples 10")
    assert (status, "breaks the law 'concave'" in out) == (1, True)


@pytest.mark.slow
def test_verify_every_built_in_part(run):
    assert "c45: " in run("verify --examples 1 --waive threads_do_not_matter")[1]


def test_a_closed_pipe_is_quiet():
    with subprocess.Popen(
        [sys.executable, "-m", "purtree", "demo"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_missing_extra_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    monkeypatch.delitem(sys.modules, "purtree.cli.workbook", raising=False)
    Path("t.xlsx").touch()
    assert "pip install '.[cli]'" in run("gains t.xlsx --target y")[2]


def test_the_remedy_for_gamma_on_zeros_is_a_flag_that_works(run):
    table = "x,y\n" + "".join(f"{n},{(n > 14) * 2.5}\n" for n in range(30))
    status, _, said = run("fit t.csv --target y --criterion gamma", table)
    assert (status, said.endswith("use --criterion tweedie, which allows 0.\n")) == (2, True)
    assert run("fit t.csv --target y --criterion tweedie")[0] == 0


def test_class_weights_are_named_beside_the_rates_that_they_moved(run):
    rows = "x,y\n" + "".join(f"{n},{'ab'[n > 30]}\n" for n in range(40))
    assert run("fit t.csv --target y --class-weight b=3 --no-prune -o m.json", rows)[0] == 0
    _, printed, remarks = run("predict m.json t.csv --proba")
    assert ("Class weights" in printed, "Class weights (a ×1, b ×3)" in remarks) == (False, True)
    assert run("predict m.json t.csv")[2] == ""
    assert "Class weights" in run("evaluate m.json t.csv")[1]
    refusal = run("fit t.csv --target y --class-weight b=3 --distill")[2]
    assert "recipe's --class-weight. Use" in refusal
