"""Random sessions of work, checked at every step against a model that never reads the verdict."""

import json
import random
import sys
from collections import Counter
from dataclasses import dataclass, field, replace

import pytest
from processes import folder_in_memory, stepped

from harness import changes

STEPS = 130
POLICY = ":policy"
TESTS = """
    import os
    import signal
    import app

    def test_values(behavior):
        for name, value in app.VALUES.items():
            behavior(name, value)

    def test_health():
        if "CRASH" in os.environ:
            os.kill(os.getppid(), signal.SIGKILL)
        assert not app.BROKEN
"""
RULE = 'from nightward import scrub\nscrub.register("9", "1")\n'


@dataclass(frozen=True)
class Code:
    values: dict = field(default_factory=lambda: {"a": 1, "b": 2})
    hides_nines: bool = False
    is_broken: bool = False

    def captures(self):
        """With the policy as one more entry, since it must be approved like the others."""
        hidden = {name: 1 for name, value in self.values.items() if value == 9 and self.hides_nines}
        return self.values | hidden | {POLICY: self.hides_nines}


class Session:
    def __init__(self, project, chance):
        self.project, self.chance = project, chance
        self.reached = Counter()
        project.write("test_app.py", TESTS)
        self.write(Code())
        project.approve_all()
        project.commit()
        project.git("branch", "other")
        self.approved, self.rejected = self.code.captures(), frozenset()
        self.other_branch = (self.code, self.approved, self.rejected)
        # The code of the last run that finished, and whether the store is still that run's.
        self.ran, self.is_bound = self.code, True
        self.shown = set()

    def write(self, code):
        self.code = code
        values = dict(sorted(code.values.items()))
        self.project.write("app.py", f"VALUES = {values}\nBROKEN = {code.is_broken}\n")
        self.project.write("conftest.py", RULE if code.hides_nines else "")

    def pending(self):
        """The old and new side of each change in the last run."""
        captures = self.ran.captures() if self.ran else self.approved
        sides = {name: (self.approved.get(name), captures.get(name)) for name in [*"abc", POLICY]}
        return {name: (old, new) for name, (old, new) in sides.items() if old != new}

    def edit(self):
        code, name = self.code, self.chance.choice("abc")
        kept = {other: value for other, value in code.values.items() if other != name}
        edits = [replace(code, values=kept | {name: value}) for value in [1, 2, 3, 9, 9]]
        edits += [replace(code, values=kept or {"a": 1})] * 2
        edits += [replace(code, hides_nines=not code.hides_nines), self.ran or code]
        edit = self.chance.choice(edits)
        self.write(replace(edit, is_broken=self.chance.random() < 0.1))

    def run(self):
        self.project.nightward("run", expect=int(self.code.is_broken))
        self.ran, self.is_bound = self.code, True

    def crash(self):
        self.project.nightward("run", env={"CRASH": "1"}, expect=-9)
        self.ran = None

    def checkout(self):
        self.project.commit()
        is_on_main = self.project.git("branch", "--show-current") == "main"
        self.project.git("checkout", "other" if is_on_main else "main")
        here = (self.code, self.approved, self.rejected)
        (self.code, self.approved, self.rejected), self.other_branch = self.other_branch, here
        self.is_bound = False

    def review(self):
        if self.project.nightward("review", expect=None).returncode == 0:
            self.shown |= self.pending().items()

    def decide(self, names, *command):
        """Mostly after a review, which must be enough. With none, it may only be refused."""
        is_reviewed = self.chance.random() < 0.75
        if is_reviewed:
            self.review()
        must_work = is_reviewed and self.ran and self.is_bound
        result = self.project.nightward(*command, expect=0 if must_work else None)
        if result.returncode != 0:
            self.reached["refused"] += 1
            return {}
        decided = {name: self.pending()[name] for name in names}
        assert decided.items() <= self.shown, "decided on something that was never shown"
        self.reached["decided"] += bool(decided)
        return decided

    def accept(self, decided):
        merged = self.approved | {name: new for name, (_, new) in decided.items()}
        self.approved = {name: value for name, value in merged.items() if value is not None}
        self.rejected -= {(name, new) for name, (_, new) in decided.items()}

    def in_bulk(self):
        return {
            name: (old, new)
            for name, (old, new) in self.pending().items()
            if new is not None and (name, new) not in self.rejected
        }

    def approve_all(self):
        self.accept(self.decide(self.in_bulk(), "approve", "--all"))

    def approve(self):
        for name in self.one_of(removed=False):
            self.accept(self.decide([name], "approve", name))

    def remove(self):
        for name in self.one_of(removed=True):
            self.accept(self.decide([name], "approve", "--remove", name))

    def reject(self):
        for name in self.one_of(removed=False):
            self.rejected |= {
                (name, new) for _, new in self.decide([name], "reject", name).values()
            }

    def crash_approving(self):
        self.review()
        with stepped(self.project, "approve", "--all") as approve:
            approve.past(self.project.store / "run", self.chance.randint(1, 4))
        self.project.status()
        if self.stored() != self.approved:
            assert self.in_bulk().items() <= self.shown
            self.accept(self.in_bulk())

    def one_of(self, removed):
        names = [name for name, (_, new) in self.pending().items() if (new is None) == removed]
        return self.chance.sample(names, min(1, len(names)))

    def stored(self):
        files = (self.project.store / "baseline").glob("*.json")
        records = [json.loads(file.read_text()) for file in files]
        policy = json.loads((self.project.store / "policy.json").read_text())
        values = {record["name"]: record["payload"] for record in records}
        return values | {POLICY: bool(policy["code_rules"])}

    def check(self):
        status = self.project.status()
        boundary = status["boundary"]
        self.reached[boundary] += 1
        assert self.stored() == self.approved
        if boundary == "intact":
            assert (self.code.captures(), self.code.is_broken) == (self.approved, False)
        if self.ran != self.code:
            assert boundary == "stale"
        elif self.is_bound:
            otherwise = "incomplete" if self.code.is_broken else "intact"
            assert boundary == ("breached" if self.pending() else otherwise)
            assert changes(status).keys() == self.pending().keys()

    def next_step(self):
        """Any step can come next, but those that lead back to intact are likelier."""
        weights = {"edit": 3, "run": 1, "review": 1, "approve_all": 1, "crash": 0.5, "checkout": 1}
        if self.ran != self.code or not self.is_bound:
            weights["run"] = 12
        if self.pending():
            weights |= {"approve_all": 4, "approve": 4, "remove": 4, "reject": 2}
            weights["crash_approving"] = 1.5 * (sys.platform == "linux")
        return self.chance.choices(list(weights), list(weights.values()))[0]


@pytest.fixture
def tmp_path():
    with folder_in_memory() as folder:
        yield folder


@pytest.mark.parametrize("seed", range(2))
def test_intact_means_that_the_code_gives_the_approved_values_under_the_pinned_policy(
    project, seed
):
    session = Session(project, random.Random(seed))
    for _ in range(STEPS):
        step = session.next_step()
        print(step, session.code, session.approved)
        getattr(session, step)()
        session.check()

    reached = session.reached
    print(reached)
    assert reached["intact"] >= STEPS // 6, reached
    assert min(reached["breached"], reached["stale"]) >= STEPS // 10, reached
    assert reached["decided"] >= 8 and reached["refused"] >= 1, reached
