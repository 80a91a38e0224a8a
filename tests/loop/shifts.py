"""Throwaway projects with scripted agents, driven through the installed `nightshift`."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

from harness import Project

NIGHTSHIFT = Path(sys.executable).with_name("nightshift")
PROMPT = "Build what is asked for.\n\n  Keep $HOME, {task_id} and `this line` as they are.\n"
# `compare` runs the tests twice for each task, so only the tests that are about it turn it on.
NO_COMPARE = {"compare": {"enabled": False}}


def says(text):
    """A step of a script: print `text`."""
    return f"printf %s {shlex.quote(text)}"


def verdict(status, reason="Looked at it", **more):
    fields = {"status": status, "reason": reason, **more}
    return says("".join(f"{key}: {value}\n" for key, value in fields.items()))


def evaluation(completeness=9, quality=None, no_placeholders=None, *, file="app.txt", **more):
    """An evaluator's reply, with a concrete fix if the work is not good."""
    scores = {
        "completeness": completeness,
        "visual_quality": completeness if quality is None else quality,
        "no_placeholders": completeness if no_placeholders is None else no_placeholders,
    }
    feedback = [
        {
            "dimension": dimension,
            "issue": "The column names are missing",
            "file": file,
            "fix": "Write a header row with the column names before the first record",
        }
        for dimension, score in scores.items()
        if score < 8
    ]
    return json.dumps({"scores": scores, "summary": "Scripted.", "feedback": feedback} | more)


def whole_file(path, text):
    return f"FILE: {path}\n---CONTENT---\n{text}---END---\n"


def creation(path, *lines):
    """A diff that creates a file."""
    added = "".join(f"+{line}\n" for line in lines or ["new"])
    return f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{len(lines) or 1} @@\n{added}"


def task(name, *needs, done=False, more=""):
    """A task in markdown."""
    dependencies = "Dependencies:\n" + "".join(f"- {need}\n" for need in needs) if needs else ""
    header = f"- [{'x' if done else ' '}] {name}: Title of {name}"
    return f"{header}\n\n{dependencies}{more}\nAcceptance Criteria:\n- Criterion of {name}\n\n"


def feature(number, **more):
    described = {"description": f"Feature number {number}", "verify": f"Proof of {number}"}
    return {"id": number, "category": "core", **described, "passes": False} | more


def stage(name, kind="agent", **options):
    """A stage. One that needs an agent takes the agent of its own name."""
    needs_agent = kind in ("agent", "agent_review", "review", "code_writer", "file_writer")
    agent = {"agent": name} if needs_agent and "agent_pool" not in options else {}
    return {"id": name, "type": kind} | agent | options


def by_task(steps, otherwise):
    """A step that depends on the task."""
    cases = "".join(f"{name})\n{step}\n;;\n" for name, step in steps.items())
    return f'case "$NIGHTSHIFT_TASK_ID" in\n{cases}*)\n{otherwise}\n;;\nesac'


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def hold(folder):
    """A step that hangs the first time that it is reached."""
    return f"if mkdir {folder}/held; then echo $$ > {folder}/pid; exec sleep 120; fi 2> /dev/null"


def kill_when_held(shift, *arguments):
    pid = shift.root.parent / "pid"
    with shift.started(*arguments) as runner:
        wait_for(lambda: runner.poll() is not None or (pid.exists() and pid.read_text()))
        assert runner.poll() is None, (shift.outside / "output").read_text()
    return int(pid.read_text())


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, check=False)
    return state.stdout.strip()[:1] in (b"", b"Z")


def printed(result):
    return result.stdout + result.stderr


class Shift(Project):
    """The scripts, and what they record, lie `outside` the project."""

    def __init__(self, folder):
        super().__init__(folder / "project")
        self.outside = folder / "outside"
        self.outside.mkdir(exist_ok=True)
        self.cache = folder / "cache"
        self.env = {
            key: value
            for key, value in self.env.items()
            if not key.upper().endswith(("_API_KEY", "_PROXY", "PYTHONPATH"))
        } | {
            "XDG_CACHE_HOME": str(self.cache),
            "PATH": f"{NIGHTSHIFT.parent}{os.pathsep}{os.environ['PATH']}",
        }

    def script(self, name, *steps):
        """A command that keeps its prompt. Call N runs step N, and the last step repeats."""
        prompts = self.outside / f"{name}.prompts"
        prompts.mkdir(exist_ok=True)
        cases = "".join(f"{index})\n{step}\n;;\n" for index, step in enumerate(steps[:-1]))
        script = self.outside / f"{name}.sh"
        script.write_text(
            f"call=0; while [ -e {prompts}/$call ]; do call=$((call + 1)); done\n"
            f"cat > {prompts}/$call\n"
            f'echo "{name} $NIGHTSHIFT_TASK_ID" >> {self.outside}/calls\n'
            f"case $call in\n{cases}*)\n{steps[-1]}\n;;\nesac\n"
        )
        return f"sh {script}"

    def prompts(self, name):
        files = sorted((self.outside / f"{name}.prompts").iterdir(), key=lambda it: int(it.name))
        return [file.read_text() for file in files]

    def calls(self, name=None):
        """The scripts in the order of their calls, or the tasks for which `name` was called."""
        log = self.outside / "calls"
        calls = [line.split(" ") for line in log.read_text().splitlines()] if log.exists() else []
        return [who if name is None else what for who, what in calls if name in (None, who)]

    def nightshift(self, *arguments, **options):
        return self.command(NIGHTSHIFT, *arguments, **options)

    @contextlib.contextmanager
    def started(self, *arguments):
        """`nightshift`, which gets `kill -9` at the end of the block."""
        with open(self.outside / "output", "ab") as output:
            process = subprocess.Popen(
                [NIGHTSHIFT, *arguments],
                cwd=self.root,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        try:
            yield process
        finally:
            process.kill()
            process.wait()

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    @property
    def run_folder(self):
        return max((self.root / ".nightshift" / "runs").iterdir())

    @property
    def state(self):
        return json.loads((self.run_folder / "state.json").read_text())

    @property
    def report(self):
        return (self.run_folder / "run-summary.md").read_text()

    def section(self, title):
        """The items under a heading of the report."""
        body = self.report.partition(f"\n## {title}\n")[2].partition("\n## ")[0]
        return [line.removeprefix("- ") for line in body.splitlines() if line.startswith("- ")]

    @property
    def metrics(self):
        return json.loads((self.run_folder / "metrics.json").read_text())

    def outcomes(self):
        return {str(task["id"]): task["state"] for task in self.state["tasks"]}

    def task(self, name=None):
        """A task's record, by default the first."""
        return next(it for it in self.state["tasks"] if name is None or str(it["id"]) == str(name))

    def results(self, name=None):
        return [f"{it['id']} {it['result']}" for it in self.task(name)["stages"]]

    def reasons(self, name=None):
        task = self.task(name)
        return "\n".join(it["reason"] or "" for it in [task, *task["stages"]])

    def artifact(self, file, name=None):
        return (self.run_folder / "tasks" / str(self.task(name)["id"]) / file).read_text()

    def all_artifacts(self):
        files = (file for file in (self.root / ".nightshift").rglob("*") if file.is_file())
        return "\n".join(file.read_text(errors="replace") for file in files)

    def on_branch(self, path):
        return self.command("git", "show", f"{self.state['branch']}:{path}").stdout

    def branch_files(self):
        return self.git("ls-tree", "-r", "--name-only", self.state["branch"]).splitlines()

    def subjects(self):
        """Of the night's commits, oldest first."""
        commits = f"main..{self.state['branch']}"
        return self.git("log", "--reverse", "--format=%s", commits).splitlines()


class Pipeline(Shift):
    """`agents` holds, for each name, a step, a list of steps, or a backend's settings."""

    def __init__(self, folder, stages=None, agents=None, *, tasks=None, **sections):
        super().__init__(folder)
        self.write("tasks.md", (tasks or task("T-1")).encode())
        self.write("agents/system.md", "You are a scripted agent.\n")
        self.configure(stages or [stage("work")], agents, **sections)

    def configure(self, stages, agents=None, *, retries=0, **sections):
        commands = [line for it in stages for line in it.get("commands", [])]
        self.config = {
            "project": {
                "name": "ledger",
                "root": ".",
                "task_file": "tasks.md",
                "artifact_dir": ".nightshift",
            },
            "safety": {"allowed_commands": commands},
            "agents": {
                name: {"system_prompt": "agents/system.md"} | self._backend(name, agent)
                for name, agent in (agents or {"work": says("Done.\n")}).items()
            },
            "pipeline": {"max_task_retries": retries, "stages": stages},
        } | NO_COMPARE
        self.set(**sections)

    def set(self, **sections):
        for name, keys in sections.items():
            self.config[name] = self.config.get(name, {}) | keys
        self.write("nightshift.yaml", json.dumps(self.config, indent=2).encode())

    def _backend(self, name, agent):
        if isinstance(agent, dict):
            return agent
        steps = [agent] if isinstance(agent, str) else agent
        return {"backend": "command", "command": self.script(name, *steps)}

    def go(self, *arguments, **options):
        return self.nightshift("run", *arguments, **options)

    def ticked(self):
        lines = self.read("tasks.md").splitlines()
        return [line.split()[2].rstrip(":") for line in lines if line.startswith("- [x]")]


class Features(Shift):
    """A git repository with a feature list. By default each feature is built well."""

    HONEST = 'echo "attempt $NIGHTSHIFT_ATTEMPT" >> "feature-$NIGHTSHIFT_TASK_ID.txt"'
    RUN = ("run", "--features", "feature_list.json")

    def __init__(self, folder, queue=1, *, build=HONEST, evaluate=None, files=None, **sections):
        super().__init__(folder)
        if isinstance(queue, int):
            queue = [feature(number + 1) for number in range(queue)]
        self.write("feature_list.json", json.dumps(queue, indent=2).encode() + b"\n")
        self.write("PROMPT_build.md", PROMPT.encode())
        self.write("app.txt", "one\n")
        self.write(".gitignore", "__pycache__/\n.pytest_cache/\n")
        for path, text in (files or {}).items():
            self.write(path, text)
        steps = {"build": build, "evaluate": evaluate or says(evaluation())}
        builder, evaluator = (
            self.script(name, *([step] if isinstance(step, str) else step))
            for name, step in steps.items()
        )
        loop = {"builder": builder, "check": ["true"], "evaluator": f"command:{evaluator}"}
        self.config = {"feature_loop": loop} | NO_COMPARE
        self.set(**sections)

    def set(self, **sections):
        for name, keys in sections.items():
            merged = self.config.get(name, {}) | keys
            self.config[name] = {key: value for key, value in merged.items() if value is not None}
        self.write("nightshift.yaml", json.dumps(self.config, indent=2).encode())
        self.commit("Configure")

    def go(self, *arguments, **options):
        return self.nightshift(*self.RUN, *arguments, **options)

    def queue(self):
        return json.loads(self.on_branch("feature_list.json"))

    def passing(self):
        return [item["id"] for item in self.queue() if item["passes"]]
