"""How to see whether an object has changed, by its type. None of the project's code is run."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from types import BuiltinFunctionType, GetSetDescriptorType, WrapperDescriptorType
from typing import Any, NamedTuple

SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})

_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8
_MOST_BYTES = 1 << 20

Reading = Callable[[Any], object]


class Kind(Enum):
    CONSTANT = auto()
    FIXED = auto()
    """It always holds the same objects, which may change."""
    OPEN = auto()
    """The garbage collector sees all that it holds."""
    HIDDEN = auto()
    """It keeps state in C, where nothing shows it."""


class Shape(NamedTuple):
    kind: Kind
    reading: Reading | None = None
    """Shows the state that the garbage collector does not see."""
    attributes: Any = None
    """The descriptor of an instance's `__dict__`."""


# The objects of these packages are constant, or are watched as part of the process.
_CONSTANT_PACKAGES = {
    *("typing", "typing_extensions", "annotationlib", "pathlib", "_abc", "re", "_sre", "logging"),
    *("_pytest", "pytest", "pluggy", "nightward", "_frozen_importlib", "importlib", "__future__"),
    *("_frozen_importlib_external", "zoneinfo", "pytz", "dateutil", "pydantic_core", "_regex"),
    *("datetime", "_datetime", "operator", "_operator", "_struct", "_json", "unicodedata"),
}
_CONSTANT = {
    *("range", "slice", "ellipsis", "NotImplementedType", "code", "traceback", "PyCapsule"),
    *("getset_descriptor", "member_descriptor", "method_descriptor", "wrapper_descriptor"),
    *("classmethod_descriptor", "_tuplegetter", "_lru_list_elem", "GenericAlias", "UnionType"),
    *("lock", "RLock", "ReferenceType", "weakref", "ufunc", "_ArrayFunctionDispatcher", "_Environ"),
    *("cython_function_or_method", "Dialect", "_UnixDefaultEventLoopPolicy"),
}
_FIXED = {
    *("tuple", "frozenset", "method", "method-wrapper", "mappingproxy", "property", "partial"),
    *("staticmethod", "classmethod", "_lru_cache_wrapper", "dict_keys", "dict_values"),
    *("dict_items", "Decimal", *(kind.__name__ for kind in SCALARS)),
}
_OPEN = {
    *("object", "dict", "list", "set", "deque", "defaultdict", "OrderedDict", "cell"),
    *("SimpleNamespace", "_local", "_localdummy", "Generic"),
}


def _contents(buffer: Any) -> bytes:
    view = memoryview(buffer)
    if view.nbytes > _MOST_BYTES or "O" in view.format:
        raise ValueError("not worth comparing")
    return repr(view.shape).encode() + view.tobytes()


def _readings(native: Any) -> dict[str, Reading]:
    """Through the methods of the type in C, since a subclass may have its own."""

    def stream(it: Any) -> object:
        return native.getvalue(it), native.tell(it)

    return {
        "builtins.bytearray": _contents,
        "array.array": _contents,
        "numpy.ndarray": _contents,
        "itertools.count": lambda it: native.__repr__(it),
        "decimal.Context": decimal_settings,
        "_random.Random": lambda it: native.getstate(it),
        "_io.StringIO": stream,
        "_io.BytesIO": stream,
    }


def decimal_settings(context: Any) -> object:
    # Not the flags, which nearly every division sets.
    limits = (context.prec, context.Emin, context.Emax, context.capitals, context.clamp)
    return limits, context.rounding, context.traps.copy()


def shape_of(cls: type) -> Shape:
    ancestors = type.__dict__["__mro__"].__get__(cls)
    if package_of(cls) in _CONSTANT_PACKAGES or cls is object or _name(cls) in _CONSTANT:
        return Shape(Kind.CONSTANT)
    native = next(filter(_is_native, ancestors))
    found = (class_attributes(it).get("__dict__") for it in ancestors)
    attributes = next((it for it in found if type(it) is GetSetDescriptorType), None)
    name = _name(native)
    if reading := _readings(native).get(f"{package_of(native)}.{name}"):
        return Shape(Kind.OPEN, reading, attributes)
    is_constant = name in _CONSTANT or package_of(native) in _CONSTANT_PACKAGES
    is_numpy_scalar = package_of(native) == "numpy" and any(
        _name(it) in ("number", "bool", "bool_", "dtype", "character") for it in ancestors
    )
    if name in _FIXED or is_constant or is_numpy_scalar or issubclass(native, tuple):
        return Shape(Kind.FIXED if cls is native else Kind.OPEN, None, attributes)
    if name in _OPEN or issubclass(native, BaseException):
        return Shape(Kind.OPEN, None, attributes)
    return Shape(Kind.HIDDEN, None, attributes)


def class_attributes(cls: type) -> Any:
    return type.__dict__["__dict__"].__get__(cls)


def module_of(cls: type) -> str:
    try:
        return str(type.__dict__["__module__"].__get__(cls))
    except AttributeError:
        return ""


def package_of(cls: type) -> str:
    return module_of(cls).partition(".")[0]


def qualified_name(cls: type) -> str:
    return str(type.__dict__["__qualname__"].__get__(cls))


def _name(cls: type) -> str:
    return qualified_name(cls).rpartition(".")[2]


def _is_native(cls: type) -> bool:
    """Whether it is written in C, so that its instances may hold what Python cannot see."""
    flags = type.__dict__["__flags__"].__get__(cls)
    if module_of(cls) == "typing":
        return False
    if not flags & _HEAP_TYPE or flags & _IMMUTABLE_TYPE:
        return True
    new, init = map(class_attributes(cls).get, ("__new__", "__init__"))
    return (type(new) is BuiltinFunctionType and new.__self__ is cls) or (
        type(init) is WrapperDescriptorType and init.__objclass__ is cls
    )
