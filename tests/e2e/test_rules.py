"""Each rule quiets what it is asked to and nothing else, in whatever order rules are written."""

import random
import uuid

import pytest
from capturing import ID_A, ID_B, gate, payloads, write_rules, write_values

from harness import changes

STAMP = "2024-01-02T03:04:05"
ROWS = "[{'id': 1, 'n': 'a'}, {'id': 2, 'n': 'b'}]"
NEAR = "tolerance = { abs = 0.01 }"
# For each behavior: its rules, the approved value, one that is the same, and one that is not.
CASES = {
    "siblings": (
        ["path = '$.u.id', mask = true"],
        "{'u': {'id': 5, 'role': 'a'}}",
        "{'u': {'id': 6, 'role': 'a'}}",
        "{'u': {'id': 5, 'role': 'b'}}",
    ),
    "length": (
        ["path = '$.rows[*].seq', mask = true"],
        "{'rows': [{'seq': 8}, {'seq': 9}]}",
        "{'rows': [{'seq': 1}, {'seq': 2}]}",
        "{'rows': [{'seq': 8}]}",
    ),
    "presence": (["path = '$..at', mask = '<AT>'"], "[{'at': 1}]", "[{'at': object()}]", "[{}]"),
    "filter": (
        ["path = '$[?@.n == \"a\"].id', mask = true"],
        ROWS,
        ROWS.replace("1", "7"),
        ROWS.replace("2", "7"),
    ),
    "pattern": (
        [r"mask = '<N>', pattern = '(?<=job-)\d+'"],
        "['job-1 of 5']",
        "['job-22 of 5']",
        "['job-1 of 6']",
    ),
    "references": (
        ["path = '$.users[*].id', number = true", "path = '$.owner', number = true"],
        f"{{'users': [{{'id': '{ID_A}'}}, {{'id': '{ID_B}'}}], 'owner': '{ID_B}'}}",
        f"{{'users': [{{'id': '{ID_B}'}}, {{'id': '{ID_A}'}}], 'owner': '{ID_A}'}}",
        f"{{'users': [{{'id': '{ID_A}'}}, {{'id': '{ID_B}'}}], 'owner': '{ID_A}'}}",
    ),
    "lost id": (["path = '$[*]', number = true"], "[uuid4()]", "[uuid4()]", "[None]"),
    "id keys": (
        ["path = \"$['!map'][*][0]\", number = true"],
        "{uuid4(): 5, uuid4(): 7}",
        "{uuid4(): 7, uuid4(): 5}",
        "{uuid4(): 5, uuid4(): 8}",
    ),
    "keep": (
        ["path = '$.due', keep = true"],
        f"{{'due': '{STAMP}', 'now': '{STAMP}'}}",
        f"{{'due': '{STAMP}', 'now': '2030-01-01T00:00:00'}}",
        f"{{'due': '2024-01-29T03:04:05', 'now': '{STAMP}'}}",
    ),
    "duplicates": (["unordered = true"], "[1, 1, 2]", "[2, 1, 1]", "[1, 2, 2]"),
    "inner order": (["unordered = true"], "[[1, 2], [3]]", "[[3], [1, 2]]", "[[2, 1], [3]]"),
    "key": (["key = 'id'"], ROWS, ROWS, f"{ROWS}[::-1]"),
    "key in any order": (["key = 'id', unordered = true"], ROWS, f"{ROWS}[::-1]", f"{ROWS}[:1]"),
    "mask, then sort": (
        ["unordered = true", "path = '$[*].id', mask = true"],
        ROWS,
        "[{'id': 1, 'n': 'b'}, {'id': 2, 'n': 'a'}]",
        "[{'id': 1, 'n': 'a'}, {'id': 2, 'n': 'a'}]",
    ),
    "sort, then number": (
        ["path = '$[*].id', number = true", "unordered = true"],
        "[{'id': uuid4(), 'n': 1}, {'id': uuid4(), 'n': 2}]",
        "[{'id': uuid4(), 'n': 2}, {'id': uuid4(), 'n': 1}]",
        "[{'id': UUID(int=1), 'n': n} for n in (1, 2)]",
    ),
    "filter on a masked field": (
        ["path = '$[?@.n == \"a\"].id', number = true", "path = '$[*].n', mask = true"],
        ROWS,
        ROWS.replace("1", "7"),
        ROWS.replace("2", "7"),
    ),
    "two masks": (["path = '$[0]', mask = 'x'", "path = '$[0]', mask = 'y'"], "[1]", "[2]", "[]"),
    "abs": ([NEAR], "{'v': 0.3}", "{'v': 0.1 + 0.2}", "{'v': 0.32}"),
    "rel": (["tolerance = { rel = 0.01 }"], "[1e6, 1.0]", "[1.005e6, 1.0]", "[1e6, 1.02]"),
    "only there": ([f"path = '$[0]', {NEAR}"], "[1.0, 1.0]", "[1.001, 1.0]", "[1.0, 1.001]"),
    "nearest": (
        [NEAR, "path = '$[1]', tolerance = {}"],
        "[1.0, 1.0]",
        "[1.001, 1.0]",
        "[1, 1.001]",
    ),
    "decimal": ([NEAR], "Decimal('1.50')", "Decimal('1.501')", "1.5"),
    "integer": ([NEAR], "7", "7.0", "'7'"),
    "big": ([NEAR], "2 ** 64", "2 ** 64", "2 ** 64 + 1"),
    "nan or zero": ([NEAR], "float('nan')", "float('nan')", "0.0"),
    "nan or null": ([NEAR], "float('nan')", "float('nan')", "None"),
    "infinity": (["tolerance = { rel = 1 }"], "float('inf')", "float('inf')", "1e308"),
    "noise in the sort": (
        [NEAR, "unordered = true"],
        "[(1.0, 'a'), (1.001, 'b')]",
        "[(1.001, 'a'), (1.0, 'b')]",
        "[(1.0, 'a'), (1.001, 'a')]",
    ),
    "noise in the sort of numbered rows": (
        [NEAR, "unordered = true", "path = '$[*].id', number = true"],
        "[{'amount': 1.0, 'id': 5, 'n': 'a'}, {'amount': 1.001, 'id': 6, 'n': 'b'}]",
        "[{'amount': 1.001, 'id': 5, 'n': 'a'}, {'amount': 1.0, 'id': 6, 'n': 'b'}]",
        "[{'amount': 1.0, 'id': 5, 'n': 'a'}, {'amount': 1.001, 'id': 5, 'n': 'b'}]",
    ),
}
RULES = [f"behaviors = '{name}', {rule}" for name, (rules, *_) in CASES.items() for rule in rules]


def write_column(project, column):
    write_values(project, {name: case[column] for name, case in CASES.items()})


@pytest.fixture
def ruled(project):
    write_rules(project, RULES)
    write_column(project, 1)
    project.approve_all()
    return project


def test_rules_quiet_their_noise_in_any_order(ruled):
    write_column(ruled, 2)
    for rules in (RULES, RULES[::-1], random.Random(1).sample(RULES, len(RULES))):
        write_rules(ruled, rules)
        status = ruled.run()
        assert (changes(status), status["boundary"]) == ({}, "intact")


def test_rules_hide_nothing_else(ruled):
    write_column(ruled, 3)
    assert changes(ruled.run()) == dict.fromkeys(CASES, "CHANGED")
    assert '$.u.role  "a" → "b"' in ruled.nightward("review", "siblings").stdout
    stored = payloads(ruled)
    assert stored["length"] == {"rows": [{"seq": "<MASKED>"}] * 2}
    assert stored["references"] == {
        "owner": "<ID 1>",
        "users": [{"id": "<ID 2>"}, {"id": "<ID 1>"}],
    }
    assert stored["keep"] == {"due": STAMP, "now": "<TIMESTAMP>"}


def forest(rng):
    """Each node's label and parent. Two labels only, so that many records look alike."""
    size = rng.randrange(2, 10)
    return [(rng.choice("ab"), rng.choice([None, *range(index)])) for index in range(size)]


def shape(nodes, parent=None):
    """Equal exactly for forests that differ only in their ids and their order."""
    children = ((index, label) for index, (label, above) in enumerate(nodes) if above == parent)
    return sorted((label, shape(nodes, index)) for index, label in children)


def as_records(nodes, rng):
    ids = [str(uuid.UUID(int=rng.getrandbits(128))) for _ in nodes]
    rows = [
        {"id": id_, "label": label, "parent": None if parent is None else ids[parent]}
        for id_, (label, parent) in zip(ids, nodes, strict=True)
    ]
    return rng.sample(rows, len(rows))


def test_unordered_numbered_records_change_exactly_when_their_references_do(project):
    rng = random.Random(4)
    write_rules(project, ["path = \"$[*]['id', 'parent']\", number = true", "unordered = true"])
    approved = {f"forest{index}": forest(rng) for index in range(400)}
    rewired = {
        name: [*nodes[:-1], (nodes[-1][0], rng.choice([None, *range(len(nodes) - 1)]))]
        for name, nodes in approved.items()
    }
    different = [name for name in approved if shape(approved[name]) != shape(rewired[name])]
    assert 100 < len(different) < 350

    def write(forests):
        write_values(project, {name: as_records(nodes, rng) for name, nodes in forests.items()})

    write(approved)
    project.approve_all()
    write(approved)
    assert changes(project.run()) == {}
    write(rewired)
    assert changes(project.run()) == dict.fromkeys(different, "CHANGED")


def test_rules_are_chosen_by_glob_and_group(project):
    rules = ["behaviors = ['tax[*]', 'f?e']", "group = 'g'", "behaviors = 'both*', group = 'h'"]
    write_rules(project, [f"{rule}, mask = true" for rule in rules])
    groups = {"tax[de]": None, "taxi": None, "fee": None, "x": "g", "y": "h", "both": "h"}
    project.captures(
        *(f"behavior({name!r}, 1, group={group!r})" for name, group in groups.items()),
        "behavior('tax[raw]', 1, scrub=False)",
    )
    project.approve_all()
    kept = [name for name, payload in payloads(project).items() if payload == 1]
    assert sorted(kept) == ["tax[raw]", "taxi", "y"]


def test_a_key_makes_the_diff_follow_items(project):
    write_rules(project, ["key = 'sku'"])
    write_values(project, {"cart": [{"sku": "a", "n": 1}, {"sku": "b", "n": 2}]})
    project.approve_all()
    write_values(project, {"cart": [{"sku": "b", "n": 3}]})
    project.run()
    lines = project.nightward("review").stdout.splitlines()
    assert [line for line in lines if "→" in line] == ['  ~ $[0].n (sku "b")  2 → 3  (+1)']


def test_masks_are_counted_and_named_and_an_idle_rule_is_reported(project):
    write_rules(project, ["path = '$.rows[*].seq', mask = true", "path = '$.typo', mask = true"])
    project.write("conftest.py", "from nightward import scrub\nscrub.register('absent', 'x')\n")
    write_values(project, {"a": {"rows": [{"seq": 1}, {"seq": 2}], "at": STAMP}, "b": 1})
    output = project.nightward("run").stdout.splitlines()
    assert [line for line in output if line.startswith(("masked", "a rule"))] == [
        "masked: 3 values in 1 behavior",
        "a rule matched nothing: register(r'absent') in conftest.py",
        "a rule matched nothing: mask at $.typo in every behavior",
    ]
    assert project.status()["masked"] == {"values": 3, "behaviors": 1}
    assert "masked, so unguarded: $.at, $.rows[*].seq" in project.nightward("review").stdout


def test_rules_in_code_reach_their_folder_and_are_part_of_the_policy(project):
    rules = """
        from nightward import scrub
        scrub.register_field("token")
        scrub.register(r"(job)-\\d+", r"\\1-<N>")
        scrub.disable_defaults()
    """
    project.write("api/conftest.py", rules)
    value = f"({{'token': 1}}, Login(2), 'job-3', '{STAMP}')"
    imports = "import dataclasses\nLogin = dataclasses.make_dataclass('Login', ['token'])"
    project.captures(f"behavior('in', {value})", imports=imports, path="api/deep/test_in.py")
    project.captures(f"behavior('out', {value})", imports=imports, path="test_out.py")
    project.approve_all()
    hidden = {"token": "<SCRUBBED>"}
    assert payloads(project) == {
        "in": [hidden, {"!type": "Login", **hidden}, "job-<N>", STAMP],
        "out": [{"token": 1}, {"!type": "Login", "token": 2}, "job-3", "<TIMESTAMP>"],
    }
    project.write("api/conftest.py", rules + "    scrub.register_field('absent')\n")
    assert changes(project.run()) == {":policy": "POLICY"}


def test_application_code_cannot_register_a_rule(project):
    project.write("app.py", "from nightward import scrub\nscrub.register_field('total')\n")
    project.captures("import app", "behavior('v', {'total': 1})")
    assert "make the call directly in a conftest.py" in project.nightward("run", expect=1).stdout


def test_a_new_tolerance_hides_nothing_until_it_is_approved(project):
    write_values(project, {"v": 1.0})
    project.approve_all()
    write_rules(project, [NEAR])
    write_values(project, {"v": 1.001})
    assert changes(project.run()) == {":policy": "POLICY", "v": "CHANGED"}
    project.nightward("review")
    project.nightward("approve", ":policy")
    assert (gate(project), payloads(project)) == (0, {"v": 1.0})


@pytest.fixture
def gauge(project):
    """An approved 1.0, within 0.01, that follows the variable V."""
    write_rules(project, [NEAR])
    write_values(project, {"v": "float(os.environ.get('V', 1))"})
    project.approve_all()
    return project


def test_drift_does_not_add_up(gauge):
    stored = gauge.committed_files()
    gauge.env["V"] = "1.008"
    gauge.approve_all()
    assert (gate(gauge), gauge.committed_files()) == (0, stored)
    assert changes(gauge.run(env={"V": "1.016"})) == {"v": "CHANGED"}


def test_a_review_covers_values_within_tolerance_of_the_one_shown(gauge):
    gauge.run(env={"V": "2"})
    gauge.nightward("review")
    gauge.run(env={"V": "2.5"})
    gauge.nightward("approve", "v", expect=2)
    gauge.nightward("review")
    gauge.run(env={"V": "2.501"})
    gauge.nightward("approve", "v")
    assert gate(gauge) == 0


def test_noise_does_not_get_a_value_past_its_rejection(gauge):
    gauge.run(env={"V": "2"})
    gauge.nightward("review")
    gauge.nightward("reject", "v")
    gauge.env["V"] = "2.001"
    gauge.approve_all()
    assert (gauge.status()["changes"][0]["rejected"], payloads(gauge)) == (True, {"v": 1.0})
    assert gauge.run(env={"V": "1.001"})["boundary"] == "intact"


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("path = 'rows[*]', mask = true", "is not a JSONPath"),
        ("path = '$.a'", "it does nothing"),
        ("maks = true", "maks"),
        ("tolerance = { abs = -1 }", "finite and not negative"),
        ("pattern = 'a', keep = true", "`pattern` only narrows `mask`"),
    ],
)
def test_a_bad_rule_stops_the_run_and_names_the_file(project, rule, message):
    write_rules(project, [rule])
    write_values(project, {"v": 1})
    error = project.nightward("run", expect=2).stderr
    assert "pyproject.toml" in error
    assert message in error
