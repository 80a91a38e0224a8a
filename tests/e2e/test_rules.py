"""Rules reach the values of a real test process.

What each rule quiets is tested natively, in `tests/engine/tests/outputs`.
"""

from capturing import payloads, write_rules, write_values

STAMP = "2024-01-02T03:04:05"


def test_configured_rules_reach_python_values(project):
    rules = {
        "unencodable": "path = '$..at', mask = '<AT>'",
        "keys": "path = \"$['!map'][*][0]\", number = true",
        "decimal": "tolerance = { abs = 0.01 }",
    }
    write_rules(project, [f"behaviors = '{name}', {rule}" for name, rule in rules.items()])
    values = {
        "unencodable": "[{'at': object()}]",
        "keys": "{uuid4(): 5, uuid4(): 7}",
        "decimal": "Decimal(os.environ.get('PRICE', '1.50'))",
    }
    write_values(project, values)
    project.approve_all()
    assert project.run(env={"PRICE": "1.501"})["boundary"] == "intact"
    assert payloads(project)["unencodable"] == [{"at": "<AT>"}]


def test_rules_in_code_reach_their_folder(project):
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


def test_application_code_cannot_register_a_rule(project):
    project.write("app.py", "from nightward import scrub\nscrub.register_field('total')\n")
    project.captures("import app", "behavior('v', {'total': 1})")
    assert "make the call directly in a conftest.py" in project.nightward("run", expect=1).stdout


def test_a_bad_rule_stops_the_run_and_names_the_file(project):
    write_rules(project, ["path = 'rows[*]', mask = true"])
    write_values(project, {"v": 1})
    error = project.nightward("run", expect=2).stderr
    assert "pyproject.toml" in error
    assert "is not a JSONPath" in error
