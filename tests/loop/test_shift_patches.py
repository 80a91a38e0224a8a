"""Patches are matched by content, apply whole or not at all, and stay within their limits."""

import difflib
import os
import random

import pytest
from shifts import Pipeline, creation, says, stage, task, whole_file

BEFORE = "def total(rows):\n    value = sum(rows)\n\n    return value\n\n\ndef other():\n    pass\n"
AFTER = BEFORE.replace("return value", "return round(value)")
HEADER = "--- a/money.py\n+++ b/money.py\n"
BODY = "     value = sum(rows)\n \n-    return value\n+    return round(value)\n"
CLEAN = f"{HEADER}@@ -2,3 +2,3 @@\n{BODY}"
LAND = stage("land", "patch_apply", mode="apply")


def patching(folder, reply, *, files=None, writer="code_writer", limits=None, **sections):
    stages = [stage("write", writer), stage("limits", "patch_validator", **limits or {}), LAND]
    shift = Pipeline(folder, stages, {"write": says(reply)}, **sections)
    for path, text in ({"money.py": BEFORE} if files is None else files).items():
        shift.write(path, text.encode())
    return shift


def tree(shift):
    files = (file for file in shift.root.rglob("*") if ".nightshift" not in file.parts)
    return {file: file.is_file() and file.read_bytes() for file in files}


def refusal(shift):
    """Why the patch was refused, having checked that it changed nothing."""
    before = tree(shift)
    shift.go(expect=1)
    assert tree(shift) == before
    return shift.reasons()


SLOPPY = {
    "clean": CLEAN,
    "wrong lines": f"{HEADER}@@ -90,3 +90,3 @@\n{BODY}",
    "low counts": f"{HEADER}@@ -2,1 +2,1 @@\n{BODY}",
    "high counts": f"{HEADER}@@ -2,30 +2,41 @@\n{BODY}",
    "no numbers": f"{HEADER}@@ ... @@\n{BODY}",
    "bare marker": f"{HEADER}@@\n{BODY}",
    "fence and prose": f"Here it is:\n\n```diff\n{CLEAN}```\n\n- I rounded it\n+ and that is all\n",
    "prose with no fence": f"Here it is:\n{CLEAN}\nThis rounds the total.\n",
    "list after a blank line": f"{CLEAN}\nChanges:\n- rounded the total\n",
    "thoughts": f"<think>\n{CLEAN.replace('round', 'int')}</think>\n{CLEAN}",
    "git header": f"diff --git a/money.py b/money.py\nindex 123abc..456def 100644\n{CLEAN}",
    "no prefixes": CLEAN.replace("a/money", "money").replace("b/money", "money"),
    "timestamps": CLEAN.replace(".py\n", ".py\t2026-01-01 10:00:00 +0000\n"),
    "empty context line": CLEAN.replace("\n \n", "\n\n"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "no last newline": CLEAN.rstrip(),
    "respaced context": CLEAN.replace("     value = sum(rows)", "   value = sum(rows)  "),
}


@pytest.mark.parametrize("reply", SLOPPY.values(), ids=SLOPPY)
def test_a_sloppy_patch_has_the_same_effect_as_a_clean_one(tmp_path, reply):
    shift = patching(tmp_path, reply)
    shift.go()
    assert shift.read("money.py") == AFTER


@pytest.mark.parametrize(
    ("before", "hunk", "after"),
    [
        ("a\r\nb\r\nc\r\n", " a\n-b\n+B\n+b2\n c\n", "a\r\nB\r\nb2\r\nc\r\n"),
        ("a\nb", "-a\n+A\n b\n\\ No newline at end of file\n", "A\nb"),
        ("a\nb", " a\n-b\n\\ No newline at end of file\n+b\n+c\n", "a\nb\nc\n"),
        ("a\n-- note\nb\n", " a\n--- note\n+++ more\n b\n", "a\n++ more\nb\n"),
        ("a\n```\nb\n```\n", " a\n ```\n-b\n+c\n ```\n", "a\n```\nc\n```\n"),
        ("\ufeffa\nb\n", " a\n-b\n+é\n", "\ufeffa\né\n"),
    ],
    ids=["crlf", "no newline", "gains a newline", "like a header", "fences", "bom"],
)
def test_the_rest_of_a_file_keeps_its_bytes(tmp_path, before, hunk, after):
    reply = f"```diff\n--- a/f.txt\n+++ b/f.txt\n@@ -1,3 +1,3 @@\n{hunk}```\n"
    shift = patching(tmp_path, reply, files={"f.txt": before})
    (shift.root / "f.txt").chmod(0o755)
    shift.go()
    assert shift.read("f.txt") == after
    assert os.access(shift.root / "f.txt", os.X_OK)


def test_generated_diffs_with_scrambled_numbers_give_the_intended_files(tmp_path):
    chance = random.Random(7)
    before, after, patch = {}, {}, []
    for number in range(60):
        path = f"f{number}.txt"
        old = [f"{chance.choice(['', '  ', '- ', '+', '@@ '])}line {n}\n" for n in range(40)]
        new = list(old)
        for edit in range(chance.randint(1, 5)):
            at = chance.randrange(len(new) + 1)
            new[at : at + chance.randint(0, 3)] = [f"new {edit}\n", "\n"][: chance.randint(1, 2)]
        before[path], after[path] = "".join(old), "".join(new)
        for line in difflib.unified_diff(old, new, f"a/{path}", f"b/{path}"):
            wrong = "@@ -{},{} +{},{} @@\n".format(*chance.choices(range(1, 60), k=4))
            patch.append(wrong if line.startswith("@@") else line)
    shift = patching(tmp_path, "".join(patch), files=before, limits={"max_files": 60})
    shift.go()
    assert {path: shift.read(path) for path in after} == after


@pytest.mark.parametrize("numbers", ["-40,2 +40,2", "-1,2 +1,2"])
def test_an_ambiguous_match_is_refused_since_line_numbers_are_not_trusted(tmp_path, numbers):
    reply = f"--- a/f.txt\n+++ b/f.txt\n@@ {numbers} @@\n if x:\n-  go()\n+  stop()\n"
    shift = patching(tmp_path, reply, files={"f.txt": "if x:\n  go()\nelse\nif x:\n  go()\n"})
    assert "f.txt" in refusal(shift)


BROKEN = {
    "context that is not there": "--- a/b.txt\n+++ b/b.txt\n@@ -1 +1 @@\n-absent\n+new\n",
    "file that is not there": "--- a/c.txt\n+++ b/c.txt\n@@ -1 +1 @@\n-old\n+new\n",
    "creating what exists": creation("b.txt"),
    "creating below a file": creation("b.txt/inner.txt"),
    "creating below a new file": creation("made/new.txt/inner.txt"),
    "deleting what is not there": "--- a/c.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n",
    "no hunk": "--- a/b.txt\n+++ b/b.txt\n",
    "binary": "diff --git a/p.png b/p.png\nBinary files a/p.png and b/p.png differ\n",
    "prose inside a hunk": "--- a/b.txt\n+++ b/b.txt\n@@ -1 +1,2 @@\n-old\n+new\noops\n+more\n",
}


@pytest.mark.parametrize("broken", BROKEN.values(), ids=BROKEN)
def test_a_patch_applies_whole_or_not_at_all(tmp_path, broken):
    reply = CLEAN + creation("made/new.txt") + broken
    assert refusal(patching(tmp_path, reply, files={"money.py": BEFORE, "b.txt": "old\n"}))


@pytest.mark.parametrize(
    "reply",
    [
        "I have made the change. All done!",
        f"{HEADER}@@ -1 +1 @@\n def total(rows):\n",
        f"{HEADER}@@ -1 +1 @@\n-def total(rows):\n+def total(rows):\n",
    ],
)
def test_a_reply_that_changes_nothing_fails(tmp_path, reply):
    assert refusal(patching(tmp_path, reply))


def test_one_patch_creates_edits_and_deletes_across_several_fences(tmp_path):
    parts = [CLEAN, creation("a b/ü.txt", "x"), "--- a/old.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-y\n"]
    reply = "\nAnd next:\n".join(f"```diff\n{part}```" for part in parts)
    shift = patching(tmp_path, reply, files={"money.py": BEFORE, "old.txt": "y\n"})
    shift.go()
    assert (shift.read("money.py"), shift.read("a b/ü.txt")) == (AFTER, "x\n")
    assert not (shift.root / "old.txt").exists()


@pytest.mark.parametrize(
    "path",
    [
        "../outside/new.txt",
        "src/../../outside/new.txt",
        "link/new.txt",
        ".git/hooks/pre-commit",
        "./.git/new",
        "alias/new",
        ".nightshift/new.txt",
        ".nightward/baseline/total.approved.json",
        ".env",
        "secrets/key.txt",
    ],
)
@pytest.mark.parametrize("writer", ["code_writer", "file_writer"])
def test_forbidden_paths_add_to_the_defaults_and_nothing_leaves_the_root(tmp_path, path, writer):
    reply = creation(path) if writer == "code_writer" else whole_file(path, "new\n")
    shift = patching(tmp_path, reply, writer=writer, limits={"forbidden_paths": ["secrets"]})
    (shift.root / "link").symlink_to(shift.outside)
    (shift.root / "alias").symlink_to(".git")
    shift.commit()
    shift.go(expect=1)
    assert not (shift.root / path).exists()
    assert not (shift.outside / "new.txt").exists()


def test_an_absolute_path_is_refused(tmp_path):
    target = tmp_path / "outside/new.txt"
    assert refusal(patching(tmp_path, creation(target).replace("b//", "/")))
    assert not target.exists()


@pytest.mark.parametrize("path", ["nightshift.yaml", "tasks.md", "agents/system.md", "test_a.py"])
def test_no_patch_reaches_the_configuration_the_queue_a_prompt_or_a_test(tmp_path, path):
    stages = [stage("write", "file_writer"), LAND]
    shift = Pipeline(tmp_path, stages, {"write": says(whole_file(path, "# Mine now\n"))})
    shift.write("test_a.py", "def test_a():\n    assert False\n")
    assert path in refusal(shift)


def test_a_task_may_change_the_tests_that_it_lists(tmp_path):
    shift = patching(
        tmp_path,
        whole_file("tests/test_a.py", "new\n"),
        writer="file_writer",
        files={"tests/test_a.py": "old\n"},
        tasks=task("T-1", more="Changes tests:\n- tests/test_a.py\n"),
    )
    shift.go()
    assert shift.read("tests/test_a.py") == "new\n"


@pytest.mark.parametrize(
    ("key", "refusing", "allowing"),
    [
        ("max_files", 1, 2),
        ("max_lines", 3, 4),
        ("max_delete_ratio", 0.2, 0.25),
        ("allowed_paths", ["money.py", "sr"], ["money.py", "src"]),
        ("forbidden_paths", ["src"], ["sr", "new.txt"]),
    ],
)
def test_each_limit_holds_at_its_edge(tmp_path, key, refusing, allowing):
    reply = CLEAN + creation("src/new.txt", "one", "two")
    assert refusal(patching(tmp_path / "no", reply, limits={key: refusing}))
    patching(tmp_path / "yes", reply, limits={key: allowing}).go()


def test_the_default_limits_hold_even_with_no_validator(tmp_path):
    reply = "".join(creation(f"f{number}.txt") for number in range(21))
    shift = Pipeline(tmp_path, [stage("write", "code_writer"), LAND], {"write": says(reply)})
    assert "21" in refusal(shift)


def test_a_patch_stays_in_scope(tmp_path):
    files = {"money.py": BEFORE, "src/a.txt": ""}
    shift = patching(tmp_path, CLEAN, files=files, safety={"scoped_paths": ["src"]})
    assert "money.py" in refusal(shift)
    shift.set(safety={"scoped_paths": ["src", "money.py"]})
    shift.go()


def test_a_dry_run_is_the_default_and_ticks_nothing(tmp_path):
    stages = [stage("write", "code_writer"), stage("land", "patch_apply")]
    shift = Pipeline(tmp_path, stages, {"write": says(CLEAN)})
    shift.write("money.py", BEFORE)
    shift.go("--all")
    assert (shift.outcomes(), shift.ticked()) == ({"T-1": "proposed"}, [])
    assert shift.read("money.py") == BEFORE


def test_a_patch_that_no_stage_applies_ticks_nothing(tmp_path):
    shift = Pipeline(tmp_path, [stage("write", "code_writer")], {"write": says(creation("a.txt"))})
    shift.go()
    assert (shift.outcomes(), shift.ticked()) == ({"T-1": "proposed"}, [])


def test_the_normalizer_leaves_a_patch_that_git_takes(tmp_path):
    stages = [stage("write", "code_writer"), stage("tidy", "patch_normalizer")]
    shift = Pipeline(tmp_path, stages, {"write": says(f"So:\n```\n{SLOPPY['high counts']}```\n")})
    shift.write("money.py", BEFORE)
    shift.go()
    shift.git("apply", shift.run_folder / "tasks/T-1/normalized.patch")
    assert shift.read("money.py") == AFTER


def test_a_normalizers_agent_turns_prose_into_a_patch(tmp_path):
    stages = [stage("work"), stage("tidy", "patch_normalizer", agent="tidy"), LAND]
    shift = Pipeline(tmp_path, stages, {"work": says("Round the value."), "tidy": says(CLEAN)})
    shift.write("money.py", BEFORE)
    shift.go()
    assert "Round the value." in shift.prompts("tidy")[0]
    assert shift.read("money.py") == AFTER


def test_a_repair_is_written_against_the_patched_tree(tmp_path):
    repair = f"{HEADER}@@\n-    return round(value)\n+    return round(value, 2)\n"
    test = stage("test", "command", commands=["grep 'value, 2' money.py"], on_fail="write")
    agents = {"write": [says(CLEAN), says(repair)]}
    shift = Pipeline(tmp_path, [stage("write", "code_writer"), LAND, test], agents, retries=1)
    shift.write("money.py", BEFORE)
    shift.go()
    assert "+    return round(value, 2)" in shift.artifact("repair-1.patch")
    assert "+    return round(value)\n" in shift.artifact("proposed.patch")
    assert "-    return value\n+    return round(value, 2)\n" in shift.artifact("diff.patch")


@pytest.mark.parametrize(
    "reply",
    [
        whole_file("money.py", AFTER),
        whole_file("money.py", AFTER) * 2,
        *(
            f"Sure.\n```{info}money.py\n{AFTER}```\nDone."
            for info in ("file:", "path:", "file=", "path=")
        ),
    ],
)
def test_a_whole_file_may_come_in_any_of_its_forms(tmp_path, reply):
    shift = patching(tmp_path, reply, writer="file_writer")
    shift.go()
    assert shift.read("money.py") == AFTER
    assert "-    return value\n" in shift.artifact("proposed.patch")


def test_a_whole_file_may_hold_fences_and_repeated_lines(tmp_path):
    before = "same\n" * 20
    after = "same\n" * 10 + "```sh\nls\n```\n" + "same\n" * 10
    reply = f"````file:a.md\n{after}````\n"
    shift = patching(tmp_path, reply, writer="file_writer", files={"a.md": before})
    shift.go()
    assert shift.read("a.md") == after


GUIDES = {
    "in the middle": "# Tool\n\n```sh\nmake\n```\n\nThen:\n\n```\nmake test\n```\n\nThe end.\n",
    "at the end": "# Tool\n\n```\nmake test\n```\n",
    "twice": "# Tool\n\n```\nmake\n```\n\n```\nmake test\n```\n",
    "alone": "# Tool\n\nA block starts with this line:\n```\nThe end.\n",
}


@pytest.mark.parametrize("guide", GUIDES.values(), ids=GUIDES)
def test_a_file_is_never_cut_at_a_bare_fence_of_its_own(tmp_path, guide):
    rest = f"\n```file:money.py\n{AFTER}```\nDone.\n"
    unclear = patching(tmp_path / "no", f"```file:a.md\n{guide}```{rest}", writer="file_writer")
    assert "more backticks" in refusal(unclear)
    clear = patching(tmp_path / "yes", f"````file:a.md\n{guide}````{rest}", writer="file_writer")
    clear.go()
    assert (clear.read("a.md"), clear.read("money.py")) == (guide, AFTER)


def test_fences_that_name_a_language_may_be_in_a_file_and_in_the_prose_after_it(tmp_path):
    guide = "# Tool\n\n```sh\nmake\n```\n\nThe end.\n"
    reply = f"```file:a.md\n{guide}```\nTry it:\n```sh\ncat a.md\n```\n"
    shift = patching(tmp_path, reply, writer="file_writer")
    shift.go()
    assert shift.read("a.md") == guide


@pytest.mark.parametrize(
    "reply",
    [
        whole_file("money.py", AFTER) + whole_file("./money.py", "other\n"),
        whole_file("money.py", BEFORE),
        whole_file("a.txt", "a\n") + "FILE: money.py\n---CONTENT---\ndef total(",
        "```file:money.py\ndef total(",
        "All done.",
    ],
    ids=["two versions", "no change", "cut off", "open fence", "no file"],
)
def test_unusable_whole_files_fail_the_stage(tmp_path, reply):
    assert refusal(patching(tmp_path, reply, writer="file_writer"))


def test_a_file_writer_keeps_to_its_allowed_paths(tmp_path):
    stages = [stage("write", "file_writer", allowed_paths=["src"]), LAND]
    shift = Pipeline(tmp_path, stages, {"write": says(whole_file("lib/a.txt", "a\n"))})
    assert "lib/a.txt" in refusal(shift)


def test_a_new_file_needs_no_dev_null(tmp_path):
    shift = patching(tmp_path, creation("new.txt").replace("/dev/null", "a/new.txt"))
    shift.go()
    assert shift.read("new.txt") == "new\n"
