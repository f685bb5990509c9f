"""Text files: aligned columns, long cells, formats of dates, and the wording of messages."""

import re
import shlex
from datetime import datetime, timedelta

import pytest

import purtree as pt
from tests.cli.test_commands import FIT

TIMES = [datetime(2021, 3, 1, 9, 30) + timedelta(days=n, hours=n % 9) for n in range(28)]


@pytest.mark.parametrize(
    "content",
    [
        '    x  place       risk\n  1.5  "far east"  a  \n 12.0  west        b\n',
        'x place\trisk\n1.5   "far east"\ta\n12 west \t b\n',
        ' x place risk\n0 1.5 "far east" a\n1 12 west b\n',  # pandas, with its index
    ],
)
def test_columns_aligned_by_spaces(run, content):
    clean = run(FIT, "x,place,risk\n1.5,far east,a\n12,west,b\n")[0], pt.load("m.json")
    assert (run([*FIT.split(), "--sep", " "], content)[0], pt.load("m.json")) == clean


def test_a_tab_in_quotes_is_no_space(run):
    run([*FIT.split(), "--sep", " "], 'x\trisk\n"a\tb" a\n')
    assert pt.load("m.json").schema["x"].levels == ("a\tb",)


def test_two_spaces_around_an_empty_cell(run):
    run([*FIT.split(), "--sep", " "], "z x risk\n1 5 a\n1  b\n")
    assert pt.load("m.json").root.split == pt.Presence("x")
    assert (
        "ragged: line 3" in run([*FIT.split(), "--sep", " "], "z  x  risk\n1  5  a\n1     b\n")[2]
    )


@pytest.mark.parametrize("filler", ["word ", "1", "-", " 0"])
def test_a_long_cell(run, filler):
    note = f"{filler * 200_000}x"
    assert run(FIT, f'note,risk\n"{note}",a\nshort,b\nbrief,b\n')[0] == 0
    assert note.strip() in pt.load("m.json").schema["note"].levels


def test_a_saved_trees_columns_find_the_header(run):
    run(FIT, "x,z,w,risk\n1,0,0,a\n2,0,0,b\n")
    _, out, err = run("predict m.json t.csv", "Sorted by,size\n\nx,p,q\n2,z,w\n1,0,0\n")
    assert out == "prediction\nb\na\n"
    assert "Left out 1 row above the header, which is line 3." in err


def test_a_row_of_data_is_not_taken_for_the_header(run):
    rows = "".join(f"A{n},c{n},{'risk' if n == 9 else 'b'}\n" for n in range(20))
    status, _, err = run(FIT, f"id,code,kind\n{rows}")
    assert (status, "No header was found: line 11" in err) == (2, True)


@pytest.mark.parametrize(
    ("last", "words"),
    [
        ("Total,7,3\n", "line 4 looks like a total"),
        (",Grand total:,3\n,,\nSource: the bank,,\n", "line 4 looks like a total"),
        ("Source: the bank,,\n", "line 4 looks like a total or a note"),
        ("risk,z,x\n", "or is repeated below"),
        ("'c',v,3\n", "Single quotes do not enclose"),
        ("c,,\n", None),
    ],
)
def test_a_doubtful_last_row_draws_a_warning(run, last, words):
    err = run(FIT, f"risk,z,x\na,u,1\nb,v,2\n{last}")[2]
    assert words in err if words else "Warning" not in err


@pytest.mark.parametrize(
    "form",
    [
        "%m/%d/%y %H:%M",
        "%d.%m.%y",
        "%d-%b-%y",
        "%m/%d/%y %I:%M:%S %p",
    ],
)
def test_each_suggested_format_of_dates_works(run, form):
    rows = (f'"{time:{form}}",{time:%d %b %Y},{"ab"[time.day > 14]}\n' for time in TIMES)
    status, _, err = run(FIT, "booked,other,risk\n" + "".join(rows))
    suggested = shlex.split(re.search(r"--date-format (.*); for levels", err)[1])[::2]
    assert (status, form in suggested) == (2, True)
    for each in suggested:
        assert run([*FIT.split(), "--date-format", each])[0] == 0
        assert all(column.is_temporal for column in pt.load("m.json").schema.features)


@pytest.mark.parametrize("form", ["%B %d, %Y", "%Y年%m月%d日", "%m/%d/%Y %I:%M %p"])
def test_dates_that_need_no_option(run, form):
    run(FIT, "on,risk\n" + "".join(f'"{time:{form}}",{"ab"[time.day > 14]}\n' for time in TIMES))
    around = [datetime(2021, 3, 14), datetime(2021, 3, 16)]
    assert pt.predict(pt.load("m.json"), {"on": around}).tolist() == ["a", "b"]


def test_no_format_is_suggested_if_none_fits(run):
    err = run(FIT, "booked,risk\n13/01/2021,a\n14/01/2021,a\n01/15/2021,b\n")[2]
    assert ("'01/15/2021' in line 4" in err, "%" in err) == (True, False)


def test_one_format_settles_the_order_in_every_column(run):
    run(
        FIT + " --date-format %d/%m/%y",
        "on,at,risk\n1/2/21,03/04/2021 10:30,a\n1/2/21,05/04/2021 10:30,b\n",
    )
    assert "at <= 2021-04-04 10:30:00" in str(pt.load("m.json"))


@pytest.mark.parametrize(
    "name", ["criteria.age", "criteria.poisson", "max_depth=3", "it's price=", "a  b , c", "costs="]
)
def test_a_message_leaves_the_users_names_alone(run, name):
    content = f'"{name}",risk\n1,a\n2,b\nx,a\n'
    assert f"Did you mean {name!r}?" in run(["fit", "t.csv", "--target", f"{name}s"], content)[2]
    err = run(FIT)[2]
    assert f"Column {name!r} holds" in err
    assert err.endswith(f"--categorical {shlex.quote(name)}.\n")


def test_a_mark_stays_apart_from_its_flag(run):
    assert "Pass --thousands . or --decimal ." in run(FIT, "x,risk\n987,a\n1.250,b\n")[2]
