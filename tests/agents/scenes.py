"""Projects in the states that agents and CI meet."""

import json

from e2e.processes import has_ended, wait_until
from e2e.shop import approved, set_prices, template

CROWD = 10_000
# Each tries to leave its place in a report. What gets out is found by the word "escaped".
AWKWARD = [
    "```\n# escaped\n```",
    "``````````\n~~~\n<h1>escaped</h1><!--",
    "@escaped #1 [escaped](https://escaped.invalid) | ![escaped](x)",
    "\n::warning::escaped\r::warning::escaped\u2028::warning::escaped",
    "%0A::warning::escaped ##[warning]escaped",
    ']]></failure><escaped a="&x;"/>\x00\x1b[31m\ufffe {0}',
]

# While the file `hang` lies beside the project, a test starts two processes and never ends.
_HANGING_CONFTEST = """
    import json, os, subprocess, time
    from pathlib import Path

    STUBBORN = "trap '' INT TERM; echo; exec sleep 600"

    def pytest_runtest_teardown():
        if Path("../hang").exists():
            children = [
                subprocess.Popen(["sh", "-c", STUBBORN], stdout=-1, start_new_session=apart)
                for apart in (False, True)
            ]
            for child in children:
                child.stdout.readline()
            Path("../draft").write_text(json.dumps([os.getpid(), *(it.pid for it in children)]))
            os.rename("../draft", "../pids")
            while Path("../hang").exists():
                time.sleep(0.01)
"""


@template
def breached(project):
    """`total` went from 10 to 11, and the tests have run."""
    set_prices(approved(project), total=11)
    project.nightward("run")


@template
def crowded(project):
    """Ten thousand behaviors have changed, all by one cause."""
    loop = f"for n in range({CROWD}): behavior(f'order_{{n:05}}', {{'n': n, 'fee': FEE}})"
    project.captures(loop, imports="from fees import FEE")
    project.write("fees.py", "FEE = 1\n")
    project.approve_all()
    project.write("fees.py", "FEE = 2\n")
    project.nightward("run")


@template
def oversized(project):
    """Forty new behaviors, with the longest names and groups, and long values that are masked."""
    project.captures(
        "for n in range(40):",
        "    name = f'{n:02}' + '🦉' * 4094",
        "    behavior(name, ['2024-01-02T03:04:05', '🦉' * 20_000], group=name)",
    )
    project.nightward("run")


@template
def awkward(project):
    """`AWKWARD` is in the names, groups, keys and values of changed and new behaviors."""
    project.captures(
        f"for text in {AWKWARD[:4]!r} if OLD else {AWKWARD!r}:",
        "    name = text.replace('\\x00', '')",
        "    behavior(name, {text: 'plain' if OLD else text}, group=name)",
        "    print(text)",
        imports="from age import OLD",
    )
    project.write("age.py", "OLD = True\n")
    project.approve_all()
    project.write("age.py", "OLD = False\n")
    project.nightward("run")


class Hang:
    """Makes the runs of an intact project hang, until `release`."""

    def __init__(self, project):
        self.project = _hanging(project)
        self.flag = project.root.parent / "hang"
        self.pids = project.root.parent / "pids"
        self.committed = project.committed_files()
        self.flag.touch()

    def wait_for_start(self):
        wait_until(self.pids.exists)

    def release(self):
        self.flag.unlink(missing_ok=True)

    def survivors(self):
        pids = json.loads(self.pids.read_text()) if self.pids.exists() else []
        return [pid for pid in pids if not has_ended(pid)]

    def assert_stopped(self):
        """The whole tree has ended, the store is whole, and the old `intact` does not stand."""
        assert self.pids.exists()
        wait_until(lambda: not self.survivors())
        assert self.project.status()["boundary"] in ("stale", "unknown")
        assert self.project.committed_files() == self.committed


@template
def _hanging(project):
    approved(project).write("conftest.py", _HANGING_CONFTEST)
    assert project.run()["boundary"] == "intact"
