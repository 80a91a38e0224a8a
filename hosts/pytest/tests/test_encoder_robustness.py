"""Encoding works whatever a test has faked, and ends soon whatever the value's shape."""

import builtins
import datetime
import json
import subprocess
import sys
import uuid
from decimal import Decimal
from unittest import mock

import freezegun
import numpy as np
import pandas as pd
import polars as pl
import pytest

from nightward._values import encode
from nightward.errors import NightwardError


def test_nested_sets_take_linear_time():
    value = 0
    for _ in range(200):
        value = frozenset([value])
    assert encode(value) == '{"!set":[' * 200 + "0" + "]}" * 200


@pytest.mark.parametrize("pair", [list, tuple, lambda parts: dict(zip("ab", parts, strict=True))])
def test_parts_shared_at_every_level_are_refused(pair):
    value = 0
    for _ in range(60):
        value = pair([value, value])
    with pytest.raises(NightwardError, match="more than 128 MiB"):
        encode(value)


def test_a_large_value_with_shared_parts_is_written_in_full():
    row = [Decimal(1), *range(200)]
    assert json.loads(encode([row] * 2000)) == [[{"!decimal": "1"}, *range(200)]] * 2000


def test_objects_that_all_refer_to_each_other_are_refused():
    nodes = [[] for _ in range(30)]
    for node in nodes:
        node += nodes
    with pytest.raises(NightwardError, match="more than 128 MiB"):
        encode(nodes)


def test_nothing_is_imported_or_opened_while_encoding():
    values = [
        datetime.date(2024, 1, 2),
        datetime.timedelta(1),
        uuid.UUID(int=1),
        b"\0",
        OSError(2, "gone", "a"),
        np.arange(2),
        np.datetime64(0, "s"),
        pd.Timestamp(0),
        pd.Series(["a"], dtype=object),
        pl.Series([1]),
        subprocess.CompletedProcess(["tool", "--password=a"], 0, b"out", lambda: 1),
    ]
    expected = encode(values)
    with (
        mock.patch.dict(sys.modules, numpy=mock.Mock(), pandas=mock.Mock(), polars=None),
        mock.patch.multiple(datetime, date=mock.Mock(), timedelta=mock.Mock()),
        mock.patch.object(uuid, "UUID"),
        mock.patch.multiple(json, dumps=mock.Mock(), JSONEncoder=mock.Mock()),
        mock.patch.object(builtins, "open", side_effect=AssertionError),
    ):
        found = encode(values)
    assert found == expected


def test_frozen_times_are_stored_as_real_ones():
    expected = encode([datetime.datetime(2024, 1, 2), datetime.date(2024, 1, 2)])
    with freezegun.freeze_time("2024-01-02"):
        assert encode([datetime.datetime.now(), datetime.date.today()]) == expected


FIRST_USE = """
import datetime, pathlib, sys, fractions, nightward
from unittest import mock
import freezegun
from pyfakefs.fake_filesystem_unittest import Patcher

root = pathlib.Path.cwd()
class Money: pass

def values():
    here = pathlib.Path(str(root), "a")
    gone = OSError(2, "", str(here))
    return [datetime.date(2024, 1, 2), here, gone, fractions.Fraction(1, 2), Money()]

for fake in (lambda: mock.patch.dict(sys.modules), Patcher, lambda: freezegun.freeze_time("2020")):
    for name in [name for name in sys.modules if name.startswith("nightward.")]:
        del sys.modules[name]
    with fake():
        from nightward._values import encode
        nightward.encoder(Money)(lambda _: 1)
        print(encode(values(), root))
    print(encode(values(), root))
"""


def test_the_first_use_may_be_under_a_fake():
    lines = subprocess.check_output([sys.executable, "-c", FIRST_USE], text=True).splitlines()
    path = {"!path": "./a"}
    expected = [
        {"!date": "2024-01-02"},
        path,
        {"!type": "FileNotFoundError", "args": [2, ""], "attributes": {"filename": path}},
        {"!fraction": "1/2"},
        {"!type": "Money", "value": 1},
    ]
    assert list(map(json.loads, lines)) == [expected] * 6
