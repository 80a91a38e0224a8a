"""`status --format`: valid for its reader, within GitHub's limits, and with captured text inert."""

import json
from urllib.parse import unquote

import pytest
from github_log import commands_in, outside_code
from lxml import etree
from scenes import CROWD, awkward, breached, crowded, oversized
from specs import schema_file, validator

from e2e.shop import approved, configure, set_prices
from harness import Project


def render(project, kind, *options):
    return project.nightward("status", "--format", kind, *options).stdout


def sarif_results(project):
    (run,) = json.loads(render(project, "sarif"))["runs"]
    return run["results"]


def junit(project):
    return etree.fromstring(render(project, "junit").encode())


def stale(project):
    set_prices(approved(project), total=11)


def incomplete(project):
    approved(project).captures("assert False", path="test_total.py")
    project.nightward("run", expect=1)


def partial(project):
    approved(project).nightward("run", "test_tax.py")


def every_kind_of_change(project):
    set_prices(approved(project), total=11)
    project.captures("behavior('fee', 1)", path="test_tax.py")
    configure(project, "rule = [{ behaviors = 'fee', mask = true }]")
    project.nightward("run")


def unknown(project):
    project.nightward("init")


SCENES = {
    "intact": approved,
    "unknown": unknown,
    "stale": stale,
    "incomplete": incomplete,
    "partial": partial,
    "breached": every_kind_of_change,
    "awkward": awkward,
}


@pytest.mark.parametrize("scene", SCENES)
def test_every_format_fails_unless_intact_and_is_valid(project, scene):
    SCENES[scene](project)
    boundary = project.status()["boundary"]
    assert boundary == scene.replace("awkward", "breached")
    is_closed = boundary != "intact"
    assert f"nightward: {boundary}" in outside_code(render(project, "markdown"))
    assert any(it.name == "error" for it in commands_in(render(project, "github"))) == is_closed

    sarif = json.loads(render(project, "sarif"))
    (run,) = sarif["runs"]
    assert any(result["level"] == "error" for result in run["results"]) == is_closed
    rules = {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    # Code scanning refuses a result that has no place.
    assert all(result["ruleId"] in rules and result["locations"] for result in run["results"])

    report = junit(project)
    (suite,) = report
    assert bool(suite.xpath("*/failure|*/error")) == is_closed
    for count, tag in [("tests", "*"), ("failures", "*/failure"), ("skipped", "*/skipped")]:
        assert int(suite.get(count)) == len(suite.findall(tag))

    validator("sarif-2.1.0.json").validate(sarif)
    etree.XMLSchema(file=schema_file("junit-10.xsd")).assertValid(report)


def test_a_change_is_placed_at_its_capture_from_the_repositorys_root(project):
    folder = "a b, c: 100%25 é"
    service = approved(Project(project.root / folder), False)
    project.commit()
    set_prices(service, total=11)
    service.nightward("run")
    expected = (f"{folder}/test_total.py", 4)

    (result,) = [it for it in sarif_results(service) if it["ruleId"] == "changed"]
    place = result["locations"][0]["physicalLocation"]
    assert (unquote(place["artifactLocation"]["uri"]), place["region"]["startLine"]) == expected
    (note,) = [it for it in commands_in(render(service, "github")) if "CHANGED" in it.message]
    assert (note.properties["file"], int(note.properties["line"])) == expected
    assert "10" in note.message
    assert "11" in note.message


def test_code_scanning_tells_findings_apart_and_knows_one_that_has_moved(project):
    def hashes():
        project.nightward("run")
        return [
            it["partialFingerprints"]["primaryLocationLineHash"] for it in sarif_results(project)
        ]

    on_one_line = "behavior('fee', 1); behavior('rate', 2)"
    approved(project).captures(on_one_line, path="test_more.py")
    before = hashes()
    assert len(set(before)) == len(before) >= 2
    project.captures("pass", on_one_line, path="test_more.py")
    assert hashes() == before


def test_captured_text_stays_text(project):
    markdown = render(awkward(project), "markdown")
    assert "@escaped" in markdown
    assert "escaped" not in outside_code(markdown)
    annotations = render(project, "github")
    assert [it.name for it in commands_in(annotations)].count("warning") == 0
    assert len(commands_in(annotations)) == len(annotations.splitlines())
    assert junit(project).findall(".//escaped") == []
    for kind in ("markdown", "sarif", "junit"):
        assert commands_in(render(project, kind)) == [], kind


def test_names_of_files_stay_text(project):
    approved(project).write("```\n@escaped\n::warning::escaped.py", "")
    markdown = render(project, "markdown")
    assert "@escaped" in markdown
    assert "escaped" not in outside_code(markdown)
    assert {it.name for it in commands_in(markdown + render(project, "github"))} == {"error"}


def test_ten_thousand_changes_fit_with_their_cause_first(project):
    (cause,) = crowded(project).status()["causes"]
    markdown = render(project, "markdown")
    assert len(markdown.encode()) <= 60_000
    assert str(CROWD) in markdown.replace(",", "")
    assert markdown.index(cause["id"]) < markdown.index("order_00005")

    commands = commands_in(render(project, "github"))
    errors = [it for it in commands if it.name == "error"]
    assert len(errors) <= 10
    assert cause["id"] in next(it for it in errors if "file" in it.properties).properties["title"]
    assert "not annotated" in commands[-1].message

    results = sarif_results(project)
    assert len(results) <= 5_000
    assert [result["ruleId"] for result in results[:3]] == ["boundary", "cause", "changed"]
    assert "left out" in results[0]["message"]["text"]


def test_huge_names_and_values_fit(project):
    markdown = render(oversized(project), "markdown")
    assert len(markdown.encode()) <= 60_000
    assert "🦉" not in outside_code(markdown)
    assert all(len(it.message) <= 4096 for it in commands_in(render(project, "github")))


def test_a_report_marks_nothing_as_reviewed(project):
    breached(project)
    for kind in ("markdown", "sarif", "junit", "github"):
        assert "total" in render(project, kind)
    assert "review" in project.nightward("approve", "total", expect=2).stderr


@pytest.mark.parametrize("kind", ["markdown", "sarif", "junit", "github"])
def test_a_saved_report_does_not_make_the_verdict_stale(project, kind):
    name = {"markdown": "report.md", "sarif": "sarif.json", "junit": "gate.xml"}.get(kind, "a.txt")
    breached(project).write(name, render(project, kind))
    assert project.status()["boundary"] == "breached"
