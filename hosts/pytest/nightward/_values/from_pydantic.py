"""Converters for pydantic 1 and 2. Classes go by name, since the two keep them in other places."""

from typing import Any

from .nodes import Converter, Members, attributes, class_name, instance, unsupported


def converter_for(cls: type) -> Converter | None:
    for base in cls.__mro__:
        if base.__module__.startswith("pydantic") and base.__name__ in _CONVERTERS:
            return _CONVERTERS[base.__name__]
    return None


def _convert_model(model: Any) -> Members:
    # Iterating gives the fields and extras as Python values, where a dump would lose their types.
    base = next(cls for cls in reversed(type(model).__mro__) if cls.__name__ == "BaseModel")
    fields = dict(base.__iter__(model))  # type: ignore[attr-defined]
    if (declared := getattr(type(model), "model_fields", None)) is not None:
        # A cached property that happens to have been read is not part of the value.
        kept = {*declared, *(model.model_extra or ())}
        fields = {name: value for name, value in fields.items() if name in kept}
        fields |= attributes(model, getattr(type(model), "model_computed_fields", ()))
    return instance(class_name(type(model)), fields)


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


_CONVERTERS: dict[str, Converter] = {
    "BaseModel": _convert_model,
    "ValidationError": _convert_validation_error,
    "NameEmail": lambda value: instance("NameEmail", attributes(value, ["name", "email"])),
    **dict.fromkeys(["AnyUrl", "Url", "MultiHostUrl", "_BaseMultiHostUrl"], _convert_url),
    **dict.fromkeys(["Secret", "SecretStr", "SecretBytes"], _refuse_secret),
}
