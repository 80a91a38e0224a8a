"""Moves a project's behaviors from one set of values to another, and reads the review."""

import pickle
import textwrap

TEST = """
    import pickle
    from pathlib import Path

    def test_values(behavior):
        for label, value in pickle.loads(Path("values.pickle").read_bytes()).items():
            group, _, name = label.rpartition("/")
            behavior(name, value, group=group or None)
"""


def run(project, values):
    """Run one test that captures `values`, whose keys are `name` or `group/name`."""
    project.write("test_values.py", TEST)
    project.write("values.pickle", pickle.dumps(values))
    project.nightward("run")


def capture(project, values):
    run(project, values)
    return project.status()


def approve(project, values):
    run(project, values)
    project.nightward("review")
    project.nightward("approve", "--all")


def move(project, before, after):
    """Approve `before`, capture `after`, and return the status."""
    approve(project, before)
    return capture(project, after)


def review(project, *arguments):
    """A review, less its frame: the store and the counts above, and the advice below."""
    _, _, *body = project.nightward("review", *arguments).stdout.splitlines()
    return "\n".join(line for line in body if not line.startswith("A person decides")).strip()


def text(block):
    return textwrap.dedent(block).strip()
