import pytest
from hypothesis import given
from hypothesis import strategies as st

import purtree as pt
from purtree.laws import strategies
from purtree.laws.of_pruners import least_risks

WITH_COSTS = strategies.tables(max_rows=16).filter(lambda sample: {"a", "b"} <= set(sample.y))
COSTLY = pt.cart(costs={("a", "b"): 3}, missing="surrogate")
TREES, RISKS = strategies.trees(max_rows=16), st.sampled_from(["impurity", "error"])


@given(TREES, RISKS)
def test_to_leaves_is_the_best_within_its_budget(tree, risk):
    least = least_risks(tree, risk)
    for n in range(1, tree.n_leaves):
        pruned = pt.prune.to_leaves(tree, n, risk)
        best = min(r for leaves, r in least.items() if leaves <= n)
        assert pt.prune.cost(pruned, 0, risk) == pytest.approx(best)
        assert pruned.n_leaves == min(
            leaves for leaves, r in least.items() if r <= best + 1e-10 * least[1]
        )
    assert pt.prune.to_leaves(tree, tree.n_leaves) is tree


@given(TREES | WITH_COSTS.map(lambda sample: sample.grow(COSTLY)), RISKS)
def test_the_path_is_the_lower_hull_of_all_subtrees(tree, risk):
    least, path = least_risks(tree, risk), pt.prune.path(tree, risk)
    assert path.risks == pytest.approx([least[n] for n in path.n_leaves], abs=1e-9)
    for step, alpha in enumerate(path.alphas):
        best = min(r + alpha * leaves for leaves, r in least.items())
        assert pt.prune.cost(path.tree(step), alpha, risk) == pytest.approx(best)
        assert path.tree(step).n_leaves == path.n_leaves[step]
        if step:
            assert path.risks[step - 1] + alpha * path.n_leaves[step - 1] == pytest.approx(best)


@given(TREES)
def test_merging_and_collapsing_leave_nothing_to_merge_or_collapse(tree):
    def answers(node):
        return {
            pt.predict_one(pt.Tree(leaf, tree.schema), {})
            for leaf in pt.nodes(node)
            if isinstance(leaf, pt.Leaf)
        }

    merged, collapsed = pt.prune.merge_leaves(tree), pt.prune.collapse(tree)
    assert answers(merged.root) == answers(tree.root)
    assert (
        all(len(answers(n)) > 1 for n in pt.nodes(merged) if isinstance(n, pt.Branch))
        or not tree.classes
    )
    assert collapsed == pt.prune.cost_complexity(tree, 0, "error")


@given(WITH_COSTS)
def test_reduced_error_never_raises_the_cost_of_the_validation_rows(sample):
    tree, y = sample.grow(COSTLY), [*sample.y[1:], sample.y[0]]
    trees = tree, pt.prune.reduced_error(tree, sample.X, y)
    before, after = (pt.evaluate(each, sample.X, y).cost for each in trees)
    assert after <= before * (1 + 1e-9)
