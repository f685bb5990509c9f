"""Each number of the books' worked examples can be read off the working."""

import pytest
from attrs import evolve

import purtree as pt
from tests.test_textbook import EXPECTED, exact


def test_li_hangs_gini_of_each_test():
    recipe = pt.cart(split_categorical=pt.split.one_vs_rest)
    table = pt.gains(pt.datasets.loan(), "类别", recipe, working=True)
    found = {
        f"{row.feature}={candidate.split.groups[0][0]}": candidate.conditional
        for row in table
        for candidate in row.candidates
    }
    for test, figure in EXPECTED["loan"]["gini_index_one_vs_rest"].items():
        assert found[test] == exact(figure)
    assert "0.3636" in str(table)


def test_zhous_entropy_of_each_branch():
    colour = pt.gains(pt.datasets.watermelon(), "好瓜", pt.id3(), working=True)["色泽"].best
    assert [stats.counts for stats in colour.branches] == [(3, 3), (4, 2), (1, 4)]
    figures = EXPECTED["watermelon-2.0"]["entropy_by_色泽"].values()
    assert list(colour.impurities) == list(map(exact, figures))


def test_zhous_share_of_rows_with_a_value():
    table = pt.gains(pt.datasets.watermelon("2.0-alpha"), "好瓜", pt.id3(), working=True)
    figures = EXPECTED["watermelon-2.0-alpha"]
    assert table["色泽"].best.known == exact(figures["色泽_known"]["rho"])
    assert table["色泽"].best.gain == exact(figures["gain"]["色泽"])
    assert "H(D) = 0.9852, and are ρ = 0.8235" in str(table)


@pytest.mark.parametrize("recipe", [pt.id3(), pt.cart(), pt.cart(missing="impute")])
def test_the_working_agrees_with_the_search_at_every_node(penguins, recipe):
    trace = pt.trace(penguins, "species", evolve(recipe, max_depth=2), working=True)
    rows = [row for table in trace for row in table if row.split]
    assert len(rows) > 10
    for row in rows:
        assert row.best.split == row.split
        assert row.gain == pytest.approx(max(each.gain for each in row.candidates))


def test_every_threshold_is_listed():
    table = pt.gains(pt.datasets.watermelon("3.0"), "好瓜", pt.id3(), working=True)
    thresholds = [candidate.split.value for candidate in table["密度"].candidates]
    assert (len(thresholds), thresholds[0], thresholds[-1]) == (16, 0.244, 0.7465)


def test_a_trace_watches_one_growth(penguins):
    calls = []

    def select(candidates):
        calls.append(len(candidates.weight))
        return pt.split.highest_gain(candidates)

    assert pt.trace(penguins, "species", pt.cart(select=select, max_depth=2)).tree.n_leaves == 4
    assert calls == [1, 2]
