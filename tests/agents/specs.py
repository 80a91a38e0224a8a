"""The public schemas, which lie beside the repository, and what agents must never be told."""

import functools
import json
import re

import jsonschema
import pytest

from harness import REPOSITORY

_SCHEMAS = REPOSITORY.parent / "shared" / "schemas"
_ORDER_TO_APPROVE = re.compile(
    r"nightward (approve|sign)\b|approve --|`approve|(^|[.:;,] +|\"|\b(then|and|or) )approve\b",
    re.IGNORECASE | re.MULTILINE,
)


def schema_file(name):
    if not (_SCHEMAS / name).is_file():
        pytest.skip(f"{_SCHEMAS / name} is absent")
    return _SCHEMAS / name


@functools.cache
def validator(name, definition=None):
    schema = json.loads(schema_file(name).read_bytes())
    if definition:
        schema["$ref"] = f"#/$defs/{definition}"
    return jsonschema.validators.validator_for(schema)(schema)


def assert_never_says_to_approve(text):
    """It may say that a person decides. It may not give the command, or the order."""
    for sentence in re.split(r"(?<=[.;]) +|\n", text):
        is_about_a_person = re.search(r"person|never|cannot|no tool|no way", sentence, re.I)
        assert not _ORDER_TO_APPROVE.search(sentence) or is_about_a_person, sentence
    assert "approve --" not in text
