"""Runs the steps of action.yml and of the recipes, as the runner of GitHub Actions would."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from github_api import PULL_REQUEST, REPO, TOKEN
from github_log import commands_in

from harness import NIGHTWARD, REPOSITORY

ACTION = REPOSITORY / "hosts" / "action"
HEAD_SHA = "c0ffee" + "0" * 34
_BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]
_WORD = re.compile(r"('[^']*')|(\w+)\(\)|([a-z][\w.-]*)|(&&|\|\||!(?!=))")
_OPERATORS = {"&&": " and ", "||": " or ", "!": " not "}


@dataclass
class Result:
    passed: bool = True
    log: str = ""
    summary: str = ""
    outputs: dict[str, str] = field(default_factory=dict)

    def said(self, level):
        return "\n".join(it.message for it in commands_in(self.log) if it.name == level)


def _expand(template, context, result):
    """Fill in `${{ }}`. Our files use so little of that language that Python can read it."""
    functions = {"always": True, "cancelled": False, "failure": not result.passed}

    def word(match):
        literal, function, name, operator = match.groups()
        value = functions[function] if function else context.get(name, "")
        return literal or _OPERATORS.get(operator) or repr(value)

    def text(value):
        return json.dumps(value) if isinstance(value, bool) else str(value)

    def evaluate(match):
        return text(eval(_WORD.sub(word, match[1]).strip()))

    return re.sub(r"\$\{\{(.*?)\}\}", evaluate, text(template))


class Job:
    """A job whose checkout is `project`, and whose Python has nightward installed."""

    def __init__(self, project, github):
        self.project, self.github = project, github
        self.temp = Path(tempfile.mkdtemp(prefix="runner's ", dir=project.root.parent))
        self.artifacts = project.root.parent / "artifacts"
        self.event = {"pull_request": {"number": PULL_REQUEST, "head": {"sha": HEAD_SHA}}}
        # Nothing may reach past the stand-ins, also where these tests run on GitHub itself.
        outside = re.compile("GITHUB_|PIP_|.*_PROXY$", re.IGNORECASE)
        self.env = {key: value for key, value in project.env.items() if not outside.match(key)} | {
            "PATH": os.pathsep.join([os.path.dirname(NIGHTWARD), project.env["PATH"]]),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "GITHUB_ACTION_PATH": str(ACTION),
            "GITHUB_API_URL": github.url,
            "GITHUB_EVENT_NAME": "pull_request",
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_JOB": "gate",
            "GITHUB_REPOSITORY": REPO,
            "GITHUB_RUN_ID": "42",
            "GITHUB_SERVER_URL": github.url,
            "GITHUB_WORKFLOW": "nightward",
            "GITHUB_WORKSPACE": str(project.root),
            "RUNNER_TEMP": str(self.temp),
        }

    def action(self, **given):
        action = yaml.safe_load((ACTION / "action.yml").read_text())
        given = {name.replace("_", "-"): value for name, value in given.items()}
        assert set(given) <= set(action["inputs"])
        context = {}
        for name, about in action["inputs"].items():
            value = given.get(name, about["default"])
            context[f"inputs.{name}"] = _expand(value, {"github.token": TOKEN}, Result())
        result = self.steps(action["runs"]["steps"], context)
        for name, about in action["outputs"].items():
            result.outputs[name] = _expand(about["value"], context, result)
        return result

    def steps(self, steps, context):
        context["runner.temp"] = str(self.temp)
        whole = Result()
        for step in steps:
            if _expand(step.get("if", whole.passed), context, whole) != "true":
                continue
            settings = step.get("with") or step.get("env") or {}
            settings = {key: _expand(value, context, whole) for key, value in settings.items()}
            if "uses" in step:
                result = self._use(step["uses"].partition("@")[0], settings)
            else:
                result = self._shell(_expand(step["run"], context, whole), settings)
            for name, value in result.outputs.items():
                context[f"steps.{step.get('id')}.outputs.{name}"] = value
            whole.passed &= result.passed or step.get("continue-on-error", False)
            whole.log += result.log
            whole.summary += result.summary
        return whole

    def _use(self, action, settings):
        if action.endswith("/hosts/action"):
            return self.action(**settings)
        if action == "actions/upload-artifact":
            self._upload(Path(settings["path"]), self.artifacts / settings["name"])
        elif action == "actions/download-artifact":
            for artifact in self.artifacts.glob(settings["pattern"]):
                below = "" if settings.get("merge-multiple") == "true" else artifact.name
                shutil.copytree(artifact, Path(settings["path"], below), dirs_exist_ok=True)
        else:
            assert action in ("actions/checkout", "actions/setup-python")
        return Result()

    @staticmethod
    def _upload(source, artifact):
        artifact.mkdir(parents=True)
        if source.is_dir():
            hidden = shutil.ignore_patterns(".*")
            shutil.copytree(source, artifact, ignore=hidden, dirs_exist_ok=True)
        elif source.exists():
            shutil.copy(source, artifact)

    def _shell(self, script, env):
        if script.startswith("pip install -r"):
            return Result()
        (self.temp / "event.json").write_text(json.dumps(self.event))
        output, summary = self.temp / "output", self.temp / "summary"
        output.write_text("")
        summary.write_text("")
        files = {"GITHUB_OUTPUT": str(output), "GITHUB_STEP_SUMMARY": str(summary)}
        ended = subprocess.run(
            [*_BASH, script],
            cwd=self.project.root,
            env=self.env | files | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=900,
            check=False,
        )
        # GitHub reads stderr apart from stdout, where no `stop-commands` can cover it for sure.
        assert commands_in(ended.stderr.decode()) == []
        assert b"Traceback" not in ended.stderr, ended.stderr.decode()
        assert summary.stat().st_size <= 1024 * 1024
        entries = re.findall(r"^([\w-]+)<<(\w+)\n(.*?)\n\2$", output.read_text(), re.S | re.M)
        outputs = {name: value for name, _, value in entries}
        return Result(ended.returncode == 0, ended.stdout.decode(), summary.read_text(), outputs)
