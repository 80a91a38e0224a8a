"""Writes captures and rules from tables, so that one run covers many cases."""

import json

IMPORTS = """\
import dataclasses, enum, os, random, secrets, tempfile, time
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from uuid import UUID, uuid4
"""
ID_A = "0a1b2c3d-0000-4000-8000-00000000000a"
ID_B = "0a1b2c3d-0000-4000-8000-00000000000b"


def write_values(project, expressions, prelude=""):
    """One test that captures each expression under its name."""
    calls = "".join(f"    behavior({name!a}, {code})\n" for name, code in expressions.items())
    source = f"{IMPORTS}{prelude}\n\ndef test_app(behavior, tmp_path):\n{calls}"
    project.write("test_app.py", source.encode())


def write_rules(project, rules):
    """Each rule is the inside of a TOML table."""
    tables = "".join(f"  {{ {rule} }},\n" for rule in rules)
    project.write("pyproject.toml", f"[tool.nightward]\nrule = [\n{tables}]\n")


def records(project):
    """The approved records by the name of their file."""
    files = sorted((project.store / "baseline").iterdir())
    return {file.name: json.loads(file.read_bytes()) for file in files}


def payloads(project):
    return {record["name"]: record["payload"] for record in records(project).values()}


def not_run(status):
    return [behavior["name"] for behavior in status["not_run"]]


def gate(project, *flags):
    return project.nightward("gate", *flags, expect=None).returncode
