"""`review -i`, through a pseudo-terminal."""

import shutil
import signal

import pexpect
import pytest
from reviewing import capture, move, review, run, text

from harness import NIGHTWARD, Project, changes

CARD = "[a]pprove  [r]eject  [s]kip  [e]xpand  [u]ndo  [q]uit"
CONFIRM = "Write these decisions? [y]es  [n]o  [u]ndo"
REASON = "Reason (Enter for none):"
BEFORE = {f"shop/o{i}": {"total": 100 + i} for i in range(8)} | {"web/banner": "Hello"}
AFTER = {f"shop/o{i}": {"total": 105 + i} for i in range(8)} | {
    "shop/o3": {"total": -1},
    "web/banner": "Bye",
}
REGULAR = ["o0", "o1", "o2", "o4", "o5", "o6", "o7"]


class Terminal:
    """A review under way. `screen` is what was printed since the last key."""

    def __init__(self, project, *arguments):
        self.child = pexpect.spawn(
            NIGHTWARD,
            ["review", "-i", *arguments],
            cwd=project.root,
            env=project.env | {"NO_COLOR": "1"},
            encoding="utf-8",
            timeout=120,
            # A shell's background job ignores Ctrl-C, and would hand that on.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.child.delaybeforesend = None
        self.wait()

    def wait(self):
        prompts = [CARD, CONFIRM, REASON, pexpect.EOF]
        self.prompt = prompts[self.child.expect_exact(prompts)]
        self.screen = self.child.before.replace("\r\n", "\n").strip()
        if self.prompt is pexpect.EOF:
            self.child.close()

    def press(self, *keys):
        for key in keys:
            if self.prompt != REASON:
                # A key that arrives before the terminal is raw would be echoed.
                self.child.waitnoecho()
            self.child.send(key)
            self.wait()
        return self.screen

    @property
    def title(self):
        return next(line for line in self.screen.splitlines() if line.startswith("──"))


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("interactive"))
    move(project, BEFORE, AFTER)
    return project


@pytest.fixture
def shop(prepared, project):
    """Three cards: the outlier `o3`, `banner`, and a cause of seven behaviors."""
    shutil.copytree(prepared.root, project.root, dirs_exist_ok=True)
    return project


def test_outliers_come_first_then_causes_and_all_is_written_at_the_end(shop):
    approved = shop.committed_files()
    terminal = Terminal(shop)
    assert terminal.screen == text(f"""
        Store: {shop.store}

        ── 1 of 3 ── o3

        CHANGED  o3  shop
          ~ $.total  103 → -1  (-104)
    """)
    terminal.press("r", "Totals are never negative\n")
    assert terminal.title == "── 2 of 3 ── banner"
    terminal.press("s")
    assert terminal.title.endswith("$.total changed by +5")
    assert terminal.press("a") == "Behaviors: 7 to approve, 1 to reject, 1 left as they are"
    assert shop.committed_files() == approved

    terminal.press("y")
    assert terminal.child.exitstatus == 0
    left = {c["name"]: c.get("rejected_reason") for c in shop.status()["changes"]}
    assert left == {"o3": "Totals are never negative", "banner": None}


def test_approving_every_card_opens_the_gate(shop):
    assert "Boundary: intact" in Terminal(shop).press(*"aaay")
    assert capture(shop, AFTER)["boundary"] == "intact"


def test_rejecting_a_cause_rejects_each_of_its_behaviors(shop):
    Terminal(shop).press(*"ssr", "\n", "y")
    assert [c["name"] for c in shop.status()["changes"] if c.get("rejected")] == REGULAR


def test_by_behavior_there_is_a_card_for_each_and_quitting_keeps_what_was_decided(shop):
    terminal = Terminal(shop, "--by", "behavior")
    assert terminal.title == "── 1 of 9 ── o0"
    terminal.press(*"asaq")
    assert terminal.prompt == CONFIRM
    terminal.press("y")
    assert list(changes(shop.status())) == ["o1", "o3", "o4", "o5", "o6", "o7", "banner"]
    shop.nightward("approve", "o7", expect=2)


def test_a_selection_limits_what_is_decided(shop):
    terminal = Terminal(shop, "o0", "o1")
    assert terminal.title == "── 1 of 2 ── o0"
    terminal.press(*"aay")
    assert list(changes(shop.status())) == ["o2", "o3", "o4", "o5", "o6", "o7", "banner"]


def test_expanding_a_cause_shows_each_behavior_and_decides_nothing(shop):
    terminal = Terminal(shop)
    assert "107 → 112" not in terminal.press(*"ss")
    expanded = terminal.press("e")
    assert all(f"{100 + int(name[1])} → {105 + int(name[1])}" in expanded for name in REGULAR)
    assert terminal.title.startswith("── 3 of 3 ──")
    assert terminal.press(*"qy").endswith("nothing was changed")


def test_undo_goes_back_a_card_also_from_the_last_question(shop):
    terminal = Terminal(shop)
    terminal.press(*"uau")
    assert terminal.title == "── 1 of 3 ── o3"
    terminal.press(*"saau")
    assert terminal.title.startswith("── 3 of 3 ──")
    terminal.press(*"sy")
    assert list(changes(shop.status())) == sorted([*REGULAR, "o3"])


def test_other_keys_decide_nothing(shop):
    terminal = Terminal(shop)
    for key in ("y", "x", "\r", "\x1b[A"):
        assert (terminal.press(key), terminal.prompt) == ("", CARD)
    assert terminal.press(*"qy").endswith("nothing was changed")


@pytest.mark.parametrize(
    "keys",
    ["aaan", "aqn", "a\x03", "aaa\x03", "ar\x03"],
    ids=["no", "quit", "ctrl-c", "ctrl-c at the end", "ctrl-c in a reason"],
)
def test_leaving_without_a_yes_writes_nothing(shop, keys):
    approved = shop.committed_files()
    terminal = Terminal(shop)
    terminal.press(*keys)
    assert terminal.prompt is pexpect.EOF
    assert (terminal.child.exitstatus == 0) == keys.endswith("n")
    assert shop.committed_files() == approved


def test_a_value_that_moved_meanwhile_stops_every_decision(shop):
    approved = shop.committed_files()
    terminal = Terminal(shop)
    terminal.press(*"aaa")
    run(shop, AFTER | {"web/banner": "Pay here"})
    # Someone else's review of the new value is not this person's.
    shop.nightward("review")
    assert "`banner`" in terminal.press("y")
    assert terminal.child.exitstatus == 2
    assert shop.committed_files() == approved


def test_a_behavior_that_joined_a_cause_meanwhile_is_not_approved_with_it(shop):
    terminal = Terminal(shop)
    terminal.press(*"ssa")
    run(shop, AFTER | {"shop/o3": {"total": 108}})
    terminal.press("y")
    assert "o3" in changes(shop.status())


def test_a_behavior_with_two_causes_is_approved_only_with_both(project):
    before = {f"o{i}": {"total": i, "unit": "pc"} for i in range(6)}
    after = {f"o{i}": {"total": i + 5, "unit": "kg" if i < 3 else "pc"} for i in range(6)}
    move(project, before, after)
    Terminal(project).press(*"asy")
    assert list(changes(project.status())) == ["o0", "o1", "o2"]


def test_a_rename_is_one_card_that_takes_both_halves(project):
    move(project, {"old": {"a": 1, "b": 2}}, {"new": {"a": 1, "b": 3}})
    terminal = Terminal(project)
    assert terminal.title == "── 1 of 1 ── old → new"
    assert "Boundary: intact" in terminal.press(*"ay")


def test_a_first_review_of_many_behaviors_is_one_card_and_pins_the_policy(project):
    run(project, {f"shop/o{i}": i for i in range(30)})
    terminal = Terminal(project)
    while terminal.prompt == CARD and "30 new behaviors" not in terminal.title:
        terminal.press("a")
    assert terminal.prompt == CARD
    terminal.press(*"ay")
    status = project.status()
    assert (status["boundary"], status["policy"]["pinned"]) == ("intact", True)


def test_with_nothing_changed_no_key_is_asked_for(shop):
    review(shop)
    shop.nightward("approve", "--all")
    terminal = Terminal(shop)
    assert terminal.screen.endswith("nothing to review")
    assert terminal.child.exitstatus == 0


def test_without_a_terminal_it_refuses_and_marks_nothing(shop):
    refused = shop.nightward("review", "-i", expect=2)
    assert refused.stderr.startswith("error: an interactive review needs a terminal\n")
    shop.nightward("approve", "--all", expect=2)
