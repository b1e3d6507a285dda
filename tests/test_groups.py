import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fairstakes import InputError
from fairstakes.groups import as_groups, as_labels, as_labels_among

CONTAINERS = {
    "list": list,
    "tuple": tuple,
    "array": np.array,
    "objects": lambda values: np.array(values, dtype=object),
    "strided": lambda values: np.repeat(values, 2)[::2],
    "column": lambda values: np.array(values)[:, None],
    "scalars": lambda values: list(np.array(values)),
    "series": pd.Series,
    "nullable": pd.array,
    "categorical": pd.Categorical,
    "index": pd.Index,
    "frame": lambda values: pd.DataFrame({"group": values}),
    "polars": pl.Series,
    "arrow": pa.array,
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    "values",
    [["é", "", "ab", "a", "ab"], [3, -2, 3, 0], [2**62, -(2**62), 5], [1, 0], [True, False], [0.5, 2.0, 0.5]],
)
def test_groups_are_the_same_from_any_container(container, values):
    groups = as_groups(CONTAINERS[container](values))
    assert groups.names == tuple(sorted(set(values)))
    assert [groups.names[code] for code in groups.codes] == values
    assert {type(name) for name in groups.names} == {type(values[0])}


@pytest.mark.parametrize(
    "values", [np.int8([127, -128]), np.uint64([2**64 - 1, 2**64 - 2]), np.array([b"b", b"a"])]
)
def test_groups_at_the_edges_of_their_type(values):
    groups = as_groups(values)
    assert (groups.names, groups.codes.tolist()) == (tuple(values[::-1].tolist()), [1, 0])


@pytest.mark.parametrize(
    "values",
    [
        ["a", None, "b"],
        ["a", np.nan, "b"],
        np.array([1, np.nan, 2]),
        np.array(["a", np.nan, "b"]),
        np.array([b"a", np.nan, b"b"]),
        np.array(["a", np.nan, "b"]).tolist(),
        np.array([("a", 1), ("a", np.nan), ("b", 1)]),
        np.array(["a", pd.NA, "b"]).astype(str),
        np.array(["a", np.nan, "b"], dtype=np.dtypes.StringDType(na_object=np.nan)),
        np.array(["2020", "NaT", "2021"], dtype="datetime64[ns]"),
        pd.Series(np.array(["a", np.nan, "b"])),
        pd.Series(["a", None, "b"]),
        pd.Series([1, pd.NA, 2], dtype="Int64"),
        pd.Categorical(["a", None, "b"]),
        pl.Series(["a", None, "b"]),
        pa.array([1, None, 2]),
        np.ma.array([1, 1, 2], mask=[0, 1, 0]),
        [("a", 1), ("a", None), ("b", 1)],
        pd.Series([("a", 1), ("a", np.nan), ("b", 1)]),
    ],
)
def test_missing_groups_get_one_error(values):
    with pytest.raises(InputError, match="sensitive_features is missing in 1 rows, first at position 1"):
        as_groups(values)


@pytest.mark.parametrize(
    "container", [list, pd.DataFrame, pd.Series, lambda rows: pl.DataFrame(rows, orient="row")]
)
def test_crossed_groups_stay_apart(container):
    rows = [("a,b", "c", 1), ("a", "b,c", 1), ("a", "b,c", 0), ("a,b", "c", 1)]
    groups = as_groups(container(rows))
    assert groups.names == tuple(sorted(set(rows)))
    assert [groups.names[code] for code in groups.codes] == rows


def test_words_that_only_resemble_a_missing_value_are_groups():
    assert as_groups(np.array(["Nan", "None", "na"])).names == ("Nan", "None", "na")


@pytest.mark.parametrize(
    "y",
    [
        [0, 1],
        [0.5, 0.1],
        np.float32([0.5, 0.1]),
        ["no", "yes"],
        [True, False],
        np.array([0, 1], "M8[s]").astype("M8[ns]"),
    ],
)
def test_a_numpy_scalar_names_a_label_as_its_plain_value_does(y):
    y = np.array(y)
    labels = as_labels(y, y[1])
    assert labels.favourable.tolist() == as_labels_among(y, labels.classes).tolist() == [False, True]
    assert as_labels(y[:1], y[1], at_least=1).classes.dtype == labels.classes.dtype


def test_categories_keep_their_order_and_unused_ones_are_no_groups():
    assert as_groups(pd.Categorical(["high", "low"], ["low", "middle", "high"])).names == ("low", "high")


def test_members_and_sums_with_many_groups():
    codes = np.random.default_rng(0).permutation(np.arange(900) % 300)
    groups = as_groups(codes)
    assert [rows.tolist() for rows in groups.members()] == [
        np.flatnonzero(codes == k).tolist() for k in range(300)
    ]
    assert groups.sums(codes * 1.0).tolist() == [3 * k for k in range(300)]


def test_groups_at_prediction_are_matched_by_name():
    assert as_groups(["c", "b"]).codes_among(("a", "b", "c")).tolist() == [2, 1]
    with pytest.raises(InputError, match=r"\['d'\] were not seen"):
        as_groups(["c", "d"]).codes_among(("a", "b", "c"))


@pytest.mark.parametrize(
    ("y", "pos_label"),
    [
        ([0, 1], None),
        ([-1.0, 1.0], None),
        ([False, True], None),
        (pd.Categorical([0, 1], [1, 0]), None),
        ([2, 0], 0),
        (["good", "bad"], "bad"),
        ([0, "yes"], "yes"),
    ],
)
def test_labels_come_back_as_given(y, pos_label):
    labels = as_labels(y, pos_label)
    assert labels.favourable.tolist() == as_labels_among(y, labels.classes).tolist() == [False, True]
    assert labels.classes.tolist() == list(y)


@pytest.mark.parametrize(
    ("gate", "arguments", "message"),
    [
        (as_groups, (None,), "is missing"),
        (as_groups, ("sex",), "one column"),
        (as_groups, (np.ones((2, 0)),), "one column"),
        (as_groups, ([["a"], ["a", "b"]],), "plain label"),
        (as_groups, (["a", "a"],), "at least two groups"),
        (as_groups, ([],), "at least two groups"),
        (as_labels, ([0, 2], None), "pos_label="),
        (as_labels, (["no", "yes"], None), "pos_label="),
        (as_labels, ([0, 1], "1"), "not one of the labels"),
        (as_labels, ([1, 1], None), "one class"),
        (as_labels, ([0, 1, 2], 1), "3 classes"),
    ],
)
def test_bad_input_is_named(gate, arguments, message):
    with pytest.raises(InputError, match=message):
        gate(*arguments)
