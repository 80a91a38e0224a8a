"""What `nightshift` says about its scripted starter, on a good night and on a bad one."""

import re

import pytest
from terminal import Terminal


@pytest.fixture
def shop(tmp_path, behavior):
    return Terminal(tmp_path, behavior, group="nightshift")


def timeless(text):
    """A run is named by the clock, and reports how long it took."""
    text = re.sub(r"\d{8}T\d{6}\.\d{6}Z", "<RUN>", text)
    return re.sub(r"\d+ min \d+ s", "<DURATION>", text).splitlines()


def edit(shop, path, old, new):
    shop.write(path, (shop.root / path).read_text(encoding="utf-8").replace(old, new))


def test_a_good_night(shop):
    shop.capture("nightshift-init[new]", "nightshift init")
    shop.capture("nightshift-init[again]", "nightshift init")
    shop.capture("nightshift-validate[valid]", "nightshift validate")
    shop.capture("nightshift-run[complete]", "nightshift run --all", parse=timeless)
    shop.capture("nightshift-status[done]", "nightshift status", parse=timeless)


def test_a_task_that_is_parked(shop):
    shop.run("nightshift init")
    edit(shop, "nightshift.yaml", "status: pass", "status: escalate")
    shop.capture("nightshift-run[parked]", "nightshift run --all", parse=timeless)
    shop.capture("nightshift-what-happened[parked]", "nightshift what-happened", parse=timeless)


def test_mistakes(shop):
    shop.capture("nightshift-run[no-configuration]", "nightshift run")
    shop.run("nightshift init")
    edit(shop, "nightshift.yaml", "max_task_retries", "max_task_retrys")
    edit(shop, "tasks.md", "- TASK-001", "- TASK-009")
    shop.capture("nightshift-validate[mistakes]", "nightshift validate")
