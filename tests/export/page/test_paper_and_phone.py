"""The printed PDF, a narrow screen, and a viewer that runs no script."""

import re
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

import purtree as pt
from tests.export.page.using import LATER, PHONE, large_tree, loan_tree, outputs

pytestmark = pytest.mark.browser


def printed(page, *command):
    # Playwright hands Firefox a number of inches, which it takes for centimetres.
    unit = "in" if page.context.browser.browser_type.name == "firefox" else "cm"
    pdf = page.pdf(width=f"21{unit}", height=f"29.7{unit}")
    return subprocess.run(command, input=pdf, capture_output=True, check=True)


def printed_pages(page):
    text = printed(page, "pdftotext", "-layout", "-", "-").stdout.decode()
    return [" ".join(each.split()) for each in text.split("\f")]


def least_points(page):
    """The size of the smallest type."""
    xml = printed(page, "pdftohtml", "-xml", "-i", "-zoom", "1", "-stdout", "-", "none").stdout
    return min(int(font.get("size")) for font in ElementTree.fromstring(xml).iter("fontspec"))


def test_headings_repeat_and_the_explanations_are_printed(opened):
    table = {"x": np.arange(120).repeat(120), "y": np.tri(120).ravel().astype(int)}
    pages = printed_pages(opened(pt.grow(table, "y", pt.cart(event=1))))
    with_rows = [text for text in pages if re.search(r"#\d+ \S+ < x <= ", text)]
    assert len(with_rows) > 2
    assert all("segment rule" in text and "95% range" in text for text in with_rows)
    assert "The fewer the rows" in " ".join(pages)
    assert "Download CSV" not in " ".join(pages)


@pytest.mark.parametrize("leaves", [4, 20])
def test_the_whole_tree_is_printed_in_legible_type(opened, leaves):
    page = opened(large_tree(leaves))
    picture = " ".join(printed_pages(page)).partition("Start at the box")[2]
    assert set(re.findall(r"#(\d+)", picture)) == set(map(str, range(2 * leaves - 1)))
    assert least_points(page) >= 7


@pytest.mark.parametrize("n_outputs", [2, 3, 12])
def test_a_wide_table_loses_no_column_on_paper(opened, n_outputs):
    page = opened(outputs(n_outputs)[0])
    table = " ".join(printed_pages(page)).partition("explained below")[2].partition("Start at")[0]
    assert [table.count(f"{15076 - k:,}") for k in range(n_outputs)] == [2] * n_outputs
    assert least_points(page) >= 7


def test_a_formula_and_its_limits_are_printed(opened):
    x = np.arange(101.0)
    text = " ".join(printed_pages(opened(pt.fit({"x": x}, 2 * x, pt.regressor(max_terms=1)))))
    assert "y=0+2×x" in text.replace(" ", "")
    assert "x is kept between 0 and 100" in text


def test_a_phone_shows_each_rule_with_all_its_figures(opened):
    for arguments in (loan_tree(), LATER, "status"), (outputs(12)[0],):
        page = opened(*arguments)
        page.set_viewport_size(PHONE)
        edges = "cells => cells.map(cell => cell.getBoundingClientRect().right)"
        assert max(page.locator("td, dd, #summary").evaluate_all(edges)) <= PHONE["width"]
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.get_by_role("button", name="segment", exact=True).click()
    assert page.locator("#segment-table a").all_text_contents() == ["#2", "#3", "#4"]


def test_without_its_script_it_is_still_a_document(opened, tmp_path):
    page, path = opened(loan_tree()), tmp_path / "still.html"
    path.write_text(pt.export.to_html(loan_tree()).partition("<script")[0], encoding="utf-8")
    page.goto(path.as_uri())
    parts = "#summary", "#segment-table", "#cutoffs", ".outline", "#row", "#download"
    assert list(map(page.is_visible, parts)) == [True] * 4 + [False] * 2
