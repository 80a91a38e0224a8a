"""Lints the workflows, the Action, the CI recipes and the agents' scripts."""

import re
import shutil
import tempfile
from pathlib import Path

from .steps import CACHE, FIX, ROOT, StepError, step

ACTION = ROOT / "hosts" / "action"
RECIPES = ROOT / "docs" / "examples" / "ci"
_LINTERS = CACHE / "actionlint"
_PACKAGES = ("actionlint=1.7.12", "shellcheck=0.11")


def check() -> None:
    """Run actionlint, shellcheck and the schemas of the files that actionlint does not read."""
    shellcheck = _ensure("shellcheck")
    with tempfile.TemporaryDirectory() as folder:
        _lay_out_repository(Path(folder))
        actionlint = [_ensure("actionlint"), f"-shellcheck={shellcheck}"]
        step("actionlint", *actionlint, cwd=Path(folder), hint=FIX)
    step("shellcheck", shellcheck, "hosts/claude/scripts/launch.sh", hint=FIX)
    schemas = {"github-actions": ACTION / "action.yml", "gitlab-ci": RECIPES / "gitlab-ci.yml"}
    for schema, file in schemas.items():
        validate = ["check-jsonschema", f"--builtin-schema=vendor.{schema}"]
        step(f"Schema of {file.name}", *validate, file, hint=FIX)


def _lay_out_repository(folder: Path) -> None:
    """actionlint checks the inputs and outputs of an action only if the same repository has it."""
    (folder / ".git").mkdir()
    shutil.copytree(ACTION, folder / "action")
    workflows = shutil.copytree(ROOT / ".github" / "workflows", folder / ".github" / "workflows")
    for recipe in RECIPES.glob("github-*.yml"):
        local = re.sub(r"\S+/hosts/action@\S+", "./action", recipe.read_text(encoding="utf-8"))
        (workflows / recipe.name).write_text(local, encoding="utf-8")


def _ensure(name: str) -> str:
    def cached() -> str | None:
        return shutil.which(name, path=_LINTERS / "bin")

    if cached() is None and shutil.which("micromamba"):
        command = ["micromamba", "create", "-y", "-p", str(_LINTERS), "-c", "conda-forge"]
        hint = f"delete {_LINTERS}, check the network and try again"
        step("actionlint and shellcheck", *command, *_PACKAGES, hint=hint)
    if program := cached() or shutil.which(name):
        return program
    raise StepError(f"`{name}` was not found", "install it, or install micromamba and try again")
