"""Each file that users type, as editors and people save it.

A form gives the same result as the clean file, or a message that names the cause.
"""

import json
import re
import shutil
from pathlib import Path

import pytest
from shop import said, template
from signers import KEY, SIGNERS, make_key

from harness import NIGHTWARD, changes

NIGHTSHIFT = shutil.which("nightshift", path=Path(NIGHTWARD).parent)

CONFIG = """\
# The café's gate.
judge = "persona:editor"
watch = ["data/*.bin"]
review.groups.billing = "detailed"

[[suite]]
name = "till"
command = ["sh", "-c", "nightward capture total --group billing < total.json"]

[[rule]]
path = "$.receipt"
mask = "<reçu>"
"""
PYPROJECT = '[project]\nname = "till"\n\n[tool.nightward]\n' + CONFIG.replace(
    "[[", "[[tool.nightward."
)
VALUE = """\
{
  "item": "café",
  "receipt": 7,
  "total": 1.5
}
"""
MAP = """\
+++
[rules.VAT]
rule = "A café pays 19%"

[behaviors]
total = ["VAT"]
+++

Notes.
"""
LOOP = """\
# The café's night.
project:
  name: till
  root: .
  task_file: tasks.md
  artifact_dir: .nightshift
safety:
  require_clean_worktree: false
agents:
  work:
    backend: command
    system_prompt: work.md
    command: |
      prompt=$(cat)
      echo "$prompt" | grep -F 'Criterion' | tail -n 1 >> seen.log
pipeline:
  max_task_retries: 1
  stages:
    - id: work
      type: agent
      agent: work
"""
TASKS = """\
# Tonight

- [ ] LED-2: Round totals

Dependencies:
- LED-1

Acceptance Criteria:
- Criterion two, of the café

- [ ] LED-1: Add totals

Acceptance Criteria:
- Criterion one
"""
FEATURES = """\
{
  "userStories": [
    {"id": "US-1", "title": "Round totals", "priority": 2, "passes": false},
    {"id": "US-2", "title": "Open the café", "priority": 1, "passes": false},
    {"id": "US-3", "title": "Add totals", "priority": 0, "passes": true}
  ]
}
"""
# The key is made by the test.
ALLOWED = "# Who approves for the café\nreviewer@example.com KEY\n"


@template
def till(project):
    project.write("nightward.toml", CONFIG)
    project.write("total.json", VALUE)
    project.nightward("init")
    project.approve_all()


@template
def signed_till(project):
    """A signed approval on top of a commit, which is still to get its signers."""
    till(project).commit()
    make_key(project, "reviewer")
    project.write("total.json", VALUE.replace("1.5", "2.5"))
    project.approve_all("--sign", "--key", KEY)


def gate(project):
    """Whether the policy and the value are still the approved ones, and all that was said."""
    result = project.nightward("gate", "--run", expect=None)
    return result.returncode == 0 and not result.stderr, said(result)


def read_config(project, saved, name="nightward.toml"):
    (till(project).root / "nightward.toml").unlink()
    project.write(name, saved)
    is_same, told = gate(project)
    if not is_same:
        return False, told
    project.write("total.json", VALUE.replace("1.5", "2.5"))
    status = project.run()
    assert changes(status) == {"total": "CHANGED"}
    return status["changes"][0]["depth"] == "detailed", told


def read_pyproject(project, saved):
    return read_config(project, saved, "pyproject.toml")


def read_value(project, saved):
    till(project).write("total.json", saved)
    return gate(project)


def read_map(project, saved):
    till(project).write("docs/nightward-domain/billing.md", saved)
    project.write("total.json", VALUE.replace("1.5", "2.5"))
    project.nightward("run")
    shown = said(project.nightward("review"))
    return "rule VAT: A café pays 19%  unconfirmed\n" in shown, shown


def night(project, loop, tasks):
    project.write("nightshift.yaml", loop)
    project.write("tasks.md", tasks)
    project.write("work.md", "Work.\n")
    log = project.write("seen.log", "")
    result = project.command(NIGHTSHIFT, "run", "--all", expect=None)
    seen = log.read_bytes().decode() == "- Criterion one\n- Criterion two, of the café\n"
    return seen and result.returncode == 0 and "warning" not in said(result), said(result)


def read_loop(project, saved):
    return night(project, saved, TASKS)


def read_tasks(project, saved):
    return night(project, LOOP, saved)


def read_features(project, saved):
    project.write("nightshift.yaml", "feature_loop:\n  features: prd.json\n")
    project.write("PROMPT_build.md", "Build.\n")
    project.write("prd.json", saved)
    told = said(project.command(NIGHTSHIFT, "status", expect=None))
    return told == "prd.json: 1 done, 2 pending, 0 skipped\nnext: US-2 Open the café\n", told


def read_signers(project, saved):
    key = (signed_till(project).root / f"{KEY}.pub").read_bytes().strip()
    project.write(SIGNERS, saved.replace(b"KEY", key))
    project.git("add", SIGNERS)
    project.git("commit", "--message", "List the signers")
    result = project.nightward("verify", "--base", "HEAD", expect=None)
    return result.returncode == 0 and "signed by reviewer@example.com" in result.stdout, said(
        result
    )


# Each reader gives whether the file meant what the clean one does, and what the program said.
FILES = {
    "nightward.toml": (CONFIG, read_config),
    "pyproject.toml": (PYPROJECT, read_pyproject),
    "total.json": (VALUE, read_value),
    "billing.md": (MAP, read_map),
    "nightshift.yaml": (LOOP, read_loop),
    "tasks.md": (TASKS, read_tasks),
    "prd.json": (FEATURES, read_features),
    "allowed_signers": (ALLOWED, read_signers),
}
SAME = None


def replacing(old, new):
    def save(text):
        assert old in text
        return text.replace(old, new).encode()

    return save


def mixed_line_ends(text):
    lines = text.splitlines()
    return "".join(line + ("\n", "\r\n")[at % 2] for at, line in enumerate(lines)).encode()


# A form, and SAME or a pattern for the message.
OF_ANY_FILE = {
    "clean": (str.encode, SAME),
    "Notepad": (lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), SAME),
    "mixed line ends": (mixed_line_ends, SAME),
    "no last newline": (lambda text: text.rstrip().encode(), SAME),
    "blanks all round": (lambda text: f"\n{text}\n".replace("\n", "  \n").encode(), SAME),
    "UTF-16": (lambda text: text.encode("utf-16"), "UTF-8"),
    "Windows-1252": (lambda text: text.encode("cp1252"), "UTF-8"),
}
CR_ONLY = replacing("\n", "\r")
OF_ONE_FILE = [
    ("nightward.toml", "single quotes", replacing('"', "'"), SAME),
    ("nightward.toml", "indented", replacing("\n", "\n\t"), SAME),
    ("nightward.toml", "a depth in capitals", replacing("detailed", "Detailed"), SAME),
    ("nightward.toml", "CR only", CR_ONLY, "carriage return"),
    ("nightward.toml", "curly quotes", replacing('"till"', "“till”"), "line 7: .*quote"),
    ("nightward.toml", "no list", replacing('["data/*.bin"]', '"data"'), "line 3: .*sequence"),
    ("nightward.toml", "a Windows path", replacing("data/", "data\\"), "line 3: .*escape"),
    ("nightward.toml", "single brackets", replacing("[[rule]]", "[rule]"), "line 10: .*sequence"),
    ("nightward.toml", "a plural", replacing("[[rule]]", "[[rules]]"), "no key `rules`"),
    ("nightward.toml", "as in Python", replacing('"<reçu>"', "True"), "line 12"),
    ("pyproject.toml", "a key twice", replacing("watch", "judge = ''\nwatch"), "line 7: duplicate"),
    ("pyproject.toml", "a capital", replacing("judge", "Judge"), "no key `Judge`"),
    ("total.json", "CR only", CR_ONLY, SAME),
    ("total.json", "on one line", lambda text: json.dumps(json.loads(text)).encode(), SAME),
    ("total.json", "a trailing zero", replacing("1.5", "1.50"), SAME),
    ("total.json", "an exponent", replacing("1.5", "15E-1"), SAME),
    ("total.json", "a trailing comma", replacing("1.5", "1.5,"), "JSON"),
    ("total.json", "single quotes", replacing('"', "'"), "JSON"),
    ("total.json", "NaN", replacing("1.5", "NaN"), "finite"),
    ("total.json", "JSON Lines", lambda text: (text * 2).encode(), "JSON"),
    ("total.json", "a key twice", replacing('"receipt"', '"item"'), "item"),
    ("total.json", "nothing", lambda _: b"", "JSON"),
    ("billing.md", "no list", replacing('["VAT"]', '"VAT"'), SAME),
    ("billing.md", "indented", replacing("\n", "\n  "), SAME),
    ("billing.md", "curly quotes", replacing('"VAT"', "“VAT”"), "billing.md.*line 6"),
    ("billing.md", "an id in lower case", replacing('"VAT"', '"vat"'), "billing.md.*rule vat"),
    ("nightshift.yaml", "CR only", CR_ONLY, SAME),
    ("nightshift.yaml", "a quoted number", replacing(": 1", ': "1"'), SAME),
    ("nightshift.yaml", "No for false", replacing("false", "No"), SAME),
    ("nightshift.yaml", "an end marker", lambda text: f"{text}...\n".encode(), SAME),
    ("nightshift.yaml", "tabs", replacing("  ", "\t"), r"line 3: .*tab"),
    ("nightshift.yaml", "hyphens", replacing("max_task_", "max-task-"), "max_task_retries"),
    ("tasks.md", "plus signs", replacing("- ", "+ "), SAME),
    ("tasks.md", "numbered criteria", replacing("- Criterion", "1. Criterion"), SAME),
    ("tasks.md", "headings", replacing("Dependencies:", "### Dependencies"), SAME),
    ("tasks.md", "beside the label", replacing("cies:\n- LED-1", "cies: `led-1`"), SAME),
    ("tasks.md", "a bold id", replacing("LED-1:", "**LED-1:**"), SAME),
    ("tasks.md", "a dash for the colon", replacing("LED-1:", "LED-1 -"), "line 11"),
    ("prd.json", "CR only", CR_ONLY, SAME),
    ("prd.json", "tabs", replacing("  ", "\t"), SAME),
    ("prd.json", "a trailing comma", replacing("true}", "true},"), "trailing comma at line 6"),
    ("prd.json", "a comment", replacing("[\n", "[ // Tonight\n"), "line 2"),
    ("prd.json", "1 for true", replacing("true", "1"), "feature 3 .*`passes`"),
    ("allowed_signers", "tabs", replacing(" KEY", "\tKEY"), SAME),
    ("allowed_signers", "a comment", replacing("KEY", "KEY the café's laptop"), SAME),
    ("allowed_signers", "no key", replacing("KEY", "~/.ssh/id_ed25519.pub"), "key on line 2"),
]
FORMS = [(file, name, *form) for file in FILES for name, form in OF_ANY_FILE.items()] + OF_ONE_FILE


@pytest.mark.parametrize(
    ("file", "save", "message"),
    [pytest.param(file, *form, id=f"{file}, {name}") for file, name, *form in FORMS],
)
def test_a_form_means_the_same_or_its_cause_is_named(project, file, save, message):
    clean, read = FILES[file]
    is_same, told = read(project, save(clean))
    assert is_same == (message is SAME), told
    assert is_same or re.search(message, told), told
