"""The page's arithmetic on many rows, which a script enters for speed."""

from datetime import date, datetime, timedelta

import attrs
import numpy as np
import pytest

import purtree as pt
from tests.agreement.consumers import answers_of, close
from tests.agreement.test_agreement import checked_formula_tree
from tests.export.running import rows_of
from tests.export.test_code import POLICIES

pytestmark = pytest.mark.browser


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
          const lead = [...output.querySelectorAll(".lead")].at(-1);
          return [JSON.parse(output.dataset.answer), lead.textContent];
        }""",
        typed,
    )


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
    assert [int(text[-1]) for text in words] == pt.predict(classes, later).tolist()
    policy = pt.edit.set_cutoff(attrs.evolve(classes, event=1), later, flagged=0.6)
    page = opened(policy)
    labels = [int(answer_to(page, row)[1][-1]) for row in rows_of(later)]
    assert labels == pt.predict(policy, later).tolist()
    numbers = pt.prune.shrink(pt.grow(X, y, pt.cart_regression(**options)), 5)
    page = opened(numbers)
    assert [answer_to(page, row)[0][0] for row in rows_of(later)] == pytest.approx(
        pt.predict(numbers, later)
    )


@pytest.mark.filterwarnings("ignore::purtree.DataWarning")
@pytest.mark.parametrize("seed", range(20))
def test_its_formulas_answer_as_predict_does(opened, seed):
    tree, probe = checked_formula_tree(seed)
    page, rows = opened(tree), rows_of(probe)
    if tree.n_leaves == 1 and not tree.root.formula.terms:
        assert not page.is_visible("#row")
        return
    answers, words = zip(*(answer_to(page, row) for row in rows), strict=True)
    assert np.array(answers) == close(answers_of(tree, probe))
    for text, label in zip(words, pt.predict(tree, probe), strict=True):
        if tree.cutoff is not None:
            assert text == f"decision: {'flagged' if label == tree.event else 'not flagged'}"
        elif tree.classes:
            assert text.startswith("predicted class: ")
            assert text.endswith(f" {label}")
