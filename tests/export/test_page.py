"""The page, in a real browser."""

import csv
import shutil
from datetime import date, datetime, timedelta

import attrs
import numpy as np
import pytest

import purtree as pt
from tests.agreement.consumers import answers_of, close
from tests.agreement.test_agreement import checked_formula_tree
from tests.export.running import rows_of
from tests.export.test_code import POLICIES

browser = pytest.mark.browser
PENGUINS = pt.datasets.penguins()
TREE = pt.fit(PENGUINS, "species", pt.cart(event="Chinstrap", max_leaves=4))
HOSTILE = '=1+1</script><img src="x" onerror="document.title=1"> $target `${1}` &amp;'


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )


@pytest.fixture
def opened(chromium, tmp_path):
    """Opens a page, and afterwards checks that it raised no error and fetched nothing."""
    page, faults, path = chromium.new_page(timezone_id="Asia/Tokyo"), [], tmp_path / "tree.html"
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def open_page(*arguments):
        path.write_text(pt.export.to_html(*arguments), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert faults == []


def shown(page, selector=".node"):
    return page.locator(selector).evaluate_all(
        "cards => cards.map(card => Number(card.dataset.node))"
    )


def answer_to(page, row):
    typed = {
        name: "" if v is None or v != v else v.isoformat() if isinstance(v, date) else str(v)
        for name, v in row.items()
    }
    return page.evaluate(
        """row => {
          for (const label of document.querySelectorAll("#fields label")) {
            const [field, text] = [label.control, row[label.textContent]];
            const options = [...(field.options ?? [])];
            const option = options.find(o => o.text === text) ?? options.at(-1);
            field.value = option ? option.value : text;
            field.dispatchEvent(new Event("input", {bubbles: true}));
          }
          const output = document.getElementById("answer");
          return [JSON.parse(output.dataset.answer), output.textContent];
        }""",
        typed,
    )


@browser
@pytest.mark.parametrize("missing", POLICIES)
@pytest.mark.parametrize("splitter", [pt.split.subsets, pt.split.multiway, pt.split.one_vs_rest])
def test_its_answers_equal_predict(opened, missing, splitter):
    rng = np.random.default_rng(0)

    def table(n, levels):
        columns = {
            "x": rng.integers(20, size=n) / 2,
            "k": rng.choice(levels, n),
            "day": np.array(
                [date(1969, 12, 25) + timedelta(k) for k in rng.integers(12, size=n).tolist()]
            ),
            "at": np.array(
                [
                    datetime(2024, 1, 1) + timedelta(hours=k)
                    for k in rng.integers(12, size=n).tolist()
                ]
            ),
        }
        return {
            name: [None if rng.random() < 0.2 else v for v in values.tolist()]
            for name, values in columns.items()
        }

    X, later, y = table(150, list("abcd")), table(25, list("abcde")), rng.integers(3, size=150)
    options = {"missing": missing, "split_categorical": splitter, "max_depth": 4}
    classes = pt.grow(X, y, pt.cart(costs={(0, 1): 3}, **options))
    page = opened(classes)
    chances, words = zip(*(answer_to(page, row) for row in rows_of(later)), strict=True)
    assert np.array(chances) == pytest.approx(pt.predict_proba(classes, later))
    assert [int(text[-2]) for text in words] == pt.predict(classes, later).tolist()
    policy = pt.edit.set_cutoff(attrs.evolve(classes, event=1), later, flagged=0.6)
    page = opened(policy)
    labels = [int(answer_to(page, row)[1][-2]) for row in rows_of(later)]
    assert labels == pt.predict(policy, later).tolist()
    numbers = pt.prune.shrink(pt.grow(X, y, pt.cart_regression(**options)), 5)
    page = opened(numbers)
    assert [answer_to(page, row)[0][0] for row in rows_of(later)] == pytest.approx(
        pt.predict(numbers, later)
    )


@browser
@pytest.mark.filterwarnings("ignore::purtree.DataWarning")
@pytest.mark.parametrize("seed", range(20))
def test_its_formulas_answer_as_predict_does(opened, seed):
    tree, probe = checked_formula_tree(seed)
    page, rows = opened(tree), rows_of(probe)
    if tree.n_leaves == 1 and not tree.root.formula.terms:
        assert page.locator("#fields label").count() == 0
        return
    answers, words = zip(*(answer_to(page, row) for row in rows), strict=True)
    assert np.array(answers) == close(answers_of(tree, probe))
    for text, label in zip(words, pt.predict(tree, probe), strict=True):
        assert not tree.classes or text.endswith(f"{label}.")


@browser
def test_it_says_which_typed_numbers_a_formula_replaces(opened):
    x = np.arange(101.0)
    page = opened(pt.fit({"x": x, "z": x % 2}, 2 * x + 50 * (x % 2), pt.regressor(max_terms=2)))
    page.get_by_label("x", exact=True).press_sequentially("4000")
    assert page.inner_text("#replaced") == (
        "x is beyond the training range, and counts as 100. z is missing, and counts as 0.495."
    )
    assert "x is kept between 0 and 100" in page.inner_text("#limits")
    page.get_by_label("x", exact=True).fill("40")
    page.get_by_label("z", exact=True).fill("1")
    assert (page.inner_text("#answer"), page.inner_text("#replaced")) == ("y: 130", "")


@browser
def test_folding_zoom_and_search(opened):
    page = opened(TREE)
    assert shown(page) == list(range(7))
    page.click('.node[data-node="1"] .toggle')
    assert shown(page) == [0, 1, 4, 5, 6]
    page.click("#fold")
    assert shown(page) == [0, 1, 4]
    page.fill("#search", "ISLAND")
    assert (shown(page, ".match"), page.inner_text("#found")) == ([5, 6], "1 split")
    page.click("#unfold")
    width = page.locator("#picture").bounding_box()["width"]
    page.click("#zoom-in")
    assert page.locator("#picture").bounding_box()["width"] == pytest.approx(1.25 * width, rel=0.05)
    page.click("#zoom-fit")
    assert page.locator("#picture").bounding_box()["width"] == pytest.approx(width)


@browser
def test_a_node_shows_its_rule_and_interval_by_mouse_or_keys(opened):
    page, table = opened(TREE, PENGUINS, "species"), pt.segments(TREE, PENGUINS, "species")
    page.click('.node[data-node="3"]')
    assert page.inner_text("#rule") == table["rule"][1]
    assert all(
        f"{table[name][1]:.1%}" in page.inner_text("#facts") for name in ("rate", "low", "high")
    )
    for key, node in (
        ("ArrowUp", 2),
        ("ArrowLeft", 1),
        ("ArrowLeft", 1),
        ("ArrowDown", 4),
        ("Home", 0),
    ):
        page.keyboard.press(key)
        assert shown(page, ".node:focus") == [node]
    assert shown(page) == [0, 1, 4, 5, 6]


@browser
def test_a_typed_row_lights_its_path(opened):
    page = opened(TREE)
    page.get_by_label("flipper_length_mm").fill("210")
    page.get_by_label("island").select_option(label="Biscoe")
    assert shown(page, ".lit") == [0, 4, 5]
    page.get_by_label("flipper_length_mm").fill("210,5")
    assert (shown(page, ".lit"), "plain number" in page.inner_text("#answer")) == ([], True)
    page.click("text=Clear")
    assert page.inner_text("#answer") == ""


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@browser
def test_segments_sort_and_download(opened):
    page, table = opened(TREE), pt.segments(TREE)
    page.click("th >> text=rate")
    by_rate = sorted(zip(table["rate"], table["node"], strict=True), reverse=True)
    assert shown(page, "#segments td button") == [node for _, node in by_rate]
    assert [(float(row["rate"]), int(row["node"])) for row in downloaded(page)] == by_rate


@browser
def test_users_text_stays_text(opened):
    table = {HOSTILE: [HOSTILE, "b"], "<b>y": [HOSTILE, "other"]}
    page = opened(pt.grow(table, "<b>y", pt.cart()), table, "<b>y")
    assert (page.title(), page.locator("img, b").count()) == ("Decision tree for <b>y", 0)
    assert page.inner_text("#fields label") == page.inner_text(".lead >> nth=0") == HOSTILE
    assert downloaded(page)[0]["prediction"] == f"'{HOSTILE}"


@browser
def test_on_a_phone_and_on_paper(opened):
    page = opened(TREE, PENGUINS, "species")
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.emulate_media(media="print")
    assert [page.is_visible(part) for part in (".still svg", "#segments", "#search")] == [
        True,
        True,
        False,
    ]


@browser
def test_a_lone_leaf_and_a_deep_tree(opened, chain):
    assert shown(opened(pt.grow({"x": [1]}, ["a"], pt.cart()))) == [0]
    page = opened(pt.prune.best_first(chain[1], 500))
    page.click("#unfold")
    assert len(shown(page)) == 999


def test_it_holds_no_row():
    table = {"x": [1.0, 3.0, 987654.25], "name": ["Ada", "Ada", "Secret"]}
    page = pt.export.to_html(pt.grow(table, list("abb"), pt.cart()), table, list("abb"))
    assert "Secret" not in page
    assert "987654" not in page


def test_a_huge_tree_is_refused():
    with pytest.raises(pt.DataError, match="to_leaves"):
        pt.export.to_html(pt.grow({"x": range(10_500)}, np.arange(10_500.0), pt.cart_regression()))
