"""Seeded cases in the form of the corpus. Each lists its `traits`, so variety can be required.

A case starts as a project in which nothing moved, under some rules that have noise to forgive.
Then mishaps befall it. One with none must be intact.
"""

import json
import random
import uuid
from dataclasses import dataclass, field

import odd_values

_ABSENT = object()


@dataclass
class Behavior:
    name: str
    group: str | None
    approved: object
    captured: object
    semantic: bool = False
    outcome: str = "passed"
    rejected: object = _ABSENT

    @property
    def test(self):
        return f"test_app.py::test[{self.name}]"


@dataclass
class Draft:
    rng: random.Random
    behaviors: list = field(default_factory=list)
    rules: list = field(default_factory=list)
    unpinned_rules: list = field(default_factory=list)
    judge: str | None = None
    fate: str = "finished"
    torn: bool = False
    then: dict = field(default_factory=dict)

    def add(self, approved, captured, **more):
        name = odd_values.name(self.rng, len(self.behaviors))
        group = self.rng.choice([None, "billing", "검색"])
        self.behaviors.append(Behavior(name, group, approved, captured, **more))

    def add_steady(self, **more):
        value = odd_values.value(self.rng)
        self.add(value, value, **more)


def tolerance(draft, drift=0.9):
    price = draft.rng.uniform(1, 1e6)
    kind, bound = draft.rng.choice([("abs", 0.5), ("abs", 1e-06), ("rel", 1e-09)])
    key = f"price{len(draft.rules)}"
    draft.rules.append({"path": f"$.{key}", "tolerance": {kind: bound}})
    draft.add({key: price}, {key: price + drift * bound * (price if kind == "rel" else 1)})


def mask(draft):
    draft.rules.append({"path": "$..token", "mask": True})
    draft.add({"user": {"token": "<MASKED>"}}, {"user": {"token": draft.rng.getrandbits(80)}})


def pattern(draft):
    draft.rules.append({"path": "$.log", "mask": "<N>", "pattern": r"(?<=job-)\d+"})
    digits = "".join(draft.rng.choices("0123456789٣", k=4))
    draft.add({"log": "job-<N> of 5"}, {"log": f"job-{digits} of 5"})


def numbered_ids(draft):
    draft.rules.append({"path": "$.ids", "number": True})
    first, second = draft.rng.sample(range(10**9), 2)
    draft.add({"ids": ["<ID 1>", "<ID 2>", "<ID 1>"]}, {"ids": [first, second, first]})


def unordered(draft):
    draft.rules.append({"path": "$.tags", "unordered": True})
    tags = ["a", "z", "é", "\uff5e", "\U00010000"]
    draft.add({"tags": tags}, {"tags": draft.rng.sample(tags, len(tags))})


def default_masks(draft):
    noise = f"{uuid.UUID(int=draft.rng.getrandbits(128))} at 2024-01-02T03:04:05Z"
    draft.add("<UUID> at <TIMESTAMP>", noise)


def persona(draft):
    draft.judge = draft.rng.choice(["persona:editor", "persona:lenient"])
    approved, captured = "Your Éclair ships in 2 days.", "your  éclair ships in 2 days!"
    draft.add(approved, captured, semantic=True)


def changed(draft):
    before = odd_values.value(draft.rng)
    draft.add({"v": before}, {"v": odd_values.value(draft.rng), "was": before})


def look_alike(draft):
    draft.add(*odd_values.look_alikes(draft.rng))


def past_tolerance(draft):
    tolerance(draft, drift=1.1)


def reworded_wrongly(draft):
    draft.judge = draft.judge or draft.rng.choice(["persona:strict", "persona:editor"])
    captured = draft.rng.choice(["It ships in 3 days.", "It never ships in 2 days."])
    draft.add("It ships in 2 days.", captured, semantic=True)


def new(draft):
    draft.add(_ABSENT, odd_values.value(draft.rng))


def removed(draft):
    draft.add(odd_values.value(draft.rng), _ABSENT)


def rejected(draft):
    value = odd_values.value(draft.rng)
    draft.add(draft.rng.choice([value, [value]]), value, rejected=value)


def unpinned_rule(draft):
    draft.unpinned_rules.append({"tolerance": {"abs": draft.rng.randrange(1, 10**6)}})


def failed(draft):
    draft.add_steady(outcome=draft.rng.choice(["failed", "error"]))


def torn_shard(draft):
    draft.torn = True


def skipped(draft):
    draft.add(1, _ABSENT, outcome=draft.rng.choice(["skipped", "xfailed"]))


def deselected(draft):
    draft.add(1, _ABSENT, outcome="deselected")


def source_edited(draft):
    edits = [("app.py", "RATE = 2\n"), ("app.py", None), ("pkg/模块.py", "x = 1\n")]
    draft.then.update([draft.rng.choice(edits)])


def baseline_edited(draft):
    edit = json.dumps({"name": draft.behaviors[0].name, "payload": "edited"})
    draft.then[".nightward/baseline/0.approved.json"] = draft.rng.choice([edit, None])


def killed(draft):
    draft.fate = "killed"


def no_run(draft):
    draft.fate = draft.rng.choice(["never begun", "abandoned"])


NOISES = [tolerance, mask, pattern, numbered_ids, unordered, default_masks, persona]
# By the boundary that each leads to. Where there are several, the first here wins.
MISHAPS = {
    "unknown": [no_run],
    "stale": [source_edited, baseline_edited, killed],
    "breached": [
        *(changed, look_alike, past_tolerance, reworded_wrongly),
        *(new, removed, rejected, unpinned_rule),
    ],
    "incomplete": [failed, torn_shard],
    "partial": [skipped, deselected],
    "intact": [],
}
_SHARES = {"unknown": 1, "stale": 3, "breached": 9, "incomplete": 2, "partial": 2, "intact": 3}


def generate(seed, index):
    """The case depends on nothing else, so one that fails can be made again by itself."""
    rng = random.Random(f"{seed}/{index}")
    (boundary,) = rng.choices(list(_SHARES), list(_SHARES.values()))
    traits = rng.sample(NOISES, rng.randrange(4))
    if boundary != "intact":
        weaker = list(MISHAPS.values())[list(MISHAPS).index(boundary) :]
        others = [mishap for mishaps in weaker for mishap in mishaps]
        chosen = [rng.choice(MISHAPS[boundary]), *rng.sample(others, rng.randrange(3))]
        # The fate of the run is the last word, and no mishap happens twice.
        traits += reversed(dict.fromkeys(chosen))
    draft = Draft(rng)
    for _ in range(rng.randint(1, 3)):
        draft.add_steady()
    for trait in traits:
        trait(draft)
    return {
        "files": _sources(draft) | _store(draft),
        "shards": _shards(draft),
        "exit_code": int(failed in traits),
        "fate": draft.fate,
        "then": draft.then,
        "traits": [trait.__name__ for trait in traits],
        "expect": {"boundary": boundary},
    }


def _sources(draft):
    settings = {"judge": draft.judge, "rule": draft.rules + draft.unpinned_rules}
    lines = "".join(f"{key} = {_toml(value)}\n" for key, value in settings.items() if value)
    config = [("nightward.toml", lines), ("pyproject.toml", f"[tool.nightward]\n{lines}")]
    return dict([("app.py", "RATE = 1\n"), draft.rng.choice(config)])


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value)


def _store(draft):
    rules = sorted(draft.rules, key=lambda rule: rule["path"])
    files = {"policy.json": {"format": 1, "judge": draft.judge, "rules": rules}}
    for index, behavior in enumerate(draft.behaviors):
        record = _identity(behavior) | {"source": behavior.test}
        if behavior.approved is not _ABSENT:
            files[f"baseline/{index}.approved.json"] = record | {"payload": behavior.approved}
        if behavior.rejected is not _ABSENT:
            rejection = {"payload": behavior.rejected, "rejected_by": "reviewer"}
            files[f"rejected/{index}.rejected.json"] = record | rejection
    return {
        f".nightward/{path}": odd_values.dumps_stored(draft.rng, it) for path, it in files.items()
    }


def _shards(draft):
    shards = [[{"type": "header", "format": 1}] for _ in range(draft.rng.randint(1, 3))]
    for behavior in draft.rng.sample(draft.behaviors, len(draft.behaviors)):
        shard = draft.rng.choice(shards)
        if behavior.captured is not _ABSENT:
            capture = {"type": "capture", "test": behavior.test, "value": behavior.captured}
            shard.append(odd_values.dumps(draft.rng, capture | _identity(behavior)))
        shard.append({"type": "test", "id": behavior.test, "outcome": behavior.outcome})
    for shard in shards[draft.torn :]:
        shard.append({"type": "end", "whole": [""]})
    return shards


def _identity(behavior):
    return {"name": behavior.name, "group": behavior.group, "semantic": behavior.semantic}
