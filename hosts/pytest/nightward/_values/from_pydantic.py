"""Converters for the types of pydantic 1 and 2. Their models are in `records`."""

from typing import Any

from .classes import class_name
from .nodes import Form, Members, attributes, instance, unsupported


def _convert_validation_error(error: Any) -> Members:
    # The link to the documentation holds pydantic's version.
    problems = [
        {key: detail for key, detail in problem.items() if key != "url"}
        for problem in error.errors()
    ]
    return instance("ValidationError", {**attributes(error, ["title"]), "errors": problems})


def _convert_url(url: object) -> Members:
    return instance("Url", {"value": str(url)})


def _refuse_secret(secret: object) -> Members:
    return unsupported(
        f"a {class_name(type(secret))} would be committed in clear text: mask it with a rule, "
        "or capture its `get_secret_value()` if it is not a real secret"
    )


_CONVERTERS = {
    "ValidationError": _convert_validation_error,
    "NameEmail": lambda value: instance("NameEmail", attributes(value, ["name", "email"])),
    **dict.fromkeys(["AnyUrl", "Url", "MultiHostUrl", "_BaseMultiHostUrl"], _convert_url),
    **dict.fromkeys(["Secret", "SecretStr", "SecretBytes"], _refuse_secret),
}
FORMS = {
    f"{package}.{name}": Form(convert)
    for package in ("pydantic", "pydantic_core")
    for name, convert in _CONVERTERS.items()
}
