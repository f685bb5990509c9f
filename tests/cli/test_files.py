"""The formats that people have, the hints, and the commands for a saved tree."""

import gzip
import io
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import purtree as pt
from tests.cli.test_commands import FIT, HEADER, ROWS, sheet

CLEAN = sheet()


def frame():
    table = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False, na_values=[""])
    return table.assign(since=pd.to_datetime(table.since))


def write_arff(path):
    lines = [
        "% loans",
        "@relation loans",
        "@attribute amount numeric",
        "@attribute home {None, own, '租'}",
    ]
    lines += ["@attribute since date yyyy-MM-dd", "@attribute risk {bad, good}", "@data"]
    Path(path).write_text(
        "\n".join(lines + [",".join(cell or "?" for cell in row) for row in ROWS]), encoding="utf-8"
    )


WRITERS = {
    **{
        f"t.csv.{packing}": lambda path: frame().to_csv(path, index=False)
        for packing in ("gz", "bz2", "xz", "zip")
    },
    "t.parquet": lambda path: frame().set_index(np.arange(60) ** 2).to_parquet(path),
    "T.XLSX": lambda path: (
        frame().to_excel(Path("t.xlsx"), index=False) or Path("t.xlsx").rename(path)
    ),
    "t.arff": write_arff,
}


@pytest.mark.parametrize("name", WRITERS)
def test_one_table_gives_one_tree_in_every_format(run, name):
    clean, tree = run(FIT, CLEAN)[1], pt.load("m.json")
    WRITERS[name](name)
    assert (run(FIT.replace("t.csv", name))[1], pt.load("m.json")) == (clean, tree)
    assert run(f"predict m.json {name}")[1] == run("predict m.json t.csv")[1]
    Path(name).write_bytes(CLEAN.encode())
    status, _, err = run(FIT.replace("t.csv", name))
    assert (status, "cannot be read as" in err) == (2, True)


def test_a_number_that_a_file_holds_as_one_needs_no_options(run):
    pd.DataFrame(
        {"x": [987, 1.125], "code": pd.Categorical(["1", "2"]), "risk": ["a", "b"]}
    ).to_parquet("t.parquet")
    for options in "", " --thousands .":
        run(FIT.replace(".csv", ".parquet") + options)
        tree = pt.load("m.json")
        assert (tree.root.split.value, tree.schema["code"].levels) == (494.0625, ("1", "2"))


def test_sheets(run):
    clean, command = run(FIT, CLEAN)[1], FIT.replace(".csv", ".xlsx")
    with pd.ExcelWriter("t.xlsx", engine="openpyxl") as book:
        pd.DataFrame({"note": ["see the next"]}).to_excel(book, sheet_name="About", index=False)
        frame().to_excel(book, sheet_name="Loans", index=False, startrow=2)
        book.sheets["Loans"]["A1"] = "Loans of 2020"
    assert "pass --sheet: 'Loans'" in run(command)[2]
    assert "Did you mean 'Loans'" in run(command + " --sheet loan")[2]
    assert run(command + " --sheet Loans")[1] == clean
    assert run(command + " --sheet Loans --skip-rows 1")[1] == clean


def test_a_file_without_a_header(run):
    clean, names = run(FIT, CLEAN)[1], " --names " + " ".join(HEADER)
    assert "--skip-rows 1" in run(FIT + names)[2]
    assert run(FIT + names, CLEAN.partition("\n")[2])[1] == clean
    assert "--names has 3" in run(FIT + " --names a,b,risk")[2]
    assert "looks like a row of data" in run(f"fit t.csv --target {ROWS[0][3]}")[2]
    assert "row of data" not in run(FIT, "2019,2020,2021,risk\n1,2,3,a\n")[2]


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        ("x,risk\n" + "y,a\nn,b\n?,a\n" * 3, "--na '?'"),
        ("x,risk\n" + "".join(f"{k},{k * k}\n" for k in range(9)), "--task regression"),
        ("a,b c,risk\n" + "2,2,p\n3,4,q\n5more,more,p\n", "--categorical a 'b c'"),
        ("x,risk\n" + "1,a\n2,a\n" * 20 + "1,b\n", None),
    ],
)
def test_hints_name_flags(run, content, hint):
    err = run("fit t.csv --target risk", content)[2]
    assert (hint or "--algorithm auto") in err
    assert "()" not in err


def test_the_commands_for_a_saved_tree(run):
    run("fit t.csv --target risk --algorithm auto --event bad -o m.json", CLEAN)
    tree, table = pt.load("m.json"), frame()
    assert run("evaluate m.json t.csv")[1].strip() == str(pt.evaluate(tree, table, "risk"))
    assert run("segments m.json")[1].strip() == str(pt.segments(tree))
    run("segments m.json t.csv -o s.csv")
    assert pd.read_csv("s.csv").rate.tolist() == pytest.approx(
        pt.segments(tree, table, "risk")["rate"]
    )
    scored = pd.read_csv(io.StringIO(run("predict m.json t.csv --node --keep since")[1]))
    assert (scored.node.tolist(), scored.since.tolist()) == (
        pt.apply(tree, table).tolist(),
        [row[2] for row in ROWS],
    )
    expected = {
        "svg": pt.export.to_svg(tree),
        "html": pt.export.to_html(tree),
        "py": pt.export.to_python(tree),
    }
    for suffix, text in expected.items():
        run(f"show m.json -o tree.{suffix}")
        assert Path(f"tree.{suffix}").read_text(encoding="utf-8").strip() == text.strip()
    assert run("show m.json --format html --data t.csv")[1] == pt.export.to_html(
        tree, table, "risk"
    )
    run("show m.json -o tree.onnx")
    assert Path("tree.onnx").read_bytes() == pt.export.to_onnx(tree)


def test_distill(run):
    assert (
        "estimates" in run("fit t.csv --target risk --distill --max-leaves 3 -o m.json", CLEAN)[1]
    )
    assert pt.load("m.json").n_leaves <= 3
    assert "--max-leaves" in run("fit t.csv --target risk --distill --alpha 1")[2].splitlines()[-1]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a POSIX shell")
def test_standard_output_as_a_file_and_closed(run):
    def shell(line):
        return subprocess.run(
            f"{shlex.quote(sys.executable)} -m purtree {line}",
            shell=True,
            capture_output=True,
            text=True,
        )

    run(FIT, CLEAN)
    Path("log").write_text("before\n")
    shell("show m.json -o /dev/stdout >> log")
    assert Path("log").read_text(encoding="utf-8") == f"before\n{pt.load('m.json')}\n"
    closed = shell("show m.json >&-")
    assert (closed.returncode, closed.stderr.count("\n")) == (2, 1)


def test_declared_levels_keep_their_order(run):
    sizes = pd.Categorical(["S", "L", "M"], ["S", "M", "L"], ordered=True)
    pd.DataFrame({"size": sizes, "risk": list("aba")}).to_parquet("t.parquet")
    run(FIT.replace(".csv", ".parquet"))
    assert pt.load("m.json").schema["size"] == pt.Column("size", "ordinal", ("S", "M", "L"))
    Path("t.arff").write_text(
        "@relation r\n@attribute n {2, 1}\n@attribute risk {y, n}\n@data\n1,n\n2,y\n"
    )
    run(FIT.replace(".csv", ".arff"))
    assert (pt.load("m.json").schema["n"].levels, pt.load("m.json").classes) == (
        ("2", "1"),
        ("y", "n"),
    )


def test_a_formulas_error_is_no_missing_value(run):
    pd.DataFrame({"x": [1, "#DIV/0!", 3], "risk": list("aab")}).to_excel("t.xlsx", index=False)
    assert "'#DIV/0!' in line 3" in run(FIT.replace(".csv", ".xlsx"))[2]


@pytest.mark.parametrize("name", ["t.csv.gz", "t.csv.zip", "t.xlsx"])
def test_a_file_that_unpacks_past_the_limit_is_refused(run, name):
    content = b"x,risk\n" + b"1,a\n" * 25_000_000
    if name.endswith(".gz"):
        Path(name).write_bytes(gzip.compress(content, 1))
    else:
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("rows", content)
    status, _, err = run(FIT.replace("t.csv", name))
    assert (status, err.count("\n"), "unpacks to more than 100 MB" in err) == (2, 1, True)


def test_predict_writes_a_file(run):
    run(FIT, CLEAN)
    assert run("predict m.json t.csv --proba -o p.csv")[:2] == (0, "")
    assert Path("p.csv").read_text() == run("predict m.json t.csv --proba")[1]
    assert "overwrite the input" in run("predict m.json t.csv -o t.csv")[2]


@pytest.mark.parametrize(
    ("command", "name", "suffix"),
    [
        ("segments m.json", "s.xlsx", ".csv"),
        ("predict m.json t.csv", "p.parquet", ".csv"),
        ("predict m.json t.csv", "p.csv.gz", ".csv"),
        ("predict m.json t.csv", "p.TSV", ".csv"),
        ("fit t.csv --target risk", "m.pkl", ".json"),
        ("fit t.csv --target risk", "tree.svg", ".json"),
        ("show m.json", "tree.png", ".txt"),
        ("show m.json --format dot", "tree.svg", ".dot"),
        ("show m.json --format onnx", "tree.txt", ".onnx"),
    ],
)
def test_an_output_is_what_its_name_says(run, command, name, suffix):
    run(FIT, CLEAN)
    status, _, err = run(f"{command} -o {name}")
    assert (status, err.endswith(f"End its name in {suffix}.\n")) == (2, True)
    assert not Path(name).exists()
    assert run(f"{command} -o out{suffix}")[0] == run(f"{command} -o out.bin")[0] == 0
