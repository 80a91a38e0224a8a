"""For the types that 0.4.0 refused: different values differ, and one value has one text."""

import itertools
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from everyday import MAKERS, Point, Thing, settled

WRAPPERS = [
    lambda part: [part],
    lambda part: {"a": part},
    lambda part: {(1,): part},
    lambda part: Thing(a=part),
    lambda part: Thing(_a=part),
    lambda part: Point(part),
    lambda part: ValueError(part),
]


@pytest.mark.parametrize("kind", MAKERS)
def test_a_change_shows_and_nothing_else_does(kind):
    value = MAKERS[kind](1)
    first = settled(value)
    assert "!unsupported" not in first
    assert first == settled(value) == settled(MAKERS[kind](1)) != settled(MAKERS[kind](2))


def test_no_two_values_share_a_text_however_they_are_nested():
    rng = random.Random(19)
    leaves = {(kind, n): make(n) for kind, make in MAKERS.items() for n in (1, 2)}
    meanings = {}
    for leaf in [*leaves] * 5:
        value, path = leaves[leaf], rng.choices(WRAPPERS, k=rng.randrange(3))
        for wrap in path:
            value = wrap(value)
        text = settled(value)
        assert meanings.setdefault(text, (leaf, path)) == (leaf, path)
        assert settled(Thing(a=json.loads(text))) != settled(Thing(a=value))


def random_graph(rng, size):
    """For each object: its label, the object that it points to, and those in its set."""
    return [
        (rng.choice([0, 0, 0, 1]), rng.choice([None, *range(size)]), random_set(rng, size))
        for _ in range(size)
    ]


def random_set(rng, size):
    return frozenset(rng.sample(range(size), rng.choice([0, 0, 1, 2])))


def build(graph, rng):
    """A set of all the objects, which get other addresses and another order of attributes."""
    things = [Thing() for _ in graph]
    rng.shuffle(things)
    for thing, (label, to, members) in zip(things, graph, strict=True):
        attributes = [
            ("label", label),
            ("to", None if to is None else things[to]),
            ("members", {things[member] for member in members}),
        ]
        vars(thing).update(rng.sample(attributes, 3))
    return set(things)


def shape(graph):
    """The same for two graphs just if renumbering one gives the other."""
    return min(
        sorted(
            (new[old], label, -1 if to is None else new[to], sorted(new[m] for m in members))
            for old, (label, to, members) in enumerate(graph)
        )
        for new in itertools.permutations(range(len(graph)))
    )


def test_graphs_have_one_text_just_if_they_have_one_shape():
    rng = random.Random(20)
    shapes, texts = {}, {}
    for _ in range(700):
        graph = random_graph(rng, rng.randint(2, 5))
        text, own = settled(build(graph, rng)), str(shape(graph))
        assert settled(build(graph, rng)) == texts.setdefault(own, text) == text, graph
        assert shapes.setdefault(text, own) == own, graph
    assert 400 < len(shapes) < 700


def every_text():
    rng = random.Random(21)
    graphs = [build(random_graph(rng, 8), random.Random()) for _ in range(50)]
    shared = {name: Thing() for name in set("abcdef")}
    by_hash = Thing(first=shared, second=set(shared.values()), names={"cookie", "milk"})
    return [settled(value) for value in [*(make(1) for make in MAKERS.values()), *graphs, by_hash]]


def test_another_process_with_another_hash_seed_gives_the_same_texts():
    program = f"import json, {Path(__file__).stem} as own; print(json.dumps(own.every_text()))"
    output = subprocess.check_output(
        [sys.executable, "-c", program],
        cwd=Path(__file__).parent,
        env=os.environ | {"PYTHONHASHSEED": "19"},
    )
    assert json.loads(output) == every_text()
