"""The official Python and TypeScript clients drive the real server."""

import asyncio
import contextlib
import fcntl
import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from wire import GENERATIONS, STATELESS

from e2e.shop import approved, set_prices
from harness import NIGHTWARD, REPOSITORY, changes

sys.path.append(str(REPOSITORY))
from tools.javascript import ensure_node, install_packages

CLIENT = Path(__file__).resolve().parent / "client"
in_both_generations = pytest.mark.parametrize("version", GENERATIONS)


def python_client(project, version):
    server = StdioServerParameters(
        command=NIGHTWARD, args=["mcp"], env=project.env, cwd=project.root
    )
    mode = "auto" if version == STATELESS else "legacy"
    return Client(server, mode=mode, read_timeout_seconds=300)


@pytest.fixture(scope="module")
def node():
    # Two workers of pytest-xdist must not install at once.
    with open(CLIENT / "package.json") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        folder = ensure_node()
        install_packages()
    return folder / "node"


@contextlib.contextmanager
def typescript_client(node, project, version, scenario):
    """Yields what the client saw, while the server is still up."""
    script = [node, "--experimental-strip-types", "--no-warnings", CLIENT / "drive.ts"]
    with subprocess.Popen(
        [*script, NIGHTWARD, version, scenario],
        cwd=project.root,
        env=project.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        seen = json.loads(process.stdout.readline())
        assert seen["revision"] == version
        yield seen
    assert process.returncode == 0


@in_both_generations
@pytest.mark.asyncio
async def test_python_goes_from_a_breach_through_a_fix_to_intact(project, version):
    set_prices(approved(project), total=11)
    async with python_client(project, version) as client:
        assert client.protocol_version == version
        breach = await client.call_tool("nightward_run")
        diff = await client.call_tool("nightward_diff", {"name": "total"})
        set_prices(project, total=10)
        edited = await client.call_tool("nightward_status")
        fixed = await client.call_tool("nightward_run")
    assert not breach.is_error
    assert changes(breach.structured_content) == {"total": "CHANGED"}
    assert "11" in diff.structured_content["text"]
    boundaries = [result.structured_content["boundary"] for result in (breach, edited, fixed)]
    assert boundaries == ["breached", "stale", "intact"]


@pytest.mark.packages
@in_both_generations
def test_typescript_goes_from_a_breach_through_a_fix_to_intact(node, project, version):
    with typescript_client(node, approved(project), version, "fix") as seen:
        breach, diff, edited, fixed = (
            seen[step]["structuredContent"] for step in ("breach", "diff", "edited", "fixed")
        )
    assert changes(breach) == {"total": "CHANGED"}
    assert "11" in diff["text"]
    assert [it["boundary"] for it in (breach, edited, fixed)] == ["breached", "stale", "intact"]


@pytest.mark.asyncio
async def test_python_times_out_and_can_run_again(project, hang):
    async with python_client(project, STATELESS) as client:
        # On a busy machine a limit may pass before the test has started its processes.
        for seconds in (2, 8, 32, 128):
            result = await client.call_tool("nightward_run", {"timeout": seconds})
            if hang.pids.exists():
                break
        assert result.is_error
        assert "time" in result.content[0].text
        hang.assert_stopped()
        hang.release()
        assert (await client.call_tool("nightward_run")).structured_content["boundary"] == "intact"


@pytest.mark.packages
def test_typescript_times_out(node, project, hang):
    with typescript_client(node, project, GENERATIONS[0], "timeout") as seen:
        assert seen["run"]["isError"]
        hang.assert_stopped()


@pytest.mark.asyncio
async def test_python_hears_progress_and_cancels(project, hang):
    reported = asyncio.Event()

    async def on_progress(*_):
        reported.set()

    async with python_client(project, GENERATIONS[0]) as client:
        run = asyncio.create_task(client.call_tool("nightward_run", progress_callback=on_progress))
        await asyncio.wait_for(reported.wait(), 120)
        await asyncio.to_thread(hang.wait_for_start)
        run.cancel()
        await asyncio.to_thread(hang.assert_stopped)
        status = await client.call_tool("nightward_status")
    assert status.structured_content["boundary"] != "intact"


@pytest.mark.packages
def test_typescript_hears_progress_and_cancels(node, project, hang):
    with typescript_client(node, project, STATELESS, "cancel") as seen:
        assert seen["status"] == "rejected"
        hang.assert_stopped()
