"""What an agent may look up, and what stays hidden from it."""

import pytest
from shifts import Pipeline, creation, says, stage

FILES = {
    "src/money.rs": "// Money\nfn total() {}\n",
    "src/notes.txt": "total eclipse\n",
    "docs/guide.md": "A guide\n",
}


def request(tool, **fields):
    return f"- tool: {tool}\n" + "".join(f"  {key}: {value}\n" for key, value in fields.items())


def asking(folder, *requests, reply=None, files=FILES, **sections):
    reply = reply or "lookup_requests:\n" + "".join(requests)
    shift = Pipeline(folder, agents={"work": [says(reply), says("The plan.")]}, **sections)
    for path, text in files.items():
        shift.write(path, text)
    return shift


def answers(shift):
    shift.go()
    _, second = shift.prompts("work")
    assert "repo_lookup_results" in second
    return shift.artifact("files-inspected.md")


def test_the_three_tools_answer_in_a_second_call(tmp_path):
    shift = asking(
        tmp_path,
        request("list_files", pattern="*.md"),
        request("read_file", path="src/money.rs"),
        request("grep", path="src", pattern="total e.l"),
    )
    found = answers(shift)
    for part in ("docs/guide.md", "fn total() {}", "src/notes.txt:1: total eclipse"):
        assert part in found
        assert part in shift.prompts("work")[1]
    assert "2" in next(line for line in found.splitlines() if "fn total" in line)
    assert "The plan." in shift.artifact("work.md")


@pytest.mark.parametrize(
    "reply",
    [
        "repo_lookup:\n- tool: read_file\n  path: src/money.rs\n",
        "Let me see.\n\nrepo_lookups:\n  - tool: 'read_file'\n    path: \"src/money.rs\"\n",
        "```yaml\r\nlookup_requests:\r\n- tool: read_file\r\n  path: ./src/money.rs\r\n```\r\n",
        "lookup_requests:\n- tool: read_file\n  path: src/money.rs\nThen I plan.\n"
        "- tool: read_file\n  path: docs/guide.md\n",
    ],
)
def test_a_request_is_found_in_prose_and_ends_at_the_next_text(tmp_path, reply):
    found = answers(asking(tmp_path, reply=reply))
    assert "fn total() {}" in found
    assert "A guide" not in found


def test_duplicates_are_dropped_and_eight_requests_are_run(tmp_path):
    files = {f"f{number}.txt": f"content-{number}\n" for number in range(10)}
    requests = [request("read_file", path=path) for path in ["f0.txt", *files]]
    found = answers(asking(tmp_path, *requests, files=files))
    assert [found.count(f"content-{number}") for number in range(10)] == [1] * 8 + [0] * 2


@pytest.mark.parametrize(
    ("asked", "marker", "most"),
    [
        (request("list_files", path="many"), "many/", 200),
        (request("grep", pattern="need+le", path="many"), "needle", 100),
        (request("read_file", path="long.txt"), "123456789", 2000),
    ],
)
def test_a_long_answer_is_cut_and_says_so(tmp_path, asked, marker, most):
    files = {f"many/{number}.txt": "needle\n" for number in range(230)}
    found = answers(asking(tmp_path, asked, files=files | {"long.txt": "123456789\n" * 3000}))
    assert most / 2 < found.count(marker) <= most
    assert any(word in found for word in ("left out", "not shown", "more", "cut"))


HIDDEN = [
    ".env",
    "app/.env.local",
    "deploy/id_rsa",
    "deploy/server.pem",
    ".git/hidden",
    ".nightshift/hidden",
    "src/__pycache__/hidden",
    ".venv/hidden",
    "venv/hidden",
    "src/vendor/hidden",
]


@pytest.mark.parametrize("path", HIDDEN)
def test_secrets_and_hidden_folders_are_out_of_reach_of_every_tool(tmp_path, path):
    shift = asking(
        tmp_path,
        request("read_file", path=path),
        request("read_file", path="alias.txt"),
        request("grep", pattern="tiger"),
        request("grep", pattern="tiger", path=path),
        files={path: "tiger-lily\n", "open.txt": "tiger-moth\n"},
        safety={"skip_repo_parts": ["vendor"]},
    )
    (shift.root / "alias.txt").symlink_to(path)
    assert "tiger-moth" in answers(shift)
    assert "tiger-lily" not in "".join(shift.prompts("work"))


def test_lookups_stay_inside_the_root_and_the_scope(tmp_path):
    paths = ["../outside/private", tmp_path / "outside/private", "src/link", "docs/guide.md"]
    shift = asking(
        tmp_path,
        *(request("read_file", path=path) for path in [*paths, "src2/near.txt"]),
        request("grep", pattern="."),
        files=FILES | {"src2/near.txt": "A guide\n"},
        safety={"scoped_paths": ["src"]},
    )
    (shift.outside / "private").write_text("tiger-lily\n")
    (shift.root / "src/link").symlink_to(shift.outside / "private")
    found = answers(shift)
    assert "total eclipse" in found
    assert "tiger-lily" not in found
    assert "A guide" not in found


def test_a_bad_request_comes_back_as_text(tmp_path):
    requests = [
        request("grep", pattern="(unclosed"),
        request("read_file", path="absent.txt"),
        request("read_file", path="picture.bin"),
        request("read_file"),
        request("run_shell", path="."),
    ]
    found = answers(asking(tmp_path, *requests, files={"picture.bin": b"\xff\x00\xfe"}))
    assert all(part in found for part in ("(unclosed", "absent.txt", "picture.bin", "run_shell"))


def test_there_is_one_round_of_lookups(tmp_path):
    reply = says("lookup_requests:\n" + request("list_files"))
    shift = Pipeline(tmp_path, agents={"work": reply})
    shift.go(expect=None)
    assert shift.calls() == ["work", "work"]


def test_a_writer_may_look_first(tmp_path):
    replies = ["lookup_requests:\n" + request("read_file", path="a.txt"), creation("b.txt")]
    stages = [stage("write", "code_writer"), stage("land", "patch_apply", mode="apply")]
    shift = Pipeline(tmp_path, stages, {"write": list(map(says, replies))})
    shift.write("a.txt", "tiger-moth\n")
    shift.go()
    assert "tiger-moth" in shift.artifact("implementation-files-inspected.md")
    assert shift.read("b.txt") == "new\n"
