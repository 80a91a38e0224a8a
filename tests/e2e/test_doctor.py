"""`doctor` on the noise of real processes, and the rules that it writes.

How it sorts differences is tested natively, in `tests/engine/tests/outputs`.
"""

import re

from capturing import ID_A, gate, write_values

from harness import changes

TWICE = ("doctor", "--twice", "--rounds", "2")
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


def test_another_time_zone_is_a_change_that_points_at_the_environment(project):
    write_values(project, {"d": "datetime.fromtimestamp(0).strftime('%c')"})
    project.env["TZ"] = "UTC0"
    project.approve_all()
    assert changes(project.run(env={"TZ": "KST-9"})) == {"d": "CHANGED"}
    (finding,) = sections(project.nightward("doctor", "d").stdout)["d"]
    assert finding.startswith("* $  environment")
    assert sections(project.nightward("doctor", "--group", "other").stdout) == {}
    project.nightward("doctor", "absent", expect=2)


def test_written_rules_quiet_the_noise_and_nothing_else(project):
    write_values(project, NOISY, PRELUDE)
    project.nightward("doctor", "--twice", "--write", "--rounds", "4")
    project.approve_all()
    for seed in "345":
        assert changes(project.run(env={"PYTHONHASHSEED": seed})) == {}
    assert changes(project.run(env={"N": "13"})) == dict.fromkeys(NOISY, "CHANGED")


def test_a_page_stays_guarded_whatever_varies_in_it(project):
    noise = {
        "nonce": "base64.b64encode(bytes([251, 255]) + os.urandom(30)).decode()",
        "date": "date.today().strftime('%m/%d/%Y')",
        "clock": "now().strftime('%H:%M')",
        "words": "' '.join(WORDS)",
    }
    page = "file('<p>Made with ' + {} + '</p>\\n<a href=/' + str(N) + '>', 'html')"
    values = {name: page.format(code) for name, code in noise.items()}
    write_values(project, values, f"{PRELUDE}import base64\nfrom nightward import file")
    project.nightward("doctor", "--twice", "--write", "--rounds", "4")
    project.approve_all()
    assert set(changes(project.run())) <= {"words"}
    assert set(changes(project.run(env={"N": "13"}))) == set(noise)


def test_twice_prints_its_rules_and_writes_them_only_when_asked(project):
    before = b"# Ours.\r\n[tool.nightward]  # the gate\r\npath = '.'\r\n\r\n[tool.other]\r\nx = 1"
    config = project.write("pyproject.toml", before)
    write_values(project, {"a": f"{{'took': time.perf_counter(), 'id': '{ID_A}'}}", "b": 1})
    project.approve_all()
    stored = project.committed_files()
    rule = '[[tool.nightward.rule]]\nbehaviors = "a"\npath = "$.took"\nmask_as = "type"\n'

    output = project.nightward(*TWICE).stdout
    assert "1 of 2 behaviors varied" in output
    assert rule in output
    assert 'path = "$.id"\nkeep = true\n' in output
    assert (config.read_bytes(), gate(project)) == (before, 0)

    for _ in range(2):
        project.nightward(*TWICE, "--write")
        assert config.read_bytes() == before + f"\n\n{rule}".replace("\n", "\r\n").encode()
    assert project.committed_files() == stored
    assert changes(project.run()) == {":policy": "POLICY", "a": "CHANGED"}


def test_twice_makes_no_configuration_file_when_it_has_no_rule(project):
    write_values(project, {"joined": "','.join(WORDS)"}, PRELUDE)
    project.captures("pass", imports="import missing", path="test_elsewhere.py")
    output = project.nightward(*TWICE, "--write", "--path", "test_app.py").stdout
    assert list(sections(output)) == ["joined"]
    assert not (project.root / "pyproject.toml").exists()


def test_twice_refuses_tests_that_cannot_run(project):
    project.captures("pass", imports="import missing")
    assert "pytest exited with code 2" in project.nightward("doctor", "--twice", expect=2).stderr
