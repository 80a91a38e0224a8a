"""The ways to install that the README and install.md give, besides the page's own transcript."""

import re
import shutil

import manual_install
import pytest

from harness import REPOSITORY

PAGE = (REPOSITORY / "docs" / "install.md").read_text(encoding="utf-8")


def test_the_readmes_install_command_is_one_that_the_transcript_runs():
    readme = (REPOSITORY / "README.md").read_text(encoding="utf-8")
    (command,) = re.findall(r"`(pip install .*?)`", readme)
    assert f"\n$ {command}\n" in PAGE


@pytest.mark.slow
@pytest.mark.packages
def test_the_steps_from_the_old_package_keep_the_store_intact_and_pin_its_policy(project, request):
    shutil.copytree(REPOSITORY / "tests/fixtures/store-0.3.4", project.root, dirs_exist_ok=True)
    manual_install.set_up(project, request)
    project.command("sh", "-c", "pip install --no-deps nightward==0.3.4")
    before = project.committed_files()

    switch, pin = re.findall(r"^```sh\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)
    assert "Boundary: intact" in project.command("sh", "-ec", switch).stdout
    assert project.committed_files() == before

    project.command("sh", "-ec", pin)
    after = project.committed_files()
    assert after.pop("policy.json")
    assert after == before
