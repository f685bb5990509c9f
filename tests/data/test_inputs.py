import copy
import pickle
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import purtree as pt

# Some of these tables are noise, or tiny.
pytestmark = pytest.mark.filterwarnings("ignore:Pruning left a bare root")

MIXED = {
    "real": [0.5, None, 2.5, 1.25, 8.0, 3.0],
    "whole": [3, 1, None, 7, 7, 2],
    "flag": [True, False, None, True, False, False],
    "text": ["NA", "", None, "None", "NA", "é"],
    "day": [date(2020, 1, d) if d else None for d in (5, 1, 9, 0, 2, 30)],
    "time": [datetime(2020, 1, 1, h, 0, 0, 7) if h else None for h in (5, 1, 9, 0, 2, 23)],
    "utc": [datetime(2020, 1, 1, h, tzinfo=UTC) if h else None for h in (5, 1, 9, 0, 2, 23)],
    "none": [None] * 6,
}
Y = list("abbaba")
CONTAINERS = {
    "tuples": lambda t: {name: tuple(values) for name, values in t.items()},
    "objects": lambda t: {name: np.array(values, dtype=object) for name, values in t.items()},
    "pandas": pd.DataFrame,
    "pandas objects": lambda t: pd.DataFrame(t, dtype=object),
    "pandas nullable": lambda t: pd.DataFrame(t).convert_dtypes(),
    "pandas on arrow": lambda t: pa.table(t).to_pandas(types_mapper=pd.ArrowDtype),
    "series": lambda t: {name: pd.Series(values) for name, values in t.items()},
    "polars": pl.DataFrame,
    "pyarrow": pa.table,
    "arrow arrays": lambda t: {name: pa.array(values) for name, values in t.items()},
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
@pytest.mark.parametrize("name", MIXED)
def test_every_container_gives_the_same_tree(container, name):
    plain = {name: MIXED[name], "y": Y}
    tree = pt.grow(plain, "y", pt.cart())
    assert pt.grow(container(plain), "y", pt.cart()) == tree
    predicted = pt.predict(tree, plain).tolist()
    assert pt.predict(tree, container(plain)).tolist() == predicted
    assert [pt.predict_one(tree, {name: value}) for value in MIXED[name]] == predicted


def test_kinds():
    kinds = [column.kind for column in pt.grow(MIXED, Y, pt.cart()).schema.features]
    assert kinds[:7] == [
        "real",
        "integer",
        "nominal",
        "nominal",
        "date",
        "timestamp",
        "utc_timestamp",
    ]


@pytest.mark.parametrize("unit", ["D", "s", "ms", "us", "ns"])
def test_the_unit_of_time_does_not_matter(unit):
    days = [date(2021, 3, 1), date(2021, 3, 4)]
    tree = pt.grow({"when": days}, ["a", "b"], pt.cart())
    column = {"when": np.array(days, dtype=f"datetime64[{unit}]")}
    assert pt.grow(column, ["a", "b"], pt.cart()) == tree
    assert pt.predict(tree, column).tolist() == ["a", "b"]
    assert "when <= 2021-03-02 → a" in str(tree)
    as_levels = pt.grow({"when": days}, ["a", "b"], pt.cart(), categorical=["when"])
    assert pt.predict(as_levels, column).tolist() == ["a", "b"]
    assert pt.predict_one(as_levels, {"when": column["when"][1]}) == "b"


def test_times_a_microsecond_apart_and_far_off_dates_are_separated():
    now = datetime(2024, 5, 6, 7, 8, 9, 123456)
    table = {"t": [datetime(1, 1, 1), now, now + timedelta(microseconds=1), datetime(9999, 12, 31)]}
    tree = pt.grow(table, list("abcd"), pt.cart())
    assert pt.predict(tree, table).tolist() == list("abcd")
    assert "t <= 2024-05-06 07:08:09.123456" in str(tree)


def test_time_zones_compare_as_instants():
    tree = pt.grow({"t": MIXED["utc"]}, Y, pt.cart())
    tokyo = [t and t.astimezone(timezone(timedelta(hours=9))) for t in MIXED["utc"]]
    assert (
        pt.predict(tree, {"t": tokyo}).tolist()
        == pt.predict(tree, pd.DataFrame({"t": tokyo})).tolist()
        == Y
    )
    with pytest.raises(pt.DataError, match="time zone"):
        pt.predict(tree, {"t": MIXED["time"]})


SIZES, ORDER = ["S", "M", "XL", "S"], ["S", "M", "L", "XL"]


@pytest.mark.parametrize(
    "column",
    [
        pt.Categorical(SIZES, levels=ORDER, ordered=True),
        pd.Categorical(SIZES, ORDER, ordered=True),
        pl.Series(SIZES, dtype=pl.Enum(ORDER)),
        pa.DictionaryArray.from_arrays([0, 1, 3, 0], ORDER, ordered=True),
    ],
)
def test_ordered_categories_split_by_order(column):
    tree = pt.grow({"size": column}, list("abaa"), pt.cart())
    assert tree.schema["size"] == pt.Column("size", "ordinal", tuple(ORDER))
    assert tree.root.split.groups == (("S",), ("M", "L", "XL"))
    assert pt.predict_one(tree, {"size": "L"}) == "b"
    assert "size in {M, L} → b" in str(tree)


@pytest.mark.parametrize(
    ("column", "levels"),
    [
        (pd.Categorical(SIZES, ORDER), ORDER),
        (pl.Series(SIZES, dtype=pl.Categorical), ["M", "S", "XL"]),
        (pa.array(SIZES).dictionary_encode(), ["M", "S", "XL"]),
        (pd.Categorical([3, 1, 2, 3]), [1, 2, 3]),
        (pd.cut([1, 2, 3, 1], [0, 1, 2, 3]).as_unordered(), ["(0, 1]", "(1, 2]", "(2, 3]"]),
    ],
)
def test_unordered_categories(column, levels):
    tree = pt.grow({"c": column}, list("abaa"), pt.cart())
    assert tree.schema["c"] == pt.Column("c", "nominal", tuple(levels))
    assert tree.n_leaves == 2


def test_categorical_names_columns_or_declares_levels():
    table = {"code": [2**60 + 1, 2**60, None], "y": ["no", "yes", "no"]}
    assert pt.grow(table, "y", pt.id3(), categorical="code").schema["code"].levels == (
        2**60,
        2**60 + 1,
    )
    tree = pt.grow(
        pl.DataFrame(table),
        "y",
        pt.cart(),
        categorical={"code": [2**60 + 1, 2**60], "y": ["yes", "no"]},
    )
    assert tree.classes == ("yes", "no")
    assert pt.predict(tree, table).tolist() == table["y"]


@pytest.mark.parametrize(
    "labels",
    [
        [1, 0],
        [True, False],
        [2.0, 1.0],
        ["b\0", "a"],
        [2**70, 1],
        [2**63 + 1, -1],
        [date(2020, 1, 2), date(2020, 1, 1)],
    ],
)
def test_labels_come_back_as_they_went_in(labels):
    tree = pt.grow({"x": [0, 1]}, labels, pt.cart())
    assert repr(pt.predict(tree, {"x": [0, 1]}).tolist()) == repr(labels)
    assert repr(pt.predict_one(tree, {"x": 0})) == repr(labels[0])


@pytest.mark.parametrize(
    "layout",
    [
        np.ascontiguousarray,
        np.asfortranarray,
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.uint8),
        np.ndarray.tolist,
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        np.ma.masked_invalid,
    ],
)
def test_arrays(layout):
    X = np.random.default_rng(0).integers(0, 9, (40, 3)).astype(float)
    y = X[:, 2] > X[:, 0]
    tree = pt.grow({f"x{i}": X[:, i] for i in range(3)}, y, pt.cart())
    assert pt.grow(layout(X), y, pt.cart()) == tree
    assert (pt.predict(tree, layout(X)) == y).all()


def test_masked_cells_and_decimals():
    tree = pt.grow({"x": [Decimal("0.1"), Decimal("0.3"), Decimal("NaN")]}, list("abc"), pt.cart())
    assert pt.predict(tree, {"x": np.ma.array([0, 1, 0], mask=[0, 0, 1])}).tolist() == list("abc")


def test_the_target_and_weights_can_be_columns_or_values():
    table = pd.DataFrame({"x": [1, 2, 3], "w": [1, 2, 3], "kind": list("abb")}, index=[9, 4, 7])
    by_name = pt.grow(table, "kind", pt.cart(), weights="w")
    assert by_name == pt.grow(table[["x"]], table["kind"], pt.cart(), weights=table[["w"]])
    assert by_name.root.stats.counts == (1, 5)


@pytest.mark.parametrize("missing", ["learned", "fractional", "surrogate", "impute", "drop"])
def test_inputs_are_never_modified(missing):
    X = np.array([[3.0, 1], [np.nan, 2], [1, 3], [2, 0]])
    y, weights = np.array([2.0, 0, 1, 5]), np.array([1.0, 2, 3, 4])
    for array in X, y, weights:
        array.flags.writeable = False
    tree = pt.fit(X, y, pt.cart_regression(missing=missing), weights=weights)
    assert len(pt.predict(tree, X)) == 4


def test_columns_that_the_tree_does_not_test_are_not_read():
    tree = pt.grow({"p": [0, 1], "q": [7, 7]}, ["a", "b"], pt.cart())
    assert pt.predict(tree, {"q": [object(), "x"], "p": [1, 0]}).tolist() == ["b", "a"]
    assert pt.predict(tree, {"p": []}).tolist() == []
    assert pt.predict_proba(tree, pd.DataFrame({"p": []})).shape == (0, 2)


def test_the_bundled_tables_suit_other_libraries(penguins):
    assert pd.DataFrame(penguins).shape == pl.DataFrame(penguins).shape == (344, 8)
    for twin in pickle.loads(pickle.dumps(penguins)), copy.deepcopy(penguins):
        assert twin["sex"].levels == ("female", "male")


@pytest.mark.parametrize("gap_in_training", [True, False])
def test_bands_match_however_pandas_spells_them(gap_in_training):
    whole, with_gap = (
        pd.DataFrame({"band": pd.cut([5, 25, 45, *more], [0, 18, 40, 99])})
        for more in ([], [np.nan])
    )
    records = with_gap.to_dict("records")[:3], whole.to_dict("records")
    training = {"band": [row["band"] for row in records[not gap_in_training]]}
    tree, module = pt.grow(training, list("abc"), pt.id3()), {}
    exec(pt.export.to_python(tree), module)
    for rows in records:
        assert (
            [pt.predict_one(tree, row) for row in rows]
            == list(map(module["predict"], rows))
            == list("abc")
        )
        assert pt.predict(tree, pd.DataFrame(rows)).tolist() == list("abc")


@pytest.mark.parametrize("in_pandas", [True, False])
@pytest.mark.parametrize("text", [pa.string(), pa.string_view()], ids=str)
@pytest.mark.parametrize("ordered", [None, False, True])
def test_arrows_views_and_dictionaries(in_pandas, text, ordered):
    column = pa.array(["low", "high", None], text)
    if ordered is not None:
        column = pa.DictionaryArray.from_arrays(
            pa.array([0, 1, None], pa.uint32()), column[:2], ordered=ordered
        )
    table = (
        pd.DataFrame({"s": pd.arrays.ArrowExtensionArray(column)})
        if in_pandas
        else pa.table({"s": column})
    )
    tree = pt.grow(table, list("abc"), pt.cart())
    assert tree.schema["s"] == (
        pt.Column("s", "ordinal", ("low", "high"))
        if ordered
        else pt.Column("s", "nominal", ("high", "low"))
    )
    assert pt.predict(tree, table).tolist() == list("abc")


@pytest.mark.filterwarnings("ignore:the matrix subclass")
def test_a_numpy_matrix():
    X, y = np.matrix([[1.0, 2], [3, 4]]), np.matrix([[5.0], [6.0]])
    assert pt.predict(pt.grow(X, y, pt.cart_regression()), X).tolist() == [5, 6]


@pytest.mark.parametrize("name", [None, "id", "__null_dask_index__"])
def test_a_stored_index_is_no_feature(name):
    frame = pd.DataFrame({"x": [1, 2, 1, 2], "y": list("aabb")}, pd.Index([1, 2, 4, 8], name=name))
    stored, tree = pa.Table.from_pandas(frame), pt.grow(frame, "y", pt.cart())
    assert pt.grow(stored, "y", pt.cart()) == tree
    if name != "id":  # polars drops the metadata, so only a reserved name tells
        assert pt.grow(pl.from_arrow(stored), "y", pt.cart()) == tree


def test_a_stored_index_is_read_where_it_is_named():
    frame = pd.DataFrame({"id": [1, 2, 4, 8], "x": [1, 2, 1, 2], "y": list("aabb")})
    stored = pa.Table.from_pandas(frame.set_index("id"))
    assert pt.predict(pt.grow(frame, "y", pt.cart()), stored).tolist() == list("aabb")
    assert pt.grow(stored, "y", pt.cart(), weights="id").root.stats.counts == (3, 12)


@pytest.mark.parametrize("container", [lambda table: table, pl.from_arrow])
def test_a_date_beyond_9999_is_refused(container):
    table = container(pa.table({"until": pa.array([0, None, 2**31 - 1], pa.date32())}))
    with pytest.raises(pt.DataError, match=r"'until' holds 5881580-07-11.* years 1 to 9999"):
        pt.grow(table, list("aab"), pt.cart())
