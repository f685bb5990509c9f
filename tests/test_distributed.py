import datetime
import os
import signal
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from attrs import evolve
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st

import purtree as pt
from purtree import distributed
from purtree.distributed import frontier, passes
from purtree.laws import strategies
from purtree.laws.samples import same_tree


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="sync"):
        yield


def frame_of(sample):
    def column(values):
        if isinstance(values, pt.Categorical):
            return pd.Categorical(values, values.levels, ordered=True)
        return values

    return pd.DataFrame({name: column(values) for name, values in sample.X.items()}).assign(
        y=sample.y, w=sample.weights or 1
    )


def partitioned(frame, bounds):
    parts = [
        frame.iloc[first:stop] for first, stop in zip([0, *bounds], [*bounds, None], strict=True)
    ]
    return dd.from_map(lambda number: parts[number], range(len(parts)), meta=frame.iloc[:0])


def grid(column):
    return pt.split.Cuts(np.linspace(-3, 3, 25))


def table(n_rows=3000):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=list("pqr"))
    frame["c"] = rng.choice(list("klmn"), n_rows)
    frame["z"] = frame.p + (frame.q > 0) * (frame.c < "m") * 2 + rng.normal(0, 0.5, n_rows)
    frame["y"] = np.where(frame.z > 0.5, "high", "low")
    return frame.assign(q=frame.q.mask(rng.random(n_rows) < 0.2))


@pytest.mark.parametrize("task", ["classification", "regression"])
@given(data=st.data())
def test_however_the_rows_are_partitioned_the_tree_is_the_one_grown_in_memory(task, data):
    """The tables are so small that both get the same bin edges, and levels are often local."""
    frame = frame_of(data.draw(strategies.tables(task)))
    recipe = data.draw(strategies.recipes(task, policies=["learned", "fractional"]))
    bounds = sorted(data.draw(st.lists(st.integers(0, len(frame)), max_size=3)))
    tree = distributed.grow(partitioned(frame, bounds), "y", recipe, weights="w")
    in_memory = pt.grow(frame, "y", recipe, weights="w")
    assert tree.schema == in_memory.schema
    assert same_tree(tree, in_memory)


@pytest.mark.parametrize(
    ("target", "recipe"),
    [
        ("y", pt.cart(costs={("high", "low"): 4}, class_weight="balanced")),
        ("y", pt.id3(criterion=lambda p: (1 - (p**3).sum(axis=0)) / 2)),
        ("z", pt.cart_regression(missing="fractional")),
    ],
)
def test_wide_levels_go_in_batches(monkeypatch, target, recipe):
    monkeypatch.setattr(frontier, "_SUMS_AT_ONCE", 1500)
    frame = table().drop(columns="yz".replace(target, ""))
    recipe = evolve(recipe, split_numeric=grid, max_depth=4)
    frame = frame.assign(z=frame.z + 1e6) if target == "z" else frame
    assert same_tree(
        distributed.grow(partitioned(frame, [0, 700, 700]), target, recipe),
        pt.grow(frame, target, recipe),
    )


def test_a_level_a_class_and_a_type_that_one_partition_holds():
    frame = pd.DataFrame(
        {
            "c": ["k", "l", None, "rare"],
            "x": [1, 2, None, 2.5],
            "d": pd.to_datetime([None, None, "2020-01-01", "2020-01-05"]),
            "y": list("abac"),
            "w": [1, 1, 0, 1],
        }
    )
    assert distributed.grow(partitioned(frame, [2, 3]), "y", pt.cart(), weights="w") == pt.grow(
        frame, "y", pt.cart(), weights="w"
    )


def test_quantile_bins_cost_little_and_each_level_takes_one_pass(monkeypatch):
    frame, calls = table(30_000).drop(columns="z"), []
    sound = passes.over_partitions
    monkeypatch.setattr(
        passes, "over_partitions", lambda *arguments: calls.append(1) or sound(*arguments)
    )
    tree = distributed.grow(dd.from_pandas(frame, 3), "y", pt.cart(max_depth=4))
    assert len(calls) == 5
    assert pt.prune.cost(tree, 0) == pytest.approx(
        pt.prune.cost(pt.grow(frame, "y", pt.cart(max_depth=4)), 0), rel=0.01
    )


@pytest.mark.parametrize(("target", "make"), [("y", pt.cart), ("z", pt.cart_regression)])
def test_fit_sizes_the_tree_on_a_held_out_share(target, make):
    frame = dd.from_pandas(table().drop(columns="yz".replace(target, "")), 2)
    tree = distributed.fit(frame, target, make(max_depth=8))
    assert tree == distributed.fit(frame, target, make(max_depth=8))
    assert tree.root.stats.weight == pytest.approx(2700, abs=60)
    assert 3 < tree.n_leaves < distributed.grow(frame, target, make(max_depth=8)).n_leaves / 2


def test_the_same_rows_are_held_out_in_every_pass(tmp_path):
    """Dask joins Parquet files into one partition when few of their columns are read."""
    frame = table().drop(columns="z").assign(**{f"spare{i}": 0.0 for i in range(12)})
    dd.from_pandas(frame, 8).to_parquet(tmp_path)
    read = dd.read_parquet(tmp_path).astype({"p": "float32"})
    tree = distributed.fit(read, "y", pt.cart(max_depth=1))
    leaves = [node.stats.counts for node in pt.nodes(tree) if isinstance(node, pt.Leaf)]
    assert len(leaves) == 2
    assert tuple(np.sum(leaves, axis=0)) == tree.root.stats.counts


def test_pessimistic_pruning_and_validation():
    frame = table().drop(columns="z")
    recipe = pt.c45(
        split_numeric=grid, prune=partial(pt.prune.error_based, raising=False), max_depth=5
    )
    train, rest = frame[:2000], frame[2000:]
    assert same_tree(
        distributed.fit(dd.from_pandas(train, 2), "y", recipe), pt.fit(train, "y", recipe)
    )
    expected = pt.grow(train, "y", recipe, validation=(rest, "y"))
    for rows in rest, dd.from_pandas(rest, 2):
        assert same_tree(
            distributed.grow(dd.from_pandas(train, 2), "y", recipe, validation=(rows, "y")),
            expected,
        )


def test_predictions_are_lazy():
    frame = table(200)
    tree, lazy = pt.grow(frame.drop(columns="z"), "y", pt.c45()), partitioned(frame, [0, 50])
    assert distributed.predict(tree, lazy).compute().tolist() == pt.predict(tree, frame).tolist()
    assert (
        distributed.predict_proba(tree, lazy)["low"].compute().tolist()
        == pt.predict_proba(tree, frame)[:, 1].tolist()
    )
    with pytest.raises(pt.DataError, match="'p', which is absent"):
        distributed.predict(tree, lazy.drop(columns="p"))


@pytest.mark.parametrize(
    ("recipe", "remedy"),
    [
        (pt.cart(missing="surrogate"), "missing='learned'"),
        (pt.c45(), "raising=False"),
        (pt.cart(prune=lambda tree, training: tree), "prune.lift"),
        (pt.cart(prune=partial(pt.prune.cross_validated, folds=[0, 1])), "a number"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_work(recipe, remedy):
    untouchable = dd.from_map(pytest.fail, ["the table was read"], meta=table(1))
    with pytest.raises(ValueError, match=remedy):
        distributed.fit(untouchable, "y", recipe)


def test_the_in_memory_functions_point_here():
    with pytest.raises(pt.DataError, match=r"purtree\.distributed"):
        pt.fit(dd.from_pandas(table(9), 1), "y", pt.cart())


@pytest.mark.slow
def test_losing_a_worker_changes_nothing():
    frame, recipe = dd.from_pandas(table().drop(columns="z"), 6), pt.cart(max_depth=4)
    expected, killed = distributed.grow(frame, "y", recipe), []

    def kill_once(partition, marker):
        """The first task to run after the root's level takes its own process down."""
        try:
            os.remove(marker)
        except FileNotFoundError:
            return partition
        return os.kill(os.getpid(), signal.SIGKILL)

    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        dask.config.set(scheduler=None),
        LocalCluster(**options) as cluster,
        Client(cluster) as client,
        TemporaryDirectory() as folder,
    ):
        marker, before = Path(folder) / "kill", set(client.run(os.getpid).values())

        def arm(share):
            if not killed:
                killed.append(marker.touch())

        tree = distributed.grow(
            frame.map_partitions(kill_once, marker, meta=frame._meta), "y", recipe, progress=arm
        )
        assert not marker.exists()
        assert len(before - set(client.run(os.getpid).values())) == 1
    assert same_tree(tree, expected)


def test_the_held_out_fold_ignores_the_order_of_rows_and_divides_equal_ones():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.integers(3, size=4000), "y": rng.random(4000) < 0.3})
    frame["y"] |= frame.a == 2
    table = dd.from_pandas(frame, npartitions=4)
    tree = pt.distributed.fit(
        table.map_partitions(lambda part: part.sample(frac=1)), "y", pt.cart()
    )
    assert pt.loads(pt.dumps(tree)) == pt.distributed.fit(table, "y", pt.cart())
    assert np.array(
        tree.root.stats.counts
    ) / frame.y.value_counts().sort_index().to_numpy() == pytest.approx(0.9, abs=0.025)


@pytest.mark.parametrize(
    "labels", [["a", "b"], [datetime.date(2020, 1, 1), datetime.date(2020, 1, 2)], [True, False]]
)
def test_predictions_go_to_parquet(tmp_path, labels):
    table = dd.from_pandas(pd.DataFrame({"x": [1, 2]}), npartitions=2)
    table.assign(
        said=pt.distributed.predict(pt.grow({"x": [1, 2]}, labels, pt.cart()), table)
    ).to_parquet(tmp_path)
    assert pd.read_parquet(tmp_path).said.tolist() == labels
