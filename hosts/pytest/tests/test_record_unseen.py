"""Recording changes nothing that a test sees, and stores no secret."""

import json

from recorded import make, record

SHOP = """
    import functools, itertools, sys, warnings

    LOOKS = []
    SERIALS = itertools.count()

    def fee(cents: int, *, rate=5) -> int:
        "The fee."
        return cents * rate // 100

    def old():
        warnings.warn("old", DeprecationWarning, stacklevel=2)

    def fail():
        raise KeyError("a")

    def caller(a):
        return sys._getframe(1).f_code.co_name, locals(), sys.stdout

    def echo(value):
        return value

    def serial():
        return 1

    def count(log):
        for number in range(3):
            log.append(number)
            yield number

    class Touchy:
        def __init__(self):
            self.reads, self._items = 0, [1, 2]

        @property
        def counted(self):
            self.reads += 1

        @property
        def through_a_helper(self):
            return self._take()

        def _take(self):
            return self._items.pop()

        @property
        def deprecated(self):
            warnings.warn("old", DeprecationWarning)

        @property
        def numbered(self):
            return next(SERIALS)

        @functools.cached_property
        def cached(self):
            return 1

        def __repr__(self):
            LOOKS.append(1)
            return "Touchy"

    class Holder:
        def __init__(self, held):
            self._held = held

        @property
        def inner(self):
            return self._held.counted

        @property
        def everything(self):
            return list(self._held)

    class Patched:
        @property
        def number(self):
            return serial()

    class Proxy:
        def __getattribute__(self, name):
            LOOKS.append(name)
            raise AttributeError(name)
"""
TESTS = """
    import inspect, pickle, sys, traceback, types, weakref
    from unittest import mock
    import pytest
    import shop

    def test_the_function_is_itself():
        shop.fee(1)
        assert type(shop.fee) is types.FunctionType and vars(shop.fee) == {}
        assert pickle.loads(pickle.dumps(shop.fee)) is shop.fee
        assert str(inspect.signature(shop.fee)) == "(cents: int, *, rate=5) -> int"

    def test_no_frame_is_added():
        with pytest.warns(DeprecationWarning) as warned:
            shop.old()
        assert [each.filename for each in warned] == [__file__]
        with pytest.raises(KeyError) as raised:
            shop.fail()
        assert [it.name for it in traceback.extract_tb(raised.tb)][1:] == ["fail"]
        assert shop.caller(1) == ("test_no_frame_is_added", {"a": 1}, sys.stdout)
        assert "write" not in vars(sys.stdout)

    def test_nothing_is_read_early():
        log = []
        numbers = shop.count(log)
        assert (next(numbers), log) == (0, [0])
        assert list(shop.echo(iter([1, 2]))) == [1, 2]
        assert list(shop.echo(each for each in [1, 2])) == [1, 2]
        held = iter([1, 2])
        shop.Holder(held)
        assert list(held) == [1, 2]

    def test_no_code_with_an_effect_runs(recwarn):
        touchy = shop.echo(shop.Touchy())
        shop.Holder(touchy)
        shop.echo(shop.Proxy())
        assert vars(touchy) == {"reads": 0, "_items": [1, 2]}
        assert (shop.LOOKS, next(shop.SERIALS), len(recwarn)) == ([], 0, 0)

    def test_mocks_are_not_touched():
        given = mock.MagicMock()
        shop.echo(given), shop.Holder(given)
        assert given.mock_calls == []
        shop.echo(shop.Patched())
        with mock.patch("shop.serial") as serial:
            shop.echo(shop.Patched())
        serial.assert_not_called()

    def test_objects_are_let_go():
        touchy = shop.echo(shop.Touchy())
        alive = weakref.ref(touchy)
        numbers = shop.count(mock.Mock(held=touchy).held._items)
        next(numbers)
        del touchy, numbers
        import gc; gc.collect()
        assert alive() is None

    def test_another_tracer_goes_on():
        lines = []
        def tracer(frame, event, value):
            if frame.f_code.co_filename == shop.__file__:
                lines.append((frame.f_code.co_name, event))
            return tracer
        sys.settrace(tracer)
        try:
            shop.fail()
        except KeyError:
            pass
        found = sys.gettrace()
        sys.settrace(None)
        assert found is tracer
        assert lines == [("fail", it) for it in ("call", "line", "exception", "return")]

    def test_files_may_be_faked(tmp_path):
        with mock.patch("builtins.open") as opened, mock.patch("os.stat") as looked:
            shop.echo(lambda: 1), shop.echo(tmp_path / "file")
        assert opened.mock_calls == looked.mock_calls == []
"""


def test_tests_see_what_they_see_without_recording(tmp_path):
    project = make(tmp_path, {"shop.py": SHOP, "test_shop.py": TESTS})
    project.pytest()
    calls = record(project)
    assert len({each["test"] for each in calls.records}) == TESTS.count("def test_")
    assert calls.end["calls_left_out"] == 0


def test_no_secret_is_stored_or_decides_a_name(tmp_path):
    shop = """
        import os

        class Account:
            def __init__(self, user, password):
                self.user, self._word = user, password

            def __repr__(self):
                return f"{self.user}/{self._word}"

        def send(url, headers):
            return {"sent": url, "with": os.environ["SERVICE_TOKEN"], "headers": headers}

        def login(password):
            return password == "right"
    """
    tests = """
        import os
        import shop

        def test_all():
            secret = os.environ["WORD"]
            shop.Account("ann", secret)
            shop.send(f"https://ann:{secret[::-1]}@host/", [("Authorization", secret.upper())])

        def test_written_in_the_test():
            shop.login("right"), shop.login("wrong")
    """
    project = make(tmp_path, {"shop.py": shop, "test_shop.py": tests})
    one = record(project, WORD="k3j4h5g6f7", SERVICE_TOKEN="z9y8x7w6v5")
    other = record(project, WORD="q1w2e3r4t5", SERVICE_TOKEN="m1n2b3v4c5")
    assert one.records == other.records
    assert len(one.of("test_all")) == 2
    assert one.results("test_written_in_the_test") == ["True", "False"]
    assert len(one.names) == 4
    assert "right" not in json.dumps(one.records)
