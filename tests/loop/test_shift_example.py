"""The commands of docs/examples/nightshift, with scripted agents and with a real small model."""

import re
import shutil

import pytest
from shifts import Shift

from harness import REPOSITORY
from small_model import serving

EXAMPLE = REPOSITORY / "docs/examples/nightshift"
APPROVE, SCRIPTED, LOCAL = (
    block.splitlines()
    for block in re.findall(r"```sh\n(.*?)```", (EXAMPLE / "README.md").read_text(), re.DOTALL)
)


def example(folder):
    shift = Shift(folder)
    shutil.copytree(EXAMPLE, shift.root, dirs_exist_ok=True)
    for line in APPROVE:
        shift.command(*line.split())
    return shift


def test_the_example_takes_a_patch_from_plan_to_applied_and_tested(tmp_path):
    shift = example(tmp_path)
    told = "".join(shift.command(*line.split()).stdout for line in SCRIPTED)
    verdicts = [result for result in shift.results() if result.startswith(("test", "gate"))]
    assert verdicts[:4] == ["test pass", "gate fail", "test pass", "gate pass"]
    assert "refund" in told
    assert "- [x] LED-1" in shift.read("tasks.md")
    amounts = shift.command("python", "-c", "import ledger; print(ledger.money(-123456))")
    assert amounts.stdout == "-$1,234.56\n"


@pytest.mark.slow
def test_a_real_small_model_does_the_task_or_the_run_says_that_it_did_not(tmp_path):
    shift = example(tmp_path)
    run, explain = LOCAL
    with serving() as url:
        config = shift.read("local.yaml").replace("http://127.0.0.1:8080/v1", url)
        assert url in config
        briefly = config.replace("max_tokens: 1000", "max_tokens: 120")
        shift.write("local.yaml", briefly.replace("max_task_retries: 1", "max_task_retries: 0"))
        exits = shift.command(*run.split(), expect=None).returncode

    usage = shift.state["usage"]
    assert usage["calls_without_tokens"] == 0
    assert min(usage["input_tokens"], usage["output_tokens"]) > 0
    told = shift.command(*explain.split()).stdout
    if exits == 0:
        shift.command("python", "-m", "doctest", "acceptance/LED-1.txt")
        shift.nightward("gate", "--run")
    else:
        assert (exits, shift.outcomes()) == (1, {"LED-1": "failed"})
        assert "- [ ] LED-1" in shift.read("tasks.md")
        assert "failed" in told
        assert "failed" in shift.report.lower()
