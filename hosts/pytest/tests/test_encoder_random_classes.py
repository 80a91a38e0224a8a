"""Classes built at random: a change of any one piece of state changes the JSON, or is refused."""

import collections
import dataclasses
import datetime
import decimal
import fractions
import json
import pathlib
import random
import types
import uuid

from nightward._values import encode, encode_with_notes

# Each base, with the arguments of an instance whose content depends on `n`.
BASES = {
    list: lambda n: [[n]],
    tuple: lambda n: [[n]],
    dict: lambda n: [{"k": n}],
    set: lambda n: [[n]],
    frozenset: lambda n: [[n]],
    str: lambda n: [str(n)],
    bytes: lambda n: [[n]],
    bytearray: lambda n: [[n]],
    int: lambda n: [n],
    float: lambda n: [n],
    complex: lambda n: [n],
    decimal.Decimal: lambda n: [n],
    fractions.Fraction: lambda n: [n],
    collections.deque: lambda n: [[n]],
    collections.OrderedDict: lambda n: [{"k": n}],
    collections.Counter: lambda n: [{"k": n}],
    collections.defaultdict: lambda n: [int, {"k": n}],
    collections.UserDict: lambda n: [{"k": n}],
    collections.UserList: lambda n: [[n]],
    collections.namedtuple("Point", "x"): lambda n: [n],
    datetime.date: lambda n: [2024, 1, n],
    datetime.datetime: lambda n: [2024, 1, n],
    datetime.timedelta: lambda n: [n],
    pathlib.PurePosixPath: lambda n: [str(n)],
    uuid.UUID: lambda n: [f"{n:032}"],
    Exception: lambda n: [n],
    KeyError: lambda n: [n],
    OSError: lambda n: [n, "why"],
    StopIteration: lambda n: [n],
    SystemExit: lambda n: [n],
}
KINDS = ["attribute", "slot", "class attribute", "closure property", "table property"]
NAMES = ["code", "_code", "_Made__code", "value", "attributes", "message", "holds"]
STATES = [None, False, True, 0, 1, 0.0, "", "a", b"", (), (1,), decimal.Decimal(1), frozenset([1])]
TABLE = {}


def fail(*_):
    raise RuntimeError("not to be asked")


ODDITIES = {
    "__bool__": [lambda _: False, lambda _: True, fail],
    "__len__": [lambda _: 0, lambda _: 2**40, fail],
    "__eq__": [lambda *_: True, lambda *_: False, fail],
    "__repr__": [lambda _: "same"],
}


def build(base, content, layers, oddities, states):
    """An instance of a new class, which has a level of inheritance for each of `layers`."""
    cls = base
    setters = []
    for (kind, name), state in zip(layers, states, strict=True):
        body = {"__slots__": ()}
        if kind == "class attribute":
            body[name] = state
        elif kind == "closure property":
            body[name] = property(reader_of(state))
        elif kind == "table property":
            body[name] = property(lambda self, name=name: TABLE[id(self), name])
            setters.append(lambda made, n=name, s=state: TABLE.update({(id(made), n): s}))
        else:
            has_slot = kind == "slot" and not base.__itemsize__
            body = {"__slots__": (name,)} if has_slot else {}
            setters.append(lambda made, n=name, s=state: object.__setattr__(made, n, s))
        cls = types.new_class("Made", (cls,), exec_body=lambda space, b=body: space.update(b))
    made = cls(*BASES[base](content))
    for setter in setters:
        setter(made)
    for name, method in oddities.items():
        setattr(cls, name, method)
    return made


def reader_of(state):
    return lambda self: state if self is not None else None


def canonical(value):
    return json.dumps(json.loads(encode(value)), sort_keys=True)


def test_changing_one_piece_of_state_changes_the_encoding():
    rng = random.Random(16)
    for _ in range(1500):
        base = rng.choice(list(BASES))
        layers = [(rng.choice(KINDS), name) for name in rng.sample(NAMES, rng.randint(1, 3))]
        oddities = {name: rng.choice(ODDITIES[name]) for name in ODDITIES if rng.random() < 0.3}
        states = [rng.choice(STATES) for _ in layers]
        changed, content = list(states), 1
        place = rng.randrange(-1, len(layers))
        if place < 0:
            content = 2
        else:
            changed[place] = rng.choice([other for other in STATES if other is not states[place]])
        wrap = rng.choice([lambda v: v, lambda v: {"a": [v]}, lambda v: ValueError("no", v)])

        before = canonical(wrap(build(base, 1, layers, oddities, states)))
        again = canonical(wrap(build(base, 1, layers, oddities, states)))
        after = canonical(wrap(build(base, content, layers, oddities, changed)))
        case = (base, layers, oddities, states, changed)
        assert "!unsupported" not in before + after, case
        assert before == again != after, case


def test_state_that_cannot_be_stored_is_refused_in_place():
    for base in BASES:
        for kind in ("attribute", "slot"):
            text = encode(build(base, 1, [(kind, "_lock")], {}, [object()]))
            assert list(json.loads(text)["attributes"]["_lock"]) == ["!unsupported"], base


def test_a_subclass_without_state_is_stored_as_its_base_is():
    for base, arguments in BASES.items():

        class Stateless(base):
            decoder = json.JSONDecoder()

            def method(self):
                return 1

            @property
            def derived(self):
                return str(self)

        Stateless.ZERO = Stateless(*arguments(2))
        Stateless.__qualname__ = base.__qualname__
        value = Stateless(*arguments(1))
        expected = encode(base(*arguments(1)))
        if base is OSError:
            expected = expected.replace("PermissionError", "OSError")
        text, notes = encode_with_notes(value)
        assert (text, list(notes)) == (expected, []), base


def test_a_dataclass_keeps_both_its_fields_and_the_content_of_its_base():
    for base, arguments in BASES.items():
        cls = dataclasses.make_dataclass(
            "Made", ["code"], bases=(base,), namespace={"__doc__": "."}, init=False, eq=False
        )
        texts = set()
        for content, code in [(1, 1), (1, 2), (2, 1)]:
            made = cls(*arguments(content))
            object.__setattr__(made, "code", code)
            texts.add(canonical(made))
        assert len(texts) == 3, base
