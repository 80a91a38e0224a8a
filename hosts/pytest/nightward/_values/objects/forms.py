"""Chooses how a class of this package is stored."""

from functools import lru_cache

from ..classes import lineage
from . import (
    code,
    from_arrow,
    from_databases,
    from_django,
    from_libraries,
    from_pictures,
    from_standard,
    from_web,
)
from .nodes import Whole

_MODULES = (
    *(code, from_arrow, from_databases, from_django),
    *(from_libraries, from_pictures, from_standard, from_web),
)
_FORMS = {name: whole for module in _MODULES for name, whole in module.FORMS.items()}
# Starlette's test client prefers this fork.
_FORMS |= {name.replace("httpx.", "httpx2."): whole for name, whole in _FORMS.items()}


@lru_cache(maxsize=4096)
def known_form(cls: type) -> Whole | None:
    if from_databases.is_model(cls):
        return from_databases.MODEL
    return next((_FORMS[name] for name in lineage(cls) if name in _FORMS), None)
