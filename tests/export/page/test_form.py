"""Trying a row, by typing and clicking."""

from datetime import UTC, date

import numpy as np
import pytest

import purtree as pt
from tests.export.page.using import (
    LATER,
    PHONE,
    TREE,
    choose,
    field,
    is_in_view,
    large_tree,
    loan_tree,
    reading,
    shown,
    time_tree,
    type_in,
)

pytestmark = pytest.mark.browser


def assert_no_answer(page, name):
    assert page.inner_text("#answer") == f"There is no answer until {name} can be read."
    assert (shown(page, ".lit"), page.inner_text("#panel")) == ([], "No box is selected.")
    assert field(page, name).get_attribute("aria-invalid") == "true"


def test_a_time_is_shown_as_it_was_read(opened):
    page = opened(time_tree())
    for text, words, label in [
        ("2022-06-15", "15 June 2022, 00:00:00", "early"),
        ("2022/06/16", "16 June 2022, 00:00:00", "late"),
        ("2022-06-15 12:00", "15 June 2022, 12:00:00", "early"),
        ("2022-06-15T12:00:00.000001", "15 June 2022, 12:00:00.000001", "late"),
        ("2022-06-15 9:30", "15 June 2022, 09:30:00", "early"),
    ]:
        type_in(page, "opened", text)
        assert reading(page, "opened") == f"Read as {words}"
        assert page.inner_text("#answer .lead").endswith(label)
    assert field(page, "opened").evaluate("field => field.scrollWidth <= field.clientWidth")


def test_a_time_that_is_unfinished_or_impossible_has_no_answer(opened):
    page = opened(time_tree())
    faults = {
        "in full": ["2022-06", "2022-06-1", "06/15/22", "06/07/2022", "22-06-15"],
        "24-hour clock": ["2022-06-15 14", "2022-06-15 14:3", "2022-06-15 2:30 pm"],
        "without a zone": ["2022-06-15 14:30+02:00"],
        "no such date or time": ["2022-02-30", "2022-15-06", "2022-06-15 25:00"],
    }
    for remedy, texts in faults.items():
        for text in texts:
            type_in(page, "opened", text)
            assert_no_answer(page, "opened")
            assert remedy in reading(page, "opened")


def test_a_zoned_time_and_a_date(opened):
    page = opened(time_tree(UTC))
    type_in(page, "opened (UTC)", "2022-06-15 13:00+02:00")
    assert reading(page, "opened (UTC)") == "Read as 15 June 2022, 11:00:00 UTC"
    assert page.inner_text("#answer .lead").endswith("early")
    page = opened(pt.grow({"born": [date(1969, 1, 1), date(1969, 1, 3)]}, ["a", "b"], pt.cart()))
    type_in(page, "born", "1969-01-03")
    assert reading(page, "born") == "Read as 3 January 1969"
    assert page.inner_text("#answer .lead").endswith("b")
    page.keyboard.type(" 10:00")
    assert_no_answer(page, "born")


def test_a_number_is_read_as_the_page_spells_it_or_not_at_all(opened):
    page = opened(loan_tree())
    readable = {"27,550": 27550, "27 551": 27551, "1,234,567.5": 1234567.5, "5e4": 50000, "−3": -3}
    for text, number in readable.items():
        type_in(page, "income", text)
        assert reading(page, "income") == f"Read as {number}"
        row = {"income": [number], "utilisation": [None], "late_payments": [None], "home": [None]}
        assert shown(page, ".leaf.lit") == pt.apply(loan_tree(), row).tolist()
    for text in "210,5", "0,125", "1.234,5", "12,34,567", "80%", "$5", "1e", "1e999", "-", "50.000":
        type_in(page, "income", text)
        assert_no_answer(page, "income")
    assert reading(page, "income") == "This could mean two numbers. Write 50000 or 50."
    type_in(page, "income", "")
    type_in(page, "utilisation", "1.125")
    assert reading(page, "utilisation") == "Read as 1.125"
    type_in(page, "utilisation", "1,125")
    assert reading(page, "utilisation") == "This could mean two numbers. Write 1125 or 1.1250."


def test_the_answer_names_its_segment_and_the_panel_follows(opened):
    page, table = opened(loan_tree(), LATER, "status"), pt.segments(loan_tree())
    page.click('#picture [data-node="1"]')
    type_in(page, "utilisation", "0.9")
    assert "late_payments, which you left empty" in page.inner_text("#answer").replace(
        ", income", ""
    )
    type_in(page, "late_payments", "3")
    number, rule, chance = (table[name][-1] for name in ("node", "rule", "probability"))
    assert page.locator("#answer p").all_text_contents() == [
        f"predicted probability of bad: {chance:.1%}",
        f"The row is in segment {number}: {rule}.",
    ]
    assert page.text_content("#panel h3") == f"segment {number} {rule}"
    page.locator("#viewport").scroll_into_view_if_needed()
    assert is_in_view(page, ".leaf.lit", "#viewport")
    page.click("text=Clear")
    assert (page.inner_text("#answer"), reading(page, "utilisation")) == ("", "")
    assert shown(page, ".lit") == []


def test_a_blend_and_a_row_that_stops_early_say_so(opened):
    table = {"x": [1, 1, 1, 2] * 2 + [1], "k": list("aaaaaaaab")}
    page = opened(pt.grow(table, list("pppqpppqq"), pt.cart(missing="fractional")))
    choose(page, field(page, "k"), "a")
    assert page.locator("#answer p").all_text_contents()[2:5] == [
        "This is a blend of the predictions of 2 segments that the row could belong to.",
        "77.8% from segment 2: x <= 1.5 AND k = a.",
        "22.2% from segment 4: x > 1.5.",
    ]
    assert page.inner_text("#panel") == "No box is selected."
    page = opened(pt.grow(pt.datasets.weather(), "play", pt.id3()))
    choose(page, field(page, "outlook"), "(another value)")
    assert "No branch fits the row, so it stops at box 0" in page.inner_text("#answer")


def test_a_typed_row_lights_its_path(opened):
    page = opened(TREE)
    type_in(page, "flipper_length_mm", "210")
    choose(page, field(page, "island"), "Biscoe")
    assert shown(page, ".lit") == [0, 4, 5]


def test_after_back_the_filled_fields_have_their_answer(opened):
    page = opened(time_tree())
    type_in(page, "opened", "2022-07-01")
    opened(TREE)
    page.evaluate("setTimeout(() => history.back())")
    page.wait_for_function("document.querySelector('#answer')?.textContent.includes('late')")
    assert field(page, "opened").input_value() == "2022-07-01"


def test_a_probability_is_100_percent_only_if_it_is(opened):
    table = {"x": [1, 1, 2], "n": [99_996, 4, 10]}
    page = opened(pt.grow(table, ["bad", "good", "good"], pt.cart(event="bad"), weights="n"))
    type_in(page, "x", "1")
    assert page.inner_text("#answer .lead >> nth=0").endswith("bad: 99.996%")


def test_every_class_has_its_probability(opened):
    names = [f"kind{k}" for k in "ABCDEFG"]
    page = opened(pt.grow({"x": [1] * 8 + [2]}, [*names, "kindA", "kindB"], pt.cart()))
    type_in(page, "x", "1")
    assert all(f"{name}: 12.5%" in page.inner_text("#answer") for name in names[1:])
    assert all(f"share of {name}" in page.inner_text("#panel") for name in names)


def test_it_says_which_typed_numbers_a_formula_replaces(opened):
    x = np.arange(101.0)
    page = opened(pt.fit({"x": x, "z": x % 2}, 2 * x + 50 * (x % 2), pt.regressor(max_terms=2)))
    type_in(page, "x", "4000")
    assert page.locator(".remark").all_text_contents() == [
        "x is beyond the training range, and counts as 100.",
        "z is missing, and counts as 0.495.",
    ]
    assert "x is kept between 0 and 100" in page.inner_text("#panel")
    type_in(page, "x", "40")
    type_in(page, "z", "1")
    assert page.text_content("#answer .lead") == "predicted y: 130"
    assert page.locator(".remark").count() == 0


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 800}])
def test_among_55_fields_the_answer_is_near(opened, size):
    page = opened(large_tree())
    page.set_viewport_size(size)
    names = page.locator("#fields label").all_text_contents()
    assert (len(names), names[0]) == (55, "x2")
    for name in names[0], names[-1]:
        type_in(page, name, "1")
        typed, lead = (e.bounding_box() for e in (field(page, name), page.locator("#answer")))
        assert 0 < lead["y"] - typed["y"] < size["height"] / 2


def test_long_levels_are_told_apart_on_a_phone(opened):
    levels = [f"Department of Regional Development, {side} office" for side in ("north", "south")]
    page = opened(pt.grow({"office": levels}, ["a", "b"], pt.cart()))
    page.set_viewport_size(PHONE)
    choose(page, field(page, "office"), levels[1])
    assert reading(page, "office") == levels[1]
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_bare_root_has_no_form(opened):
    page = opened(pt.grow({"x": [1]}, ["a"], pt.cart()))
    assert shown(page) == [0]
    assert [page.is_visible(part) for part in ("#row", "#search", "#panel")] == [False, False, True]
