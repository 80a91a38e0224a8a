"""An agent in a git worktree gets that tree's verdict, while its server stays in the checkout."""

import pytest
from wire import serving

from e2e.shop import approved, set_prices
from harness import Project, changes


@pytest.fixture
def task(project, tmp_path):
    approved(project).git("worktree", "add", "--quiet", tmp_path / "task")
    return Project(tmp_path / "task")


def test_the_server_answers_for_the_tree_that_a_call_names(project, task, tmp_path):
    set_prices(task, total=11)
    with serving(project) as session:
        there = session.call("run", cwd=str(task.root))
        here = session.call("run")
        refusal = session.refusal("status", cwd=str(tmp_path))
    assert (there["store"], changes(there)) == (str(task.store), {"total": "CHANGED"})
    assert (here["store"], here["boundary"]) == (str(project.store), "intact")
    assert "no checkout" in refusal


def test_a_call_from_a_worktree_must_name_it(project, task, claude):
    tool = "mcp__plugin_nightward_nightward__nightward_run"
    assert str(task.root) in claude.use(tool, cwd=task.root)
    assert str(task.root) in claude.use_with(tool, {"cwd": str(project.root)}, cwd=task.root)
    assert claude.use_with(tool, {"cwd": str(task.root)}, cwd=task.root) is None
    assert claude.use(tool) is None


def test_an_agent_that_edited_a_worktree_and_ran_nothing_is_sent_back(task, claude):
    assert claude.stop(cwd=task.root) is None
    set_prices(task, total=11)
    assert str(task.root) in claude.stop(cwd=task.root)
