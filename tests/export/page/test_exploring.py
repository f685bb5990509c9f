"""The picture and the table of segments, by mouse and by keys."""

import csv
import time

import pytest

import purtree as pt
from tests.export.page.using import (
    PENGUINS,
    PHONE,
    TREE,
    choose,
    is_in_view,
    large_tree,
    lifetimes,
    outputs,
    shown,
)

pytestmark = pytest.mark.browser
SELECTED = '[aria-selected="true"]'
HOSTILE = (
    '=1+1</script></style><img src="x" onerror="document.title=1"> $target `${1}` &amp; {rows}'
)


def test_folding_and_zoom(opened):
    page = opened(TREE)
    assert shown(page) == list(range(7))
    page.click('#picture [data-node="1"] .toggle')
    assert shown(page) == [0, 1, 4, 5, 6]
    page.click("#fold")
    assert shown(page) == [0, 1, 4]
    choose(page, page.locator("#search"), "island")
    assert (shown(page, ".match"), page.inner_text("#found")) == ([5, 6], "1 of 1")
    page.click("#unfold")
    width = page.locator("#picture").bounding_box()["width"]
    page.click("#zoom-in")
    assert page.locator("#picture").bounding_box()["width"] == pytest.approx(1.25 * width, rel=0.05)
    page.click("#zoom-fit")
    assert page.locator("#picture").bounding_box()["width"] == pytest.approx(width)


def test_a_node_shows_its_rule_and_interval_by_mouse_or_keys(opened):
    page, table = opened(TREE, PENGUINS, "species"), pt.segments(TREE, PENGUINS, "species")
    page.click('#picture [data-node="3"]')
    assert page.text_content("#panel h3") == f"segment 3 {table['rule'][1]}"
    for name in "rate", "low", "high":
        assert f"{table[name][1]:.1%}" in page.inner_text("#panel")
    keys = ["ArrowUp", "ArrowLeft", "ArrowLeft", "ArrowDown", "Home"]
    for key, node in zip(keys, [2, 1, 1, 4, 0], strict=True):
        page.keyboard.press(key)
        assert shown(page, ".node:focus") == [node]
    assert shown(page) == [0, 1, 4, 5, 6]


def test_search_steps_through_exact_hits_and_unfolds_only_their_way(opened):
    page, tree = opened(large_tree()), large_tree()
    asked = (isinstance(node, pt.Branch) and node.split.feature for node in pt.nodes(tree))
    hits = [number + 1 for number, feature in enumerate(asked) if feature == "x1"]
    at_first = shown(page)
    page.locator("#explorer").scroll_into_view_if_needed()
    choose(page, page.locator("#search"), "x1")

    def assert_at(place):
        assert page.inner_text("#found") == f"{place + 1} of {len(hits)}"
        assert shown(page, SELECTED) == [hits[place]]
        assert is_in_view(page, SELECTED, "#viewport")
        assert len(shown(page)) <= len(at_first) + 2 * tree.depth

    for place in range(len(hits)):
        assert_at(place)
        page.keyboard.press("Enter")
    page.keyboard.press("Shift+Enter")
    assert_at(len(hits) - 1)
    for step, place in ("#next", 0), ("#next", 1), ("#previous", 0):
        page.click(step)
        assert_at(place)
    page.click(SELECTED)
    for key, place in ("n", 1), ("N", 2), ("p", 1):
        page.keyboard.press(key)
        assert_at(place)
    choose(page, page.locator("#search"), "Find a column…")
    assert (shown(page), page.inner_text("#found")) == (at_first, "")


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 800}])
def test_a_link_shows_its_box_and_panel_and_zoom_keeps_the_box(opened, size):
    page = opened(large_tree(200))
    page.set_viewport_size(size)
    link = page.locator("#segment-table a").nth(5)
    link.click()
    assert shown(page, SELECTED) == [int(link.inner_text()[1:])]
    assert is_in_view(page, SELECTED, "#viewport")
    assert is_in_view(page, "#panel")
    for zoom in "#zoom-out", "#zoom-out", "#zoom-fit", "#unfold", *["#zoom-in"] * 3:
        page.click(zoom)
        page.locator("#viewport").scroll_into_view_if_needed()
        assert is_in_view(page, SELECTED, "#viewport")


def test_back_returns_from_a_link_to_the_table(opened):
    page = opened(TREE)
    page.click("#segment-table a >> nth=0")
    assert not is_in_view(page, "#segment-table")
    page.evaluate("history.back()")
    page.wait_for_function("document.querySelector('table').getBoundingClientRect().top > 0")
    assert is_in_view(page, "#segment-table")


def test_the_panel_shows_a_segments_curve(opened):
    page = opened(pt.fit(lifetimes(), ["days", "died"], pt.survival()))
    page.click('#picture [data-node="2"]')
    drawn = [page.get_attribute(f"{part} .own", "points") for part in ("#panel", "#figure-2")]
    assert drawn[0] == drawn[1]
    assert page.is_visible("#panel .curve")


def test_a_deep_tree_unfolds(opened, chain):
    page = opened(pt.prune.best_first(chain[1], 500))
    page.click("#unfold")
    assert len(shown(page)) == 999


def downloaded(page, folder):
    """Firefox reports no download over BiDi, so the folder is watched."""
    before = set(folder.rglob("*"))
    page.click("#download")
    for _ in range(100):
        time.sleep(0.1)
        for path in set(folder.rglob("*")) - before:
            if path.suffix in ("", ".csv") and path.is_file() and path.stat().st_size:
                with path.open(encoding="utf-8-sig", newline="") as file:
                    return list(csv.DictReader(file))
    raise TimeoutError("Nothing was downloaded.")


def test_segments_sort_and_download(opened, downloads):
    page, table = opened(TREE), pt.segments(TREE)
    page.get_by_role("button", name="segment", exact=True).click()
    assert shown(page, "#segment-table a") == table["node"]
    page.get_by_role("button", name="rate of Chinstrap", exact=True).click()
    by_rate = sorted(zip(table["rate"], table["node"], strict=True), reverse=True)
    assert shown(page, "#segment-table a") == [node for _, node in by_rate]
    page.get_by_role("button", name="rows", exact=True).click()
    order = sorted(range(4), key=lambda row: -table["weight"][row])
    assert shown(page, "#segment-table a") == [table["node"][row] for row in order]
    names = {"segment": "node", "rate of Chinstrap": "rate", "95% range, to": "high"}
    rows = downloaded(page, downloads)
    for heading, name in names.items():
        assert [float(row[heading]) for row in rows] == [table[name][row] for row in order]


def test_each_output_sorts_by_its_number_and_has_a_cell_of_its_own(opened, downloads):
    tree, names = outputs()
    page = opened(tree)
    heading = page.locator("#segment-table th.prediction").nth(1)
    for expected in [15075, 9488, 200], [200, 9488, 15075]:
        heading.click()
        cells = page.locator(f'td[data-label="predicted {names[1]}"]')
        assert cells.all_text_contents() == [f"{number:,}" for number in expected]
    assert [float(row[f"predicted {names[1]}"]) for row in downloaded(page, downloads)] == expected
    assert heading.bounding_box()["width"] > 80


def test_labels_stay_text_in_a_spreadsheet(opened, downloads):
    labels = ["007", "1E5", "1-2", "Sept 2", "TRUE", "12:30", "50%", "class 1", "Market 2"]
    page = opened(pt.grow({"x": range(9)}, labels, pt.cart()))
    said = {row["predicted class"] for row in downloaded(page, downloads)}
    assert said == {*(f"'{label}" for label in labels[:-2]), "class 1", "Market 2"}


def test_users_text_stays_text(opened, downloads):
    table = {HOSTILE: [HOSTILE, "b"], "<i>y": [HOSTILE, "other"]}
    page = opened(pt.grow(table, "<i>y", pt.cart(event=HOSTILE)), table, "<i>y")
    choose(page, page.locator("#fields select"), HOSTILE)
    assert (page.title(), page.locator("img, i").count()) == ("Decision tree for <i>y", 0)
    assert page.inner_text("#fields label") == HOSTILE
    assert page.text_content("#picture .lead >> nth=0") == f"rate of {HOSTILE}: 50.0%"
    assert page.text_content("#answer .lead") == f"predicted probability of {HOSTILE}: 100%"
    assert downloaded(page, downloads)[0]["predicted class"] == f"'{HOSTILE}"
