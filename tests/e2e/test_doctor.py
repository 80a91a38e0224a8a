"""`doctor` tells noise from change, and the rules that it writes hide nothing else."""

import re

from capturing import ID_A, ID_B, gate, write_values

from harness import changes

HTTP_DATE = "Tue, 02 Jan 2024 03:04:{:02} GMT"
# The approved value, the captured one, and the mark, path and category of the finding.
FINDINGS = {
    "key": ({"a": 1}, {"a": 1, "b": 2}, "! $.b  structural"),
    "type": ({"a": 1}, {"a": "1"}, "! $.a  structural"),
    "length": ([1], [1, 2], "! $[*]  structural"),
    "hash": ({"sha256": "a1" * 32}, {"sha256": "b2" * 32}, "* $.sha256  content-hash"),
    "epoch": ({"made_at": 1700000000}, {"made_at": 1700000061}, "* $.made_at  date"),
    "http": ([HTTP_DATE.format(5)], [HTTP_DATE.format(9)], "* $[*]  date"),
    "shifted": (
        [{"due_at": 1700000000}, {"due_at": 1710000000}],
        [{"due_at": 1700086400}, {"due_at": 1710086400}],
        "* $[*].due_at ×2  changed",
    ),
    "token": ({"u": "/a?t=a1b2c3d4e5"}, {"u": "/a?t=9z8y7x6w5v"}, "~ $.u  volatile"),
    "shared": (["a1b2c3d4e5", "k1k2k3k4k5"], ["9z8y7x6w5v", "k1k2k3k4k5"], "~ $[*]  volatile"),
    "whole hash": ({"v": "a1" * 16}, {"v": "b2" * 16}, "* $.v  changed"),
    "float": ({"v": 0.3}, {"v": 0.1 + 0.2}, "~ $.v  float-noise"),
    "zero": ({"v": 0.0}, {"v": -0.0}, "~ $.v  float-noise"),
    "json": ({"v": '{"a": 1, "b": 2}'}, {"v": '{"b":2,"a":1}'}, "~ $.v  json-format"),
    "order": ({"v": ["a", "b", "c"]}, {"v": ["c", "a", "b"]}, "* $.v  order-only"),
    "temporary": (
        {"v": "/tmp/pytest-of-a/pytest-3/out.csv"},
        {"v": "/tmp/pytest-of-a/pytest-4/out.csv"},
        "~ $.v  volatile",
    ),
    "price": ({"v": 12.5}, {"v": 13.75}, "* $.v  changed"),
    "accent": ({"v": "caf\u00e9"}, {"v": "cafe\u0301"}, "* $.v  changed"),
}
PRELUDE = """
WORDS = {"alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta"}
N = int(os.environ.get("N", 12))
now, clock = datetime.now, time.perf_counter
def total():
    sum = 0
    for word in WORDS:
        sum += 1 / (ord(word[0]) * len(word) + 0.1)
    return sum
"""
# Noise beside something that follows N, and that must stay guarded.
NOISY = {
    "temporary path": "tmp_path / f'{N}.csv'",
    "temporary folder": "f'wrote {tempfile.mkdtemp(dir=tmp_path)}/{N}.csv'",
    "address": "f'{object()!r} holds {N}'",
    "timing": "{'seconds': clock(), 'rows': N}",
    "log": "f'{now()} took {clock() % 1:.6f}s for {N} rows'",
    "token": "f'/reset?token={secrets.token_hex(12)}&user={N}'",
    "epoch": "{'expires': int(time.time()), 'n': N}",
    "set order": "[*WORDS, N]",
    "float noise": "{'sum': total() * N}",
    "records": "[{'id': uuid4(), 'word': w, 'at': now(), 'n': N} for w in WORDS]",
    "reference": "{'ids': (ids := [uuid4(), uuid4()]), 'owner': ids[N % 2]}",
    "pairs": "[(uuid4(), 5), (uuid4(), N)]",
    "id keys": "{uuid4(): {'n': 5}, uuid4(): {'n': N}}",
    "timing in a tuple": "(clock(), 1200, N)",
    "timing among metrics": "[{'v': clock()}, {'v': 1200}, {'v': N}]",
    "one fixed date": "[{'at': now()}, {'at': datetime(2024, 1, N)}, {'at': now()}]",
    "one missing date": "[{'at': now()}, {'at': None if N == 12 else now()}, {'at': now()}]",
}


def sections(output):
    """The indented lines under each heading."""
    found = re.findall(r"^(\S.*)\n((?:  .*\n)+)", output, re.MULTILINE)
    return {name: [line.strip() for line in lines.splitlines()] for name, lines in found}


def test_doctor_sorts_differences_by_what_they_look_like(project):
    write_values(project, {name: ascii(case[0]) for name, case in FINDINGS.items()})
    project.approve_all()
    write_values(project, {name: ascii(case[1]) for name, case in FINDINGS.items()})
    project.run()
    stored = project.committed_files()
    output = project.nightward("doctor").stdout
    found = sections(output)
    assert {name: [line.partition(":")[0] for line in found[name]] for name in FINDINGS} == {
        name: [case[2]] for name, case in FINDINGS.items()
    }
    assert "NFC" in found["accent"][0]
    assert "no rule" in found["shared"][0]
    assert list(sections(project.nightward("doctor", "price").stdout)) == ["price"]
    project.nightward("doctor", "absent", expect=2)
    assert project.committed_files() == stored

    rules = output[output.index("[[tool") : output.index("These are guesses")]
    project.write("pyproject.toml", rules)
    project.run()
    project.nightward("review")
    project.nightward("approve", ":policy")
    # A mask changes the stored value, so its behavior needs one more approval.
    assert FINDINGS.keys() - changes(project.status()).keys() == {"float", "zero"}
    assert 'behaviors = "token"' in rules


def test_another_time_zone_is_a_change_that_points_at_the_environment(project):
    write_values(project, {"d": "datetime.fromtimestamp(0).strftime('%c')"})
    project.env["TZ"] = "UTC0"
    project.approve_all()
    assert changes(project.run(env={"TZ": "KST-9"})) == {"d": "CHANGED"}
    (finding,) = sections(project.nightward("doctor").stdout)["d"]
    assert finding.startswith("* $  environment")


def test_written_rules_quiet_the_noise_and_nothing_else(project):
    write_values(project, NOISY, PRELUDE)
    project.nightward("doctor", "--twice", "--write")
    project.approve_all()
    for seed in "345":
        assert changes(project.run(env={"PYTHONHASHSEED": seed})) == {}
    assert changes(project.run(env={"N": "13"})) == dict.fromkeys(NOISY, "CHANGED")


def test_twice_prints_its_rules_and_writes_them_only_when_asked(project):
    before = b"# Ours.\r\n[tool.nightward]  # the gate\r\npath = '.'\r\n\r\n[tool.other]\r\nx = 1"
    config = project.write("pyproject.toml", before)
    write_values(project, {"a": f"{{'took': time.perf_counter(), 'id': '{ID_A}'}}", "b": 1})
    project.approve_all()
    stored = project.committed_files()
    rule = '[[tool.nightward.rule]]\nbehaviors = "a"\npath = "$.took"\nmask = true\n'

    output = project.nightward("doctor", "--twice").stdout
    assert "1 of 2 behaviors varied" in output
    assert rule in output
    assert 'path = "$.id"\nkeep = true\n' in output
    assert (config.read_bytes(), gate(project)) == (before, 0)

    for _ in range(2):
        project.nightward("doctor", "--twice", "--write")
        assert config.read_bytes() == before + f"\n\n{rule}".replace("\n", "\r\n").encode()
    assert project.committed_files() == stored
    assert changes(project.run()) == {":policy": "POLICY", "a": "CHANGED"}


def test_twice_writes_no_rule_that_would_guard_nothing(project):
    values = {
        "joined": "','.join(WORDS)",
        "keys": "{secrets.token_hex(8): 1}",
        "hash": "{'sha256': secrets.token_hex(32)}",
        "raw": "clock(), scrub=False",
        "steady": repr(ID_B),
    }
    write_values(project, values, PRELUDE)
    output = project.nightward("doctor", "--twice", "--write").stdout
    assert sorted(sections(output)) == ["hash", "joined", "keys", "raw"]
    assert not (project.root / "pyproject.toml").exists()


def test_twice_points_out_what_masks_hide(project):
    values = {
        "linked": "{'ids': (ids := [str(uuid4()), str(uuid4())]), 'owner': ids[0]}",
        "invoice": "{'due': now() + timedelta(30)}",
    }
    write_values(project, values, PRELUDE)
    output = project.nightward("doctor", "--twice").stdout
    assert 'behaviors = "linked"\npath = "$.owner"\nnumber = true\n' in output
    assert "also hides how far ahead it is" in output


def test_twice_says_when_a_name_varies(project):
    project.captures("behavior(f'v{os.getpid()}', 1)", imports="import os")
    assert "captured only once" in project.nightward("doctor", "--twice").stdout


def test_twice_refuses_tests_that_cannot_run(project):
    project.captures("pass", imports="import missing")
    assert "pytest exited with code 2" in project.nightward("doctor", "--twice", expect=2).stderr
