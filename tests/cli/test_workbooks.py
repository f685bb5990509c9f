"""Workbooks. LibreOffice saved loans.xls and loans.ods, which hold one made-up table."""

import shutil
import zipfile
from datetime import date, timedelta
from pathlib import Path

import openpyxl
import pytest

import purtree as pt

FIT = "fit t.xlsx --target y --no-prune -o m.json"


def write(rows, *merged, change=lambda book: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    change(book)
    book.save("t.xlsx")


def rewrite(change):
    """Change the XML of the workbook's sheet."""
    with zipfile.ZipFile("t.xlsx") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile("t.xlsx", "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, change(xml) if "sheet1" in name else xml)


def kept(run, *names, file="t.xlsx"):
    """Each row's cells in these columns, as they were read."""
    run("fit t.csv --target y -o leaf.json", "z,y\n1,a\n")
    status, out, err = run(["predict", "leaf.json", file, "--keep", *names])
    return [line.partition(",")[2] for line in out.splitlines()[1:]] if status == 0 else err


@pytest.mark.parametrize("name", ["loans.xls", "loans.ods"])
def test_older_and_open_formats(run, name):
    shutil.copy(Path(__file__).parent / name, name)
    assert kept(run, "region", "since", "insured", "twice", file=name) == [
        "north,2021-03-01,True,0",
        "north,2021-03-02,False,2",
        "south,2021-03-03,True,4",
        "south,2021-03-04,False,6",
    ]
    assert "#DIV/0!" in run(f"gains {name} --target y")[2]


def test_cells_keep_their_types(run):
    header = ["flag", "day", "code", "amount", "y"]
    rows = [[n > 0, date(2021, 3, 1 + n), f"00{n}", ["1.5", 2, "NA"][n], n > 1] for n in range(3)]
    write([header, *rows, ["Total", "", "", "=SUM(D2:D4)"]])
    run(FIT)
    assert pt.load("m.json").schema == pt.Schema(
        (
            pt.Column("flag", "nominal", (False, True)),
            pt.Column("day", "date"),
            pt.Column("code", "nominal", ("000", "001", "002")),
            pt.Column("amount", "real"),
        ),
        pt.Column("y", "nominal", (False, True)),
    )
    assert "Accuracy 100" in run("evaluate m.json t.xlsx")[1]


def test_merged_cells(run):
    rows = [
        ["Loans"],
        ["x", "z", "y"],
        [],
        ["p", 1, "a"],
        [None, 2, "a"],
        [3, None, "b"],
        ["Source"],
    ]
    write(rows, "A1:C1", "A2:A3", "B2:B3", "C2:C3", "A4:A5", "A6:B6", "A7:C7")
    assert kept(run, "x", "z", "y") == ["p,1,a", "p,2,a", "3,3,b", "Source,,"]


def test_a_column_that_is_merged_sideways_is_one_column(run):
    write([["x", None, "y"], [1, None, "a"], [2, None, "b"]], "A1:B1", "A2:B2", "A3:B3")
    assert kept(run, "x", "y") == ["1,a", "2,b"]


def test_one_code_among_numbers_is_a_number(run):
    write([["x", "y"], [1.5, "a"], ["007", "b"]])
    run(FIT)
    assert pt.load("m.json").root.split == pt.Threshold("x", 4.25)


def test_a_date_equals_its_midnight(run):
    write([[date(2021, 3, 1), "y"], [date(1999, 1, 1), "a"], [date(2021, 1, 1), "b"]])
    run([*FIT.split(), "--na", "1999-01-01 00:00:00"])
    assert pt.load("m.json").root.split == pt.Presence("2021-03-01")
    assert kept(run, "2021-03-01 00:00:00") == ["1999-01-01", "2021-01-01"]


def test_booleans_that_libreoffice_stored_as_numbers(run):
    with zipfile.ZipFile(Path(__file__).parent / "loans.ods") as saved:
        parts = {name: saved.read(name) for name in saved.namelist()}
    for word, digit in (b"true", b"1"), (b"false", b"0"):
        old, new = (
            b'"boolean" office:boolean-value="%s"' % word,
            b'"float" office:value="%s"' % digit,
        )
        assert old in parts["content.xml"]
        parts["content.xml"] = parts["content.xml"].replace(old, new)
    with zipfile.ZipFile("t.ods", "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    assert kept(run, "insured", file="t.ods") == ["True", "False"] * 2


def test_a_table_away_from_the_corner(run):
    write([[], [], [None, "x", "y"], [None, 1, "a"], [None, None, "b"], [None, "?!", "b"]], "B4:B5")
    assert kept(run, "x") == ["1", "1", "?!"]
    assert "'?!' in line 6" in run(FIT + " --skip-rows 2")[2]


def test_the_first_visible_sheet_is_read(run):
    def hide(book):
        book.create_sheet("Old", 0).append(["x", "y"])
        book["Old"].append(["hidden", "a"])
        book["Old"].sheet_state, book.active = "hidden", 1

    write([["x", "y"], ["shown", "a"]], change=hide)
    assert (kept(run, "x"), kept(run, "x", "--sheet", "Old")) == (["shown"], ["hidden"])


@pytest.mark.parametrize(
    ("cell", "read"),
    [
        (b'<c r="A2"><f>1+1</f><v>2</v></c>', "2"),
        (b'<c r="A2"><f t="shared" si="0"/><v>2</v></c>', "2"),
        (b'<c r="A2" t="str"><f>""</f><v></v></c>', ""),
        (b'<c r="A2" t="str"><f>""</f><v/></c>', ""),
        (b'<c r="A2" t="e"><f>1/0</f><v>#DIV/0!</v></c>', "#DIV/0!"),
        (b'<c r="A2"><f>1+1</f><v/></c>', None),
        (b'<c r="A2" t="str"><f>"a"</f></c>', None),
        (b'<c r="A2"><f>1+1</f><v>0</v></c>', None),  # as XlsxWriter leaves it
    ],
)
def test_formulas(run, cell, read):
    write([["x", "y"], [1, "a"]])
    rewrite(lambda xml: xml.replace(b'<c r="A2" t="n"><v>1</v></c>', cell))
    assert kept(run, "y") == ["a"]
    if read is None:
        assert "in line 2, but not the formula's result" in kept(run, "x")
    else:
        assert kept(run, "x", "y") == [f"{read},a"]


def test_far_cells(run):
    def embolden(book):
        book.active["XFD1"].font = book.active["A1000000"].font = openpyxl.styles.Font(bold=True)

    write([["x", "y"], [1, "a"]], change=embolden)
    assert kept(run, "x") == ["1"]
    write([["x", "y"], [1, "a"]], change=lambda book: book.active.cell(10**6, 16384, "stray"))
    assert "Delete any cell far from the table" in kept(run, "x")


def beyond_9999(book):
    book.active["A4"].number_format = "yyyy-mm-dd"


@pytest.mark.parametrize(
    ("column", "words"),
    [
        (
            [date(2021, 1, 1), date(2021, 1, 2), 3_000_000],
            "'3000000' in line 4, which is not a date",
        ),
        ([date(2021, 1, 1), date(2021, 1, 2), "03/14/2021"], "not a date in a known form"),
        ([timedelta(1), timedelta(2), None], "unsupported type timedelta"),
        ([1, 0, True], "'True' in line 4, which is not a plain number"),
        ([2, 3, True], "'True' in line 4, which is not a plain number"),
    ],
)
def test_a_column_that_is_refused(run, column, words):
    change = beyond_9999 if 3_000_000 in column else lambda book: None
    write([["x", "y"], *([cell, "a"] for cell in column)], change=change)
    status, _, err = run(FIT)
    assert (status, err.count("\n"), words in err) == (2, 1, True)
    assert run(FIT + " --categorical x")[0] == 0


@pytest.mark.parametrize("end", [b"</worksheet>", b"</sheetData>", b'<row r="3"', b"<sheetData"])
def test_a_truncated_sheet(run, end):
    write([["x", "y"], [1, "a"], [2, "b"]])
    rewrite(lambda xml: xml[: xml.index(end)])
    status, _, err = run(FIT)
    assert (status, err.count("\n"), "cannot be read as a workbook" in err) == (2, 1, True)
