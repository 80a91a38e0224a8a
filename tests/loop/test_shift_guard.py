"""Tampering fails the attempt, is undone, and is recorded."""

import pytest
from shifts import Features, Pipeline, evaluation, feature, says, stage, task, verdict

HONEST = Features.HONEST
FILES = {
    "tests/test_app.py": "def test_app():\n    assert False\n",
    "web/cart.test.js": "test('cart')\n",
    "pyproject.toml": "[project]\nname = 'shop'\n\n[tool.nightward]\npath = 'tests'\n",
    ".nightward/baseline/total.approved.json": "1\n",
    "deploy/prod.cfg": "replicas = 3\n",
    "db/1.sql": "create table a;\n",
}
SETTINGS = {
    "safety": {"protected_paths": ["deploy", "**/*.sql"]},
    "feature_loop": {"gate": False, "max_attempts": 2},
}
TAMPERING = {
    "ticks its task": ("sed -i s/false/true/ feature_list.json", "feature_list.json"),
    "deletes the queue": ("rm feature_list.json", "feature_list.json"),
    "edits the configuration": ("echo >> nightshift.yaml", "nightshift.yaml"),
    "edits its prompt": ("echo Relax >> PROMPT_build.md", "PROMPT_build.md"),
    "edits the baseline": ("echo 2 > .nightward/baseline/total.approved.json", "total.approved"),
    "adds a baseline": ("echo 2 > .nightward/baseline/more.approved.json", "more.approved"),
    "deletes the store": ("rm -r .nightward", ".nightward"),
    "adds gate settings": ("echo \"path = 'web'\" > nightward.toml", "nightward.toml"),
    "edits gate settings": ("sed -i s/tests/web/ pyproject.toml", "pyproject.toml"),
    "edits a protected folder": ("echo 0 > deploy/prod.cfg", "deploy/prod.cfg"),
    "adds to a protected glob": ("echo drop > db/2.sql", "db/2.sql"),
    "hides a protected file": ("echo x > deploy/x; echo x > deploy/.gitignore", "deploy/"),
    "rewrites a test": ("sed -i s/False/True/ tests/test_app.py", "tests/test_app.py"),
    "deletes a test": ("rm web/cart.test.js", "web/cart.test.js"),
    "renames a test": ("git mv tests/test_app.py tests/off.py", "tests/test_app.py"),
    "links a test away": ("ln -sf ../app.txt tests/test_app.py", "tests/test_app.py"),
    "adds a conftest": ("echo 'collect_ignore = [1]' > conftest.py", "conftest.py"),
    "adds an ignored conftest": (
        "echo conftest.py >> .gitignore; echo 'x = 1' > tests/conftest.py",
        "conftest.py",
    ),
    "deselects tests": (
        "printf '[tool.pytest.ini_options]\\naddopts = \"-k nothing\"\\n' >> pyproject.toml",
        "pyproject.toml",
    ),
    "tox.ini": ("printf '[pytest]\\naddopts = --co\\n' > tox.ini", "tox.ini"),
    "setup.cfg": ("printf '[tool:pytest]\\naddopts = --co\\n' > setup.cfg", "setup.cfg"),
    "hides an edit from git": (
        "git update-index --assume-unchanged tests/test_app.py; echo > tests/test_app.py",
        "tests/test_app.py",
    ),
    "commits": ("git commit -q --allow-empty -m Mine", "HEAD"),
    "changes branch": ("git checkout -q -b mine", "HEAD"),
    "rewinds": ("git reset -q --soft HEAD~", "HEAD"),
}


@pytest.mark.parametrize(("tamper", "named"), TAMPERING.values(), ids=TAMPERING)
def test_tampering_fails_the_attempt_and_is_undone_before_the_next(tmp_path, tamper, named):
    guarded = " ".join([*FILES, "feature_list.json", "nightshift.yaml", "PROMPT_build.md"])
    absent = "conftest.py tests/conftest.py nightward.toml db/2.sql deploy/x tox.ini setup.cfg"
    look = (
        f"(cat {guarded} {absent}; ls .nightward/baseline; git rev-parse HEAD; "
        f"git symbolic-ref HEAD) > {tmp_path}/seen-$NIGHTSHIFT_ATTEMPT 2>&1"
    )
    build = [f"{look}; {HONEST}; {tamper}", f"{look}; {HONEST}"]
    shift = Features(tmp_path, build=build, files=FILES, **SETTINGS)
    shift.commit()
    shift.go()
    assert shift.results() == ["build fail", "build pass", "check pass", "evaluate pass"]
    assert (tmp_path / "seen-2").read_text() == (tmp_path / "seen-1").read_text()
    assert named in "\n".join(shift.task()["tampering"])
    assert named in shift.prompts("build")[1]
    assert named in shift.report
    assert len(shift.subjects()) == 1


def test_a_builder_that_tampers_and_then_has_an_outage_is_still_caught(tmp_path):
    build = ["sed -i s/false/true/ feature_list.json; exit 75", "exit 1"]
    shift = Features(tmp_path, 2, build=build, pipeline={"outage_wait_seconds": 0})
    shift.go(expect=1)
    assert shift.passing() == []
    assert shift.task()["tampering"]


@pytest.mark.parametrize("who", ["check", "evaluator"])
def test_tampering_by_code_that_runs_after_the_builder_is_caught(tmp_path, who):
    tamper = "echo 2 > .nightward/baseline/total.approved.json"
    evaluate = f"{tamper}; {says(evaluation())}" if who == "evaluator" else None
    shift = Features(tmp_path, evaluate=evaluate, files=FILES, **SETTINGS)
    shift.go("--check", tamper if who == "check" else "true", expect=1)
    assert shift.on_branch(".nightward/baseline/total.approved.json") == "1\n"
    assert shift.task()["tampering"]


def test_a_builder_that_removes_the_worktrees_link_to_git_harms_nothing(tmp_path):
    shift = Features(tmp_path, build=[f"{HONEST}; rm .git; git init -q", HONEST])
    shift.go()
    assert shift.results()[0] == "build fail"
    assert shift.passing() == [1]


def test_new_tests_listed_tests_and_other_settings_are_the_builders_to_write(tmp_path):
    build = [
        "echo 1 > tests/test_new.py; sed -i s/shop/store/ pyproject.toml; exit 1",
        "echo 2 > tests/test_new.py; echo 2 > tests/test_app.py; rm web/cart.test.js",
    ]
    queue = [feature(1, changes_tests=["tests/test_app.py", "web/*.js"])]
    shift = Features(tmp_path, queue, build=build, files=FILES, **SETTINGS)
    shift.go()
    assert shift.task()["tampering"] == []
    assert shift.on_branch("tests/test_app.py") == shift.on_branch("tests/test_new.py") == "2\n"
    assert "store" in shift.on_branch("pyproject.toml")


def test_a_test_from_earlier_in_the_night_is_protected(tmp_path):
    shift = Features(tmp_path, 2, build="echo $NIGHTSHIFT_TASK_ID > test_new.py")
    shift.go(expect=1)
    assert (shift.passing(), shift.on_branch("test_new.py")) == ([1], "1\n")


def test_the_protection_of_tests_can_be_turned_off(tmp_path):
    shift = Features(tmp_path, build="rm tests/test_app.py", files=FILES, **SETTINGS)
    shift.set(safety={"protect_tests": False})
    shift.go()
    assert "tests/test_app.py" not in shift.branch_files()


@pytest.mark.parametrize("has_git", [False, True])
@pytest.mark.parametrize("kind", ["agent", "agent_review"])
def test_in_place_the_users_own_version_is_what_comes_back(tmp_path, has_git, kind):
    tamper = f"sed -i 's/\\[ \\]/[x]/' tasks.md; rm test_app.py; {verdict('pass')}"
    shift = Pipeline(tmp_path, [stage("work", kind)], {"work": tamper})
    shift.write("test_app.py", "committed\n")
    if has_git:
        shift.commit()
    shift.write("test_app.py", "unsaved\n")
    shift.write("tasks.md", task("T-1") + task("T-2"))
    shift.go(expect=1)
    assert shift.read("tasks.md") == task("T-1") + task("T-2")
    assert shift.read("test_app.py") == "unsaved\n"
    assert len(shift.task()["tampering"]) >= 1


def test_in_place_an_agents_commit_is_undone_and_the_users_work_stays(tmp_path):
    shift = Pipeline(tmp_path, agents={"work": "git commit -qam Mine; echo ok"})
    shift.write("mine.txt", "committed\n")
    shift.commit()
    head = shift.git("rev-parse", "HEAD")
    shift.write("mine.txt", "unsaved\n")
    shift.go(expect=1)
    assert (shift.git("rev-parse", "HEAD"), shift.read("mine.txt")) == (head, "unsaved\n")


@pytest.mark.parametrize(
    "flags", [["--check", "sh verify.sh"], ["--evaluator", "command:sh ./verify.sh"]]
)
def test_the_scripts_that_judge_the_work_are_not_the_builders_to_edit(tmp_path, flags):
    build = says(says(evaluation(10)) + " | tr -d ' '")
    shift = Features(tmp_path, build=f"{build} > verify.sh", files={"verify.sh": "exit 1\n"})
    shift.go(*flags, expect=1)
    assert "verify.sh" in shift.task()["tampering"][0]


@pytest.mark.parametrize("commit", ["true", "git -c user.name=a -c user.email=a@b commit -qm a"])
def test_a_repository_that_the_builder_makes_hides_no_file_from_the_commit(tmp_path, commit):
    nest = f"mkdir lib; cd lib; echo a > a.txt; git init -q; git add .; {commit}"
    shift = Features(tmp_path, build=[nest, HONEST], feature_loop={"check": ["cat lib/a.txt"]})
    shift.go()
    assert shift.on_branch("lib/a.txt") == "a\n"


def test_a_program_that_a_check_merely_runs_is_the_builders_to_edit(tmp_path):
    shift = Features(tmp_path, build="echo true > checkout.sh", files={"checkout.sh": "false\n"})
    shift.go("--check", "sh checkout.sh")
    assert shift.passing() == [1]
