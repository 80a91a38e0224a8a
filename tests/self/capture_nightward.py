"""What `nightward` says on the way from an empty folder to a decision, and when it refuses."""

import json

import pytest
from terminal import Terminal

SUITE = '[[suite]]\nname = "till"\ncommand = ["sh", "till.sh"]\n'
TEST = """
def test_total(behavior):
    behavior("total", {"net": 100, "vat": 19}, group="billing")
"""


@pytest.fixture
def shop(tmp_path, behavior):
    return Terminal(tmp_path, behavior, group="nightward")


def set_orders(shop, **totals):
    """A shell suite, because pytest's own output moves with its version."""
    shop.write("nightward.toml", SUITE)
    lines = (
        f"""echo '{{"total": {total}}}' | nightward capture {name} --group billing\n"""
        for name, total in totals.items()
    )
    shop.write("till.sh", "".join(lines))


def approve_orders(shop, **totals):
    set_orders(shop, **totals)
    for command in ("init", "run", "review", "approve --all"):
        shop.run(f"nightward {command}")


def test_the_first_approval(shop):
    set_orders(shop, small=10, large=80)
    shop.capture("gate[no-store]", "nightward gate")
    shop.capture("init[new]", "nightward init")
    shop.capture("init[again]", "nightward init")
    shop.capture("run[new]", "nightward run")
    shop.capture("approve[unreviewed]", "nightward approve --all")
    shop.capture("review[new]", "nightward review")
    shop.capture("approve[all]", "nightward approve --all")
    shop.capture("gate[intact]", "nightward gate")
    shop.capture("review[intact]", "nightward review")


def test_an_edit_with_one_cause_and_an_outlier(shop):
    approve_orders(shop, small=10, medium=40, large=80, gift=5, sample=0)
    set_orders(shop, small=12, medium=42, large=82, gift=-5, voucher='"free"')
    shop.capture("gate[stale]", "nightward gate")
    shop.run("nightward run")
    shop.capture("gate[breached]", "nightward gate")
    shop.capture("review[changed]", "nightward review")
    shop.capture("reject[reason]", "nightward reject gift --reason 'A total is never negative'")
    shop.capture("approve[unknown-name]", "nightward approve smal")
    shop.capture("approve[all-but-rejected-and-removed]", "nightward approve --all")
    shop.capture("approve[removal]", "nightward approve --remove sample")
    shop.capture("status[rejected]", "nightward status")
    shop.capture("status[json]", "nightward status --json", parse=json.loads)


def test_a_new_rule(shop):
    approve_orders(shop, small=10)
    shop.write("nightward.toml", SUITE + '[[rule]]\npath = "$.total"\ntolerance = { abs = 5 }\n')
    shop.run("nightward run")
    shop.capture("review[policy]", "nightward review")


def test_missing_evidence(shop):
    # These keep out any configuration above the temporary folder.
    shop.write("nightward.toml", "")
    shop.write("pytest.ini", "")
    shop.run("nightward init")
    shop.capture("gate[unknown]", "nightward gate")
    shop.write("test_shop.py", TEST)
    run = "nightward run -p no:terminal"
    shop.capture("run[pytest]", run)
    shop.run("nightward review")
    shop.run("nightward approve --all")
    shop.write("test_shop.py", TEST + "    assert False\n")
    shop.capture("run[failed-test]", run)
    shop.write("test_shop.py", "import pytest\n@pytest.mark.skip" + TEST)
    shop.run(run)
    shop.capture("gate[partial]", "nightward gate")
    shop.capture("gate[waived]", "nightward gate --allow-skipped")


def test_mistakes(shop):
    approve_orders(shop, small=10)
    shop.capture("run[unknown-suite]", "nightward run --suite web")
    shop.capture("capture[outside-a-run]", "nightward capture total")
    shop.write("nightward.toml", 'judge = "editor"\n')
    shop.capture("run[bad-configuration]", "nightward run")
    set_orders(shop, small=10)
    shop.write(".nightward/baseline/small.approved.json", "{")
    shop.capture("gate[damaged-baseline]", "nightward gate --run")
