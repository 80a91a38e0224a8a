"""How the values of attrs, pydantic, numpy, pandas and polars are encoded."""

import functools
import json
from datetime import date, datetime, timedelta
from decimal import Decimal

import attrs
import numpy as np
import pandas as pd
import polars as pl
import pydantic
import pytest

from nightward._values import encode


def encoded(value):
    return json.loads(encode(value))


def test_an_attrs_class_gives_its_fields():
    @attrs.define
    class Box:
        size: int
        _secret: str = "s"

    assert encoded(Box(1)) == {"!type": "Box", "size": 1, "_secret": "s"}


def test_a_model_gives_typed_fields_extras_and_computed_fields():
    class Order(pydantic.BaseModel, extra="allow"):
        due: date = pydantic.Field(alias="dueOn")
        link: pydantic.HttpUrl
        hidden: int = pydantic.Field(default=1, exclude=True)

        @pydantic.computed_field
        def year(self) -> int:
            return self.due.year

        @functools.cached_property
        def cached(self):
            return 5

    order = Order(dueOn="2024-01-02", link="https://example.com/a", note="n")
    assert order.cached == 5
    assert encoded(order) == {
        "!type": "Order",
        "due": {"!date": "2024-01-02"},
        "link": {"!type": "Url", "value": "https://example.com/a"},
        "hidden": 1,
        "note": "n",
        "year": 2024,
    }


def test_root_models_and_pydantic_dataclasses_are_encoded():
    class Ids(pydantic.RootModel[list[int]]):
        pass

    @pydantic.dataclasses.dataclass
    class Size:
        width: int

    assert encoded([Ids([1]), Size("2")]) == [
        {"!type": "Ids", "root": [1]},
        {"!type": "Size", "width": 2},
    ]


def test_a_secret_is_never_written():
    text = encode(pydantic.SecretStr("hunter2"))
    assert "!unsupported" in text
    assert "hunter2" not in text


def test_a_validation_error_holds_no_version():
    with pytest.raises(pydantic.ValidationError) as caught:
        pydantic.TypeAdapter(int).validate_python("x")
    (problem,) = encoded(caught.value)["errors"]
    assert (sorted(problem), problem["type"]) == (["input", "loc", "msg", "type"], "int_parsing")


@pytest.mark.parametrize(
    ("foreign", "native"),
    [
        (np.float64(2.5), 2.5),
        (np.float32(2.5), 2.5),
        (np.float64("nan"), float("nan")),
        (np.uint64(2**64 - 1), 2**64 - 1),
        (np.bool_(True), True),
        (np.str_("a"), "a"),
        (np.bytes_(b"a"), b"a"),
        (np.complex64(1j), 1j),
        ({np.int64(1): 2}, {1: 2}),
        (np.datetime64("2024-01-02"), date(2024, 1, 2)),
        (np.datetime64("2024-01-02T03:04:05.5", "ns"), datetime(2024, 1, 2, 3, 4, 5, 500_000)),
        (np.timedelta64(90, "m"), timedelta(minutes=90)),
        (pd.Timestamp("2024-01-02 03:04"), datetime(2024, 1, 2, 3, 4)),
        (pd.Timedelta("-90min"), timedelta(minutes=-90)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_scalar_is_stored_as_the_python_value(foreign, native):
    assert encode(foreign) == encode(native)


def test_an_array_has_its_type_and_shape():
    assert encoded(np.array([[1, np.nan]], dtype=">f4")) == {
        "!type": "ndarray",
        "dtype": "float32",
        "shape": [1, 2],
        "values": [[1.0, {"!float": "nan"}]],
    }


@pytest.mark.parametrize(
    ("library", "types"), [(pd, ["str", "float64"]), (pl, ["String", "Float64"])]
)
def test_a_frame_is_rows_with_column_types(library, types):
    assert encoded(library.DataFrame({"sku": ["a", None], "net": [1.5, 2.0]})) == {
        "!type": "DataFrame",
        "columns": [{"name": "sku", "type": types[0]}, {"name": "net", "type": types[1]}],
        "rows": [{"sku": "a", "net": 1.5}, {"sku": None, "net": 2.0}],
    }


def test_the_index_is_in_the_row_that_it_labels():
    totals = pd.DataFrame({"region": ["n", "s", "n"], "net": [1, 2, 3]}).groupby("region").sum()
    table = {
        "columns": [
            {"name": "region", "type": "str", "index": True},
            {"name": "net", "type": "int64"},
        ],
        "rows": [{"region": "n", "net": 4}, {"region": "s", "net": 2}],
    }
    assert encoded(totals) == {"!type": "DataFrame", **table}
    assert encoded(totals["net"]) == {"!type": "Series", **table}
    assert encoded(pd.Series([5], index=[9]))["rows"] == [{"index": 9, "value": 5}]


def test_columns_with_one_name_all_survive():
    frame = pd.DataFrame([[1, 2, 3, 4]], columns=["a", "a", 0, "index"], index=["x"])
    assert encoded(frame)["rows"] == [{"index#2": "x", "a": 1, "a#2": 2, "0": 3, "index": 4}]


def test_text_columns_are_alike_in_every_pandas():
    assert encode(pd.Series(["a", None], dtype=object)) == encode(pd.Series(["a", None]))


def test_arrays_and_frames_that_differ_never_encode_the_same():
    nanos = np.array([1, 2], dtype="datetime64[ns]")
    values = [
        *(np.zeros(shape) for shape in [(), (0,), (0, 2), (1,), (1, 1)]),
        *(np.array([1], dtype=dtype) for dtype in ["i1", "i8", "f8", "?", "O", "U1", "S1", "c16"]),
        *(np.ma.array([1, 2], mask=mask) for mask in ([0, 0], [0, 1], [1, 0])),
        *(np.array([(1, 2.0)], dtype=[("a", "i4"), (name, "f4")]) for name in "bc"),
        nanos[:1],
        nanos[1:],
        np.array(["NaT"], dtype="datetime64[ns]"),
        *(pd.Timestamp(count) for count in (0, 1)),
        *(pd.Timedelta(count) for count in (-1, 1)),
        pd.NaT,
        pd.NA,
        pd.Period("2024-01"),
        *(pd.Interval(0, 1, closed) for closed in ("left", "right")),
        *(pd.Series([1], dtype=dtype) for dtype in ("int64", "Int64", "float64", "category")),
        *(pd.Series([1], name=name) for name in ("a", 0, "0")),
        *(pd.Series([1], index=[label]) for label in (1, "1", (1, 2))),
        *(pd.Series([gap], dtype=object) for gap in (None, np.nan, pd.NA, pd.NaT)),
        *(pd.Categorical(["a"], ["a", "b"], ordered) for ordered in (False, True)),
        *(pd.Series(nanos).dt.tz_localize(zone) for zone in (None, "UTC", "Europe/London")),
        pd.Index([1]),
        pd.MultiIndex.from_tuples([(1, 2)]),
        pd.DataFrame(),
        pd.DataFrame(index=range(2)),
        pd.DataFrame({"a": [1], "b": [2]}),
        pd.DataFrame({"b": [2], "a": [1]}),
        pd.DataFrame({"a": [1], "b": [2]}).set_index("a"),
        pd.DataFrame({"a": [1], "b": [2]}).set_index(["a", "b"]),
        pd.DataFrame({("a", "b"): [1]}),
        pd.DataFrame({"a/b": [1]}),
        *(pl.Series([1], dtype=dtype) for dtype in (pl.Int8, pl.Int64, pl.Float64)),
        *(pl.Series([gap], dtype=pl.Float64) for gap in (None, float("nan"))),
        *(pl.Series(["a"], dtype=dtype) for dtype in (pl.Categorical, pl.Enum(["a"]), pl.String)),
        *(pl.Series([Decimal(text)]) for text in ("1.5", "1.50")),
        *(
            shape(pl.Series("t", [count]).cast(dtype))
            for count in (1, 2)
            for dtype in (pl.Datetime("ns"), pl.Datetime("ns", "UTC"), pl.Duration("ns"), pl.Time)
            for shape in (pl.Series.to_frame, pl.Series.implode, lambda s: s.to_frame().to_struct())
        ),
    ]
    texts = list(map(encode, values))
    assert [text for text in texts if texts.count(text) > 1 or "!unsupported" in text] == []


def test_a_lazy_frame_says_to_collect_it():
    assert "collect()" in encoded(pl.LazyFrame({"a": [1]}))["!unsupported"]


def test_nanoseconds_survive_in_every_library():
    expected = {"!datetime": "1969-12-31T23:59:59.999999999"}
    times = pl.Series([-1]).cast(pl.Datetime("ns"))
    assert encoded(np.datetime64(-1, "ns")) == encoded(pd.Timestamp(-1)) == expected
    assert encoded(times)["values"] == [expected]
    assert encoded(times.implode().to_frame("at").to_struct())["values"] == [{"at": [expected]}]


def test_a_structured_array_is_stored_as_records():
    array = np.array([("tea", 2)], dtype=[("item", "U9"), ("count", "i4")])
    assert encoded(array)["values"] == [{"item": "tea", "count": 2}]
