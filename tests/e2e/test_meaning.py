"""The rules that `doctor --twice` writes hide what varies, and nothing that it means."""

import pytest
from blog import write_blog
from capturing import payloads, write_rules, write_values
from shop import replace_in, template
from signers import clone_of

from harness import changes

WEEK = "datetime.now(timezone.utc) + timedelta(days=7)"
# A piece of the service, what it becomes, and the behaviors that this moves.
EDITS = {
    "expiry of 700 days": ("days=7", "days=700", ["share"]),
    "expiry in the past, with no zone": (WEEK, "datetime.now() - timedelta(days=7)", ["share"]),
    "token of one byte": ("token_urlsafe(16)", "token_urlsafe(1)", ["share"]),
    "every post created now": (
        'datetime.fromisoformat(row["created"])',
        "datetime.now().replace(microsecond=0)",
        ["export", "page", "posts"],
    ),
    "timing as an object": ('"took_ms": took_ms', '"took_ms": {"value": took_ms}', ["posts"]),
    "yesterday in the page": ("date.today()", "date.today() - timedelta(1)", ["page"]),
}
# SQLite keeps its own clock, so its default is moved along.
TOMORROW = """
    import time, time_machine, app
    time_machine.travel(time.time() + 86400).start()
    app.SCHEMA = app.SCHEMA.replace("current_timestamp", "(datetime('now', '+1 day'))")
"""
CLOCKS = """
    import os, time
    from datetime import datetime, timedelta
    from unittest import mock

    import freezegun, time_machine
    from conftest import IMPORTED

    def test_clocks(behavior):
        ahead = (IMPORTED - os.stat(__file__).st_mtime) / 86400
        assert round(ahead) == int(os.environ["DAYS"])
        time.sleep(0.01)
        assert time.time() > IMPORTED
        with freezegun.freeze_time("2001-02-03 04:05:06", tz_offset=9):
            assert datetime.now().year == 2001
            behavior("freezegun", datetime.now() + timedelta(hours=2))
        with time_machine.travel(86400 * 400.5):
            assert datetime.now().year == 1971
            behavior("time-machine", datetime.now() + timedelta(hours=2))
        assert time.time() > IMPORTED
        with mock.patch("time.time", side_effect=AssertionError):
            behavior("mock", datetime.now() + timedelta(hours=2))
"""


@template
def blog(project):
    write_blog(project)
    project.write(".gitignore", "__pycache__/\n")
    project.nightward("doctor", "--twice", "--write")
    project.approve_all()
    project.commit()


def test_the_service_is_intact_again_in_another_folder_and_a_day_later(project):
    assert blog(project).run()["counts"]["unchanged"] == 8
    clone = clone_of(project)
    assert clone.run(env={"TZ": "KST-9"})["boundary"] == "intact"
    clone.write("conftest.py", TOMORROW)
    assert clone.run()["boundary"] == "intact"


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_to_what_a_masked_value_means_breaches(project, edit):
    old, new, moved = EDITS[edit]
    replace_in(blog(project), "app.py", old, new)
    assert changes(project.run()) == dict.fromkeys(moved, "CHANGED")


def test_the_order_of_a_set_of_two_is_found_and_its_members_stay_guarded(project):
    # One set could keep its order through all rounds by chance, but hardly half of twenty.
    sets = {f"s{n}": f"list({{'other', 'test{n}' + os.getenv('MORE', '')}})" for n in range(20)}
    write_values(project, sets)
    project.nightward("doctor", "--twice", "--write", "--rounds", "8")
    project.approve_all()
    assert len(changes(project.run(env={"PYTHONHASHSEED": "3"}))) <= 3
    assert len(changes(project.run(env={"MORE": "x"}))) == len(sets)


def test_a_time_is_measured_from_the_clock_that_the_test_sees(project):
    project.write("conftest.py", "import time\nIMPORTED = time.time()\n")
    project.write("test_clocks.py", CLOCKS)
    write_rules(project, ['mask_as = "time"'])
    project.env |= {"DAYS": "0", "TZ": "EST5"}
    project.approve_all()
    texts = {name: payload["!datetime"] for name, payload in payloads(project).items()}
    assert [text.split()[1] for text in texts.values()] == ["now+2h"] * 3

    shifted = {"NIGHTWARD_CLOCK_SHIFT": str(30 * 86400), "DAYS": "30"}
    for workers in ([], ["-p", "xdist", "-n", "1"]):
        output = project.pytest("--nightward-record", *workers, env=shifted).stdout
        assert " days" not in output
        assert project.status()["boundary"] == "intact"
