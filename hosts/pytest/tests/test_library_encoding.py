import functools
import json
from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pydantic
import pytest

from nightward._values import encode


def stored(value):
    return json.loads(encode(value))


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        ([np.float64(2.5), np.float32(0.5), np.int8(3), np.bool_(True)], [2.5, 0.5, 3, True]),
        ([np.str_("a"), np.bytes_(b"a"), np.float64("nan")], ["a", b"a", float("nan")]),
        ({np.int64(2): 1}, {2: 1}),
        (np.datetime64("2024-01-02"), date(2024, 1, 2)),
        (np.datetime64("2024-01-02T03:04:05.120", "ns"), datetime(2024, 1, 2, 3, 4, 5, 120000)),
        (np.timedelta64(90, "m"), timedelta(minutes=90)),
        (pd.Timedelta("-1.5s"), timedelta(seconds=-1.5)),
        (
            pd.Timestamp("2024-01-02", tz="Asia/Seoul"),
            datetime(2024, 1, 2, tzinfo=ZoneInfo("Asia/Seoul")),
        ),
    ],
)
def test_a_library_scalar_is_stored_like_the_python_one(value, plain):
    assert encode(value) == encode(plain)


def test_an_array_has_its_type_and_shape():
    assert stored(np.array([[1, np.nan]], dtype=">f4")) == {
        "!type": "ndarray",
        "dtype": "float32",
        "shape": [1, 2],
        "values": [[1.0, {"!float": "nan"}]],
    }


def test_a_masked_cell_hides_its_data():
    assert stored(np.ma.array([1, 2], mask=[False, True]))["values"] == [1, {"!type": "masked"}]


def test_a_structured_array_is_stored_as_records():
    array = np.array([("tea", 2)], dtype=[("item", "U9"), ("count", "i4")])
    assert stored(array)["values"] == [{"item": "tea", "count": 2}]


def test_a_pandas_frame_is_stored_as_rows():
    assert stored(pd.DataFrame({"item": ["tea", None], "price": [2.5, 3.0]})) == {
        "!type": "DataFrame",
        "columns": [{"name": "item", "type": "str"}, {"name": "price", "type": "float64"}],
        "rows": [{"item": "tea", "price": 2.5}, {"item": None, "price": 3.0}],
    }


def test_a_polars_frame_is_stored_as_rows():
    assert stored(pl.DataFrame({"item": ["tea"], "sizes": [[1, 2]]})) == {
        "!type": "DataFrame",
        "columns": [
            {"name": "item", "type": "String"},
            {"name": "sizes", "type": {"list": "Int64"}},
        ],
        "rows": [{"item": "tea", "sizes": [1, 2]}],
    }


def test_an_index_is_stored_unless_it_only_counts_the_rows():
    frame = pd.DataFrame({"item": ["tea", "jam"], "count": [1, 2]})
    assert "index" not in stored(frame.set_axis([0, 1]))
    assert stored(frame.set_index("item"))["index"] == {
        "!type": "Index",
        "levels": [{"name": "item", "type": "str"}],
        "values": ["tea", "jam"],
    }


def test_repeated_and_non_text_columns_each_get_a_key():
    names = pd.Index(["a", "a", "a#2", 7, "7", ("x", 1), "!type"], tupleize_cols=False)
    result = stored(pd.DataFrame([range(7)], columns=names))
    assert result["rows"] == [{"a": 0, "a#3": 1, "a#2": 2, "7#2": 3, "7": 4, "x/1": 5, "!!type": 6}]
    assert result["columns"][3] == {"name": 7, "type": "int64", "key": "7#2"}


def test_what_pandas_versions_infer_differently_is_stored_alike():
    assert encode(pd.Series(["a", None], dtype=object)) == encode(pd.Series(["a", None]))
    times = pd.Series([datetime(2024, 1, 2), None])
    assert encode(times.dt.as_unit("ns")) == encode(times.dt.as_unit("us"))


def test_nanoseconds_survive_in_every_library():
    expected = {"!datetime": "1969-12-31T23:59:59.999999999"}
    times = pl.Series([-1]).cast(pl.Datetime("ns"))
    assert stored(np.datetime64(-1, "ns")) == stored(pd.Timestamp(-1)) == expected
    assert stored(times)["values"] == [expected]
    assert stored(times.implode().to_frame("at").to_struct())["values"] == [{"at": [expected]}]


def test_values_that_a_user_would_call_different_are_stored_differently():
    values = [
        *[None, np.nan, pd.NA, pd.NaT, np.datetime64("NaT", "s"), np.timedelta64("NaT", "s")],
        *[np.ma.masked, [1, 2], np.array([1, 2]), np.array([1, 2], dtype="int32")],
        *[np.array([[1, 2]]), np.array(1), np.zeros((0, 2)), np.zeros((0, 3))],
        *[np.ma.array([1, 2]), np.ma.array([1, 2], mask=[0, 1]), np.array([1, None])],
        *[np.array([1], dtype="datetime64[ns]"), np.array([1], dtype="timedelta64[ns]")],
        *[np.timedelta64(1, "M"), np.timedelta64(1, "m"), pd.Timedelta(1), pd.Timedelta(2)],
        *[pd.Series([1, 2]), pd.Series([1, 2], name="a"), pd.Series([1, 2], index=[1, 0])],
        *[pd.Series([1, 2], dtype=dtype) for dtype in ("Int64", "category", object)],
        *[pd.Series(["a", gap], dtype=object) for gap in (None, np.nan, pd.NA, pd.NaT)],
        *[pd.Index([1, 2]), pd.array([1, 2]), pd.MultiIndex.from_arrays([[1, 2]])],
        *[pd.Categorical([1], categories=[1, 2], ordered=ordered) for ordered in (True, False)],
        *[pd.Interval(0, 1, closed) for closed in ("left", "right")],
        *[pd.Period("2024-01", "M"), pd.Period("2024-01", "D")],
        *[pd.Series([], dtype=f"datetime64[ns, {zone}]") for zone in ("UTC", "Asia/Seoul")],
        *[pd.DataFrame([[1, 1]], columns=names) for names in (["a", "b"], ["b", "a"], [0, 1])],
        pd.DataFrame([[1, 1]], columns=["0", "1"]),
        pd.DataFrame([[1, 1]]).rename_axis(columns="year"),
        pd.DataFrame([[1, 1]]).rename_axis(index="year"),
        *[pd.DataFrame(), pd.DataFrame(index=range(2))],
        *[pl.Series([1]).cast(dtype) for dtype in (pl.Int8, pl.Decimal(5, 1), pl.Decimal(6, 1))],
        *[pl.Series([n]).cast(dtype) for n in (1, 2) for dtype in (pl.Time, pl.Duration("ns"))],
    ]
    texts = [encode(value) for value in values]
    assert [text for text in texts if "!unsupported" in text or texts.count(text) > 1] == []


class Order(pydantic.BaseModel, extra="allow"):
    price: Decimal
    link: pydantic.HttpUrl | None = None

    @pydantic.computed_field
    @property
    def double(self) -> Decimal:
        return self.price * 2

    @functools.cached_property
    def label(self):
        return "order"


def test_a_model_keeps_its_types_extras_and_computed_fields_but_no_caches():
    order = Order(price="1.50", link="https://example.com/a", note="gift")
    assert order.label == "order"
    assert stored(order) == {
        "!type": "Order",
        "price": {"!decimal": "1.50"},
        "link": {"!type": "Url", "value": "https://example.com/a"},
        "note": "gift",
        "double": {"!decimal": "3.00"},
    }


def test_a_validation_error_holds_no_version():
    with pytest.raises(pydantic.ValidationError) as raised:
        Order()
    assert stored(raised.value)["errors"] == [
        {"type": "missing", "loc": ["price"], "msg": "Field required", "input": {}}
    ]


def test_a_secret_is_refused_and_not_shown():
    text = encode(pydantic.SecretStr("hunter2"))
    assert "!unsupported" in text
    assert "hunter2" not in text
