"""Lists, tuples, sets and deques, with their subclasses and look-alikes."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, MappingView
from functools import partial
from typing import Any

from .classes import base_of, class_name, is_a
from .nodes import Form, Members, NewlyKept, State, instance, with_attributes


def items_of(value: Iterable[Any]) -> list[Any]:
    """As `list`, which would also trust the `__len__` of a subclass."""
    return list(iter(value))


def _same_items(first: Iterable[object], second: Iterable[object]) -> bool:
    """In any order, and by identity, because a class may define `==` as it likes."""
    return Counter(map(id, first)) == Counter(map(id, second))


def with_hidden(value: object, content: object, hidden: object) -> object:
    """For a subclass that shows other items than those that its built-in base holds."""
    name = class_name(type(value))
    whole = instance(name, {"value": content, "holds": hidden})
    return NewlyKept(whole, f"the items that {name} holds but does not show")


def _convert_sequence(base: Any, value: Any) -> object:
    shown = items_of(value)
    if type(value).__iter__ is not base.__iter__:
        held = list(base.__iter__(value))
        if list(map(id, held)) != list(map(id, shown[: len(held)])):
            return with_hidden(value, shown, held)
    # Such as a `time.struct_time`, whose zone is not among its items.
    if base is tuple and hasattr(type(value), "n_sequence_fields"):
        named = {name: part for name, part in value.__reduce__()[1][1].items() if part is not None}
        return with_attributes(value, shown, named)
    return shown


def _convert_deque(value: Any) -> object:
    base = base_of(value, "collections.deque")
    content = instance(class_name(type(value)), {"items": _convert_sequence(base, value)})
    if (limit := base.maxlen.__get__(value)) is None:
        return content
    return NewlyKept(Members(content, maxlen=limit), "a deque's maxlen")


def _convert_set(value: Any) -> object:
    cls = type(value)
    # A view is as the mapping is, whose order does not count. A sorted set's follows its items.
    has_no_order = isinstance(value, MappingView) or is_a(value, "sortedcontainers.SortedSet")
    can_be_indexed = hasattr(cls, "__getitem__") or getattr(cls, "__reversed__", None) is not None
    return _set_content(value, is_ordered=can_be_indexed and not has_no_order)


def _set_content(value: Any, *, is_ordered: bool) -> object:
    shown = items_of(value)
    content: object = Members({"!set": shown})
    if is_ordered:
        ordered = instance(class_name(type(value)), {"items": shown})
        content = NewlyKept(ordered, "the order of an ordered set")
    for base in (set, frozenset):
        if isinstance(value, base) and type(value).__iter__ is not base.__iter__:
            held = list(base.__iter__(value))  # type: ignore[arg-type]
            if held and not _same_items(held, shown):
                return with_hidden(value, content, Members({"!set": held}))
    return content


def _add_set_state(value: Any, content: object, state: State) -> object:
    if type(value).__iter__ in (set.__iter__, frozenset.__iter__):
        return with_attributes(value, content, state)
    shown = items_of(value)
    storage = {name: part for name, part in state.items() if _only_holds(part, shown)}
    # A set that keeps its items in a list or a dict gives them in that order.
    if any(not isinstance(part, set | frozenset) for part in storage.values()):
        content = _set_content(value, is_ordered=True)
    others = {name: part for name, part in state.items() if name not in storage}
    return with_attributes(value, content, others)


def _only_holds(part: Any, items: list[object]) -> bool:
    """Whether an attribute is where a set keeps its items, and says nothing else."""
    if not isinstance(part, Collection) or isinstance(part, str | bytes):
        return False
    if isinstance(part, set | frozenset):
        return _same_items(part, items)
    if list(map(id, part)) != list(map(id, items)):
        return False
    if not isinstance(part, Mapping):
        return True
    marks = list(part.values())
    return (
        all(mark is None for mark in marks)
        or all(mark is True for mark in marks)
        or all(type(mark) is int and mark == place for place, mark in enumerate(marks))
        or all(mark is item for mark, item in zip(marks, items, strict=True))
    )


LIST = Form(partial(_convert_sequence, list))
TUPLE = Form(partial(_convert_sequence, tuple))
DEQUE = Form(_convert_deque)
SET = Form(_convert_set, _add_set_state)
ITEMS = Form(lambda value: instance(class_name(type(value)), {"items": items_of(value)}))
