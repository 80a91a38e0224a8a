"""The published schemas agree with the programs, and with the manual's examples and tables."""

import json
import re
import shutil
import sys

import pytest
import yaml
from jsonschema import Draft202012Validator
from pages import DOCS, PAGES, PROGRAMS, blocks, files, label, read

from harness import REPOSITORY, Project

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

TEMPLATES = REPOSITORY / "hosts" / "nightshift" / "templates"


def schema(name):
    loaded = json.loads(read(DOCS / "schemas" / f"{name}.json"))
    Draft202012Validator.check_schema(loaded)
    return loaded


def problems(rules, value):
    errors = Draft202012Validator(rules).iter_errors(value)
    return [f"{error.json_path}: {error.message}" for error in errors]


def our_table(text):
    document = tomllib.loads(text)
    return document["tool"]["nightward"] if "tool" in document else document


def test_nightwards_configurations_in_examples_and_pages_fit_the_schema():
    fixtures = REPOSITORY / "tests" / "fixtures"
    texts = [read(file) for folder in (DOCS, fixtures) for file in files(folder, "*.toml")]
    texts += [text for page in PAGES for text in blocks(page, "toml")]
    sign = re.compile(r"^\[+(tool\.nightward|suite|rule)|^# nightward\.toml$", re.M)
    ours = [text for text in texts if sign.search(text)]
    assert len(ours) > 10
    rules = schema("nightward")
    assert [problem for text in ours for problem in problems(rules, our_table(text))] == []


def test_nightshifts_configurations_in_examples_and_templates_fit_the_schema():
    found = [*files(DOCS / "examples" / "nightshift", "*.yaml"), *files(TEMPLATES, "*.yaml")]
    assert len(found) >= 4
    rules = schema("nightshift")
    result = {label(file): problems(rules, yaml.safe_load(read(file))) for file in found}
    assert result == {label(file): [] for file in found}


def test_nightward_knows_the_same_keys_as_its_schema(project):
    project.captures("behavior('total', 1)")
    project.write("nightward.toml", "colour = 1\n")
    result = project.nightward("run")
    (known,) = re.findall(r"its keys are (.*)", result.stdout + result.stderr)
    assert set(known.split(", ")) == set(schema("nightward")["properties"])


@pytest.mark.parametrize(
    "text",
    [
        'judge = "persona:kind"',
        'path = " "',
        'watch = "data/*"',
        'review.groups.billing = "deep"',
        'suite = [{name = "a b", command = ["sh"]}]',
        'suite = [{name = "a", command = []}]',
        'rule = [{path = "$.id"}]',
        "rule = [{mask = false}]",
        'rule = [{path = "id", mask = true}]',
        'rule = [{pattern = "a", keep = true}]',
        "rule = [{mask = true, colour = 1}]",
        "rule = [{tolerance = {abs = -1}}]",
    ],
)
def test_nightward_and_its_schema_refuse_the_same_mistake(project, text):
    project.captures("behavior('total', 1)")
    project.write("nightward.toml", text)
    assert "nightward.toml" in project.nightward("run", expect=2).stderr
    assert problems(schema("nightward"), our_table(text))


def keys_named(rules):
    """Every key that a schema gives a meaning to, at any depth."""
    if not isinstance(rules, dict):
        return set()
    return set(rules.get("properties", ())).union(*map(keys_named, rules.values()))


def keys_in_tables(markdown):
    tables = re.findall(r"^\| Key.*\n((?:\|.*\n)+)", markdown, re.M)
    cells = [row.split("|")[1] for table in tables for row in table.splitlines()]
    return {key for cell in cells for key in re.findall(r"`([\w.]+)`", cell)}


def test_the_table_of_nightwards_keys_is_that_of_the_schema():
    section = read(DOCS / "commands.md").split("\n## Configuration\n")[1].split("\n## ")[0]
    documented = {key.partition(".")[0] for key in keys_in_tables(section)}
    assert documented == set(schema("nightward")["properties"])


def test_the_table_of_the_keys_of_a_status_is_that_of_the_schema():
    section = read(DOCS / "commands.md").split("\n## `status --json`\n")[1].split("\n## ")[0]
    assert keys_in_tables(section) == set(schema("status")["properties"])


def test_every_key_in_the_tables_of_the_loops_manual_is_in_the_schema():
    names = keys_in_tables(read(DOCS / "nightshift" / "configuration.md"))
    documented = {key for name in names for key in name.split(".")}
    assert len(documented) > 50
    assert documented - keys_named(schema("nightshift")) == set()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("  name: starter\n", ""),
        ("max_task_retries: 2", "max_task_retries: -1"),
        ("max_task_retries: 2", "max_retries: 2"),
        ("backend: command", "backend: ollama"),
        ("type: summarize", "type: summary"),
        ("type: summarize", "type: command"),
        ("type: summarize", "type: summarize, max_files: 1"),
        ("type: agent, agent: planner", "type: agent"),
        ("mode: apply", "mode: force"),
        ("\nsafety:", "\nfeature_loop: {threshold: 11}\nsafety:"),
    ],
)
def test_nightshift_and_its_schema_object_to_the_same_mistake(project, old, new):
    shutil.copytree(TEMPLATES / "pipeline", project.root, dirs_exist_ok=True)
    text = read(project.root / "nightshift.yaml").replace(old, new)
    project.write("nightshift.yaml", text.encode())
    result = project.command(PROGRAMS / "nightshift", "validate", expect=None)
    assert "nightshift.yaml: line" in result.stderr
    assert problems(schema("nightshift"), yaml.safe_load(text))


def closed(rules):
    """The published schema lets later versions add keys. This one does not."""
    if not isinstance(rules, dict):
        return rules
    inner = {key: closed(value) for key, value in rules.items()}
    return {"additionalProperties": False} | inner if "properties" in rules else inner


def write_shop(project, *, edited):
    project.captures(
        f"for n in range(4): behavior(f'tax{{n}}', {{'rate': {7 + edited}, 'id': n}}, group='vat')",
        f"behavior('reply', {'Hello world' if edited else 'hello world.'!r}, semantic=True)",
        f"behavior('answer', {'It is not' if edited else 'It is so'!r}, semantic=True)",
        f"behavior({'after' if edited else 'before'!r}, 'moved at 2024-01-02T03:04:05')",
    )
    skipping = "pytest.skip()" if edited else "behavior('mail', 1)"
    project.captures(skipping, imports="import pytest", path="test_mail.py")


def statuses_of_a_project_life(project):
    project.nightward("init")
    yield project.status()
    config = 'judge = "persona:editor"\nrule = [{path = "$.id", mask = true}]\n'
    project.write("nightward.toml", config)
    write_shop(project, edited=False)
    project.approve_all()
    yield project.status()
    yield project.run("-k", "not mail")

    baseline = project.store / "baseline" / "tax0.approved.json"
    elsewhere = json.loads(read(baseline)) | {"env": {"os": "Plan 9", "python": "3.0"}}
    baseline.write_text(json.dumps(elsewhere))
    write_shop(project, edited=True)
    yield project.status()
    project.nightward("run")
    project.nightward("review")
    project.nightward("reject", "tax1", "--reason", "The rate is 7")
    yield project.status()
    yield project.run("--judge", "command:false")
    project.nightward("bundle", "--output", project.root.parent / "run.zip")
    yield json.loads(project.nightward("status", "--json", "--bundle", "../run.zip").stdout)

    write_shop(project, edited=False)
    project.captures("assert False", path="test_mail.py")
    yield project.run(expect=1)
    baseline.write_text("{")
    yield project.status(expect=2)


def status_of_a_blamed_edit(project):
    """A recorded call has moved, by one of two hunks."""
    source = (
        "def fee(cents):\n    return cents // 10\n\n\ndef tip(cents):\n    return cents // 10\n"
    )
    project.write("fees.py", source)
    project.write("test_fees.py", "import fees\n\n\ndef test_fee():\n    assert fees.fee(900)\n")
    project.write("nightward.toml", 'record = ["fees.fee"]\n')
    project.approve_all()
    project.commit()
    project.write("fees.py", source.replace("10", "100"))
    project.nightward("run")
    project.nightward("review", "--blame")
    return project.status()


def test_real_statuses_fit_the_schema_and_have_no_key_that_it_lacks(project, tmp_path):
    rules, statuses = closed(schema("status")), list(statuses_of_a_project_life(project))
    statuses.append(status_of_a_blamed_edit(Project(tmp_path / "edited")))
    assert [problem for status in statuses for problem in problems(rules, status)] == []
    keys = rules["properties"]
    assert {status["boundary"] for status in statuses} == set(keys["boundary"]["enum"])
    assert {key for status in statuses for key in status} == set(keys)
    filled = {key for status in statuses for key, value in status.items() if value}
    assert {"judged_same", "judge", "scrub_rules", "env_mismatch", "causes", "renames"} <= filled
    assert {"unreached", "reach", "calls", "blame"} <= filled


def write_fees(project):
    """An edit that the tests do not notice."""
    source = "def fee(cents):\n    return 0 if cents >= 5000 else 495\n"
    project.write("fees.py", source)
    project.write("test_fees.py", "import fees\n\n\ndef test_fee():\n    assert fees.fee(1999)\n")
    project.commit()
    project.write("fees.py", source.replace(">=", ">"))


def test_real_comparisons_fit_the_schema_and_have_no_key_that_it_lacks(project):
    def compare(*arguments, expect):
        return json.loads(project.nightward("compare", "--json", *arguments, expect=expect).stdout)

    write_fees(project)
    results = [compare(expect=1), compare("no-such-branch", expect=2)]
    project.commit()
    results.append(compare(expect=0))
    project.write("unused.py", "def rate():\n    return 7\n")
    results.append(compare(expect=2))
    rules = closed(schema("compare"))
    assert [problem for result in results for problem in problems(rules, result)] == []
    assert {key for result in results for key in result} == set(rules["properties"])
    assert results[-1]["unreached"]
