"""What the page says, read from its markup."""

import html
import json
import re

import attrs
import numpy as np
import pytest

import purtree as pt
from tests.export.page.using import LATER, LOANS, PENGUINS, lifetimes, loan_tree


def words(markup):
    markup = re.sub(r"(?s)<(script|style)\b.*?</\1>|<wbr>", "", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def part(page, name):
    return re.search(rf'(?s)<(\w+) id="{name}">.*?</\1>', page)[0]


def script_data(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def cells(page, table, heading):
    found = re.findall(rf'data-label="{re.escape(heading)}"[^>]*>(.*?)</td>', part(page, table))
    return list(map(words, found))


def test_it_opens_with_what_is_predicted_how_well_and_what_stands_out():
    page = pt.export.to_html(loan_tree(), LATER, "status")
    auc = pt.evaluate(loan_tree(), LATER, "status").auc
    assert words(part(page, "summary")) == (
        "This decision tree of 8 segments was built from 20,000 training rows, to predict the "
        "probability that status is bad. This page compares its predictions with "
        "what really happened in 10,000 test rows. Asked which of two rows is the one where status "
        f"is bad, the tree picks the right one {auc:.1%} of the time; guessing would manage 50%. "
        "Over all the test rows, the rate of bad is 2.8%. The highest rate of bad is 29.2%, in "
        "segment 14 (72 test rows): utilisation > 0.8 AND late_payments > 1. The lowest rate of "
        "bad is 0.91%, in segment 6 (5,621 test rows): utilisation <= 0.8 AND (income > 27550 or "
        "missing) AND late_payments <= 1."
    )


def test_a_segment_leads_with_one_rate_and_the_training_rate_is_left_out():
    page = pt.export.to_html(loan_tree(), LATER, "status")
    assert f"{pt.segments(loan_tree())['rate'][-1]:.1%}" == "30.3%"
    assert cells(page, "segment-table", "rate of bad")[0] == "29.2%"
    assert "rate of bad: 29.2% 72 test rows predicted: 25.9%" in words(page)
    assert "Predictions are smoothed" in page
    assert not re.search(r"30\.3%|class:? good|strength|shrunk|\blift\b|\bleaf\b", words(page))


def test_the_training_rows_are_no_test():
    for arguments, rows in ((), "training rows"), ((LOANS, "status"), "given rows"):
        said = words(pt.export.to_html(loan_tree(), *arguments))
        assert "tend to flatter the tree" in said
        assert f"145 {rows}" in said


def test_a_tiny_segment_does_not_stand_out():
    table = {"x": [1] * 2 + [2] * 40 + [3] * 40, "y": [1] * 22 + [0] * 59 + [1]}
    page = pt.export.to_html(pt.grow(table, "y", pt.cart(event=1)))
    assert "The highest rate of y = 1 among segments of at least 10 rows is 50.0%" in page
    assert cells(page, "segment-table", "rate of y = 1") == ["50.0%", "2.5%", "100%"]


@pytest.mark.parametrize(
    ("label", "name"),
    [(1, "y = 1"), (True, "y = True"), ("Yes", "y = Yes"), ("B", "y = B"), ("坏", "坏")],
)
def test_a_label_that_says_nothing_gets_its_columns_name(label, name):
    other = "A" if isinstance(label, str) else type(label)(0)
    tree = pt.grow({"x": [1, 2]}, [other, label], pt.cart(event=label))
    assert f"rate of {name}: 100%" in words(pt.export.to_html(tree))


def test_sensitivity_names_its_class_in_a_tree_without_an_event():
    page = pt.export.to_html(pt.grow(LATER, "status", pt.cart(max_depth=2)), LOANS, "status")
    assert "sensitivity for good" in words(page)
    assert "Over all the test rows, the share of bad is 2.7%." in page


def test_a_distilled_tree_has_one_overall_rate():
    tree = loan_tree()
    root = attrs.evolve(tree.root, answer=(0.0444, 0.9556))
    tree = attrs.evolve(tree, root=root, shrinkage=0, meaning=pt.Meaning("estimate", "estimate"))
    page = pt.export.to_html(tree, LATER, "status")
    assert "2.8% overall" in page
    assert not {"4.4%", "2.7%"} & set(script_data(page)["nodes"][0]["facts"])
    assert "2.7% overall" not in page


def test_the_cutoff_in_use_is_marked_among_the_others():
    policy = pt.edit.set_cutoff(loan_tree(), probability=0.05)
    page, scores = (f(policy, LATER, "status") for f in (pt.export.to_html, pt.evaluate))
    place = cells(page, "cutoff-table", "cut-off").index("5% (in use)")
    caught = cells(page, "cutoff-table", "caught (sensitivity)")
    assert caught == [
        f"{share:.1%}".replace("100.0", "100")
        for share in pt.cutoffs(policy, LATER, "status")["sensitivity"]
    ]
    assert caught[place] == f"{scores.sensitivity:.1%}"
    assert f"catches {caught[place]} of those where status is bad" in part(page, "summary")
    assert "in use" not in words(pt.export.to_html(pt.edit.set_cutoff(policy, probability=0.9)))


def curve(page, number):
    points = re.search(r'class="own" points="(.*?)"', part(page, f"figure-{number}"))[1]
    return np.array([1 - float(point.partition(",")[2]) / 100 for point in points.split()])


def test_a_curve_is_observed_on_given_rows_and_else_predicted():
    tree, later = pt.fit(lifetimes(), ["days", "died"], pt.survival()), lifetimes(1)
    times = np.linspace(0, 500, 101)
    predicted = pt.predict_survival(tree, {"x": [1]}, times)[0]
    assert curve(pt.export.to_html(tree), 2) == pytest.approx(predicted, abs=6e-4)
    # No row is censored before day 500, so the Kaplan–Meier curve is a plain share.
    observed = (later["days"][later["x"] == 0] > times[:-1, None]).mean(axis=1)
    page = pt.export.to_html(tree, later, ["days", "died"])
    assert curve(page, 1)[:-1] == pytest.approx(observed, abs=6e-4)
    assert f"the time 250, {observed[50]:.1%} have not had the event" in page


def test_a_branch_has_no_figure_that_rests_on_its_own_prediction():
    page = pt.export.to_html(pt.fit(PENGUINS, "species", pt.classifier()))
    assert "Over all" not in part(page, "summary")
    recipe = pt.regressor(criterion=pt.criteria.poisson)
    data = script_data(pt.export.to_html(pt.fit(NUMBERS, "y", recipe, weights="w")))
    assert (
        dict(zip(data["headings"], data["nodes"][0]["facts"], strict=True))["expected events"] == ""
    )


def test_class_weights_do_not_move_the_observed_rates():
    tree = pt.fit(LATER, "status", pt.classifier(class_weight="balanced", max_leaves=3))
    pages = pt.export.to_html(tree), pt.export.to_html(tree, LATER, "status")
    assert "the rate of bad is 2.8%" in pages[0]
    for heading in "rate of bad", "95% range", "of which bad":
        assert cells(pages[0], "segment-table", heading) == cells(
            pages[1], "segment-table", heading
        )


def test_it_warns_of_classes_that_the_tree_never_saw():
    labels = ["unknown"] * 1000 + list(LATER["status"][1000:])
    summary = part(pt.export.to_html(loan_tree(), LATER, labels), "summary")
    assert "10.0% of the test rows have status = unknown, which the tree has never seen" in summary


def test_a_cutoff_that_flags_or_catches_nothing_says_so():
    tree = pt.grow({"x": [1, 1, 2, 2]}, ["bad", "good", "good", "good"], pt.cart(event="bad"))
    for cutoff, flagged in (0.4, "50.0%"), (0.9, "none"):
        policy = pt.edit.set_cutoff(tree, probability=cutoff)
        page = pt.export.to_html(policy, {"x": [1, 2]}, ["good", "good"])
        assert f"That flags {flagged} of the test rows.</li>" in page


def test_a_segment_without_rows_has_no_bar_and_numbers_stay_numbers_in_the_csv():
    tree = pt.grow({"margin": [1, 2]}, [0, 1], pt.cart(event=1))
    data = script_data(pt.export.to_html(tree, {"margin": [2]}, [1]))
    assert (data["nodes"][1]["size"], data["nodes"][1]["bar"]) == ("no test rows", [])
    assert not any("'" in line for line in data["csv"])


@pytest.mark.filterwarnings("ignore::purtree.DataWarning")
def test_a_line_for_rows_that_stop_at_a_branch_is_explained():
    weather = dict(pt.datasets.weather())
    tree, later = pt.grow(weather, "play", pt.id3()), weather | {"outlook": ["foggy"] * 14}
    assert "an extra line" in pt.export.to_html(tree, later, "play")
    assert "an extra line" not in pt.export.to_html(tree)


def test_many_classes_are_all_listed():
    names = [f"kind{letter}" for letter in "ABCDEFGHIJKLMNOP"]
    page = pt.export.to_html(pt.grow({"x": [1] * 16}, names, pt.cart()))
    assert cells(page, "segment-table", "classes") == [", ".join(f"{k}: 6.2%" for k in names)]


NUMBERS = {"x": np.arange(200.0) % 20, "y": np.arange(200.0) % 20 // 5, "w": [0.5, 2] * 100}
KINDS = {
    "event": (LATER, "status", pt.classifier(event="bad", max_leaves=3), None),
    "costs": (LATER, "status", pt.classifier(costs={("bad", "good"): 20}, max_leaves=3), None),
    "classes": (PENGUINS, "species", pt.c45(), None),
    "event among three": (PENGUINS, "species", pt.cart(event="Gentoo"), None),
    "log odds": (LATER, "status", pt.classifier(event="bad", max_terms=2), None),
    "number": (NUMBERS, "y", pt.regressor(), "w"),
    "formula": (NUMBERS, "y", pt.regressor(max_terms=1), None),
    "quantile": (NUMBERS, "y", pt.regressor(criterion=pt.criteria.quantile(0.9)), None),
    "poisson": (NUMBERS, "y", pt.regressor(criterion=pt.criteria.poisson), "w"),
    "several": (NUMBERS, ["y", "w"], pt.regressor(), None),
    "survival": (lifetimes(), ["days", "died"], pt.survival(), None),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_heading_is_explained_whichever_rows_are_given(kind):
    X, y, recipe, weights = KINDS[kind]
    tree = pt.fit(X, y, recipe, weights=weights)
    some, one = ({name: values[:n] for name, values in X.items()} for n in (150, 1))
    for arguments in (), (some,), (some, y), (one, y):
        page = pt.export.to_html(tree, *arguments, weights=weights if arguments else None)
        terms = " ".join(map(words, re.findall(r"<dt>(.*?)</dt><dd>[^<]", page)))
        assert all(words(heading) in terms for heading in re.findall(r"<th .*?</th>", page))
        assert not re.search(r"\b(nan|None|inf)\b|\{\w+\}", words(page))


def test_weights_are_not_called_rows():
    tree = pt.fit(NUMBERS, "y", pt.regressor(), weights="w")
    page = pt.export.to_html(tree)
    assert "built from training rows with a total weight of 250" in page
    assert "takes each unit of weight for one row" in page
    assert (len(cells(page, "segment-table", "weight")), 'data-label="rows"' in page) == (4, False)


def test_it_holds_no_row():
    table = {"x": [1.0, 3.0, 987654.25], "name": ["Ada", "Ada", "Secret"]}
    page = pt.export.to_html(pt.grow(table, list("abb"), pt.cart()), table, list("abb"))
    assert "Secret" not in page
    assert "987654" not in page


def test_a_huge_tree_is_refused():
    with pytest.raises(pt.DataError, match="to_leaves"):
        pt.export.to_html(pt.grow({"x": range(10_500)}, np.arange(10_500.0), pt.cart_regression()))
