"""Mappings: a JSON object where the keys allow one, else a `!map` of pairs."""

from collections import OrderedDict
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

from .bookkeeping import bookkeeping_of
from .classes import is_a
from .containers import items_of, with_hidden
from .nodes import Form, Members, NewlyKept, State, instance, key_text, with_attributes
from .state import own_state

_Pairs = list[tuple[Any, object]]
_PLAIN_KEYS = (str, int, float, bool, type(None))


def _convert_dict(value: Any) -> object:
    cls: Any = type(value)
    # Flask's and Django's query strings are dicts that show one value of a repeated key.
    if hasattr(cls, "getlist") and hasattr(cls, "lists"):
        lists = list(value.lists())
        if any(len(values) > 1 for _, values in lists):
            return _with_repeated_keys([(key, item) for key, values in lists for item in values])
        return _from_pairs(items_of(value.items()))
    shown = items_of(value.items())
    content = _from_pairs(shown)
    if cls is dict:
        return content
    if cls.items not in (dict.items, OrderedDict.items) and not bookkeeping_of(cls).everything:
        held = list(dict.items(value))
        if not _identities(held) <= _identities(shown):
            return with_hidden(value, content, dict(held))
    if shown and not _is_true(value):
        return NewlyKept(content, "the items of a dict that counts as false")
    return content


def _is_true(value: object) -> bool:
    try:
        return bool(value)
    except Exception:
        # Releases up to 0.4.0 refused such a dict, so none of them was stored as empty.
        return True


def _convert_mapping(value: Any) -> object:
    # The query strings and headers of web frameworks show a repeated key only in `multi_items`.
    pairs = items_of(value.multi_items() if hasattr(type(value), "multi_items") else value.items())
    if all(isinstance(key, str) for key, _ in pairs) and len(dict(pairs)) < len(pairs):
        return _with_repeated_keys(pairs)
    return _from_pairs(pairs)


def _add_state(value: Any, content: object, state: State) -> object:
    pairs = items_of(value.items())
    # Some dicts offer their items as attributes too.
    by_name = {key: item for key, item in pairs if type(key) is str}
    others = {
        name: part
        for name, part in state.items()
        if not (name in by_name and by_name[name] is part)
        and (isinstance(value, dict) or not _is_storage(part, pairs))
    }
    return with_attributes(value, content, others)


def _is_storage(part: object, pairs: _Pairs) -> bool:
    """Whether an attribute is where a mapping keeps its items, and says nothing else."""
    if isinstance(part, dict) and not own_state(part):
        return _identities(dict.items(part)) == _identities(pairs)
    if isinstance(part, list | tuple) and type(part) in (list, tuple):
        if all(type(pair) is tuple and len(pair) == 2 for pair in part):
            return len(part) == len(pairs) and _identities(part) == _identities(pairs)
        return list(map(id, part)) == [id(key) for key, _ in pairs]
    return False


def _identities(pairs: Iterable[tuple[object, object]]) -> set[tuple[int, int]]:
    return {(id(key), id(item)) for key, item in pairs}


def _from_pairs(pairs: _Pairs) -> object:
    if any(type(key) is not str for key, _ in pairs):
        pairs = [(_without_numpy(key), value) for key, value in pairs]
        if any(key_text(key) is None for key, _ in pairs):
            return Members({"!map": pairs})
        if any(type(key) not in _PLAIN_KEYS and own_state(key) for key, _ in pairs):
            return NewlyKept(Members({"!map": pairs}), "the attributes of a mapping's keys")
        try:
            # Keys that cannot be ordered together, such as 1 and "2", keep their types.
            pairs = sorted(pairs, key=itemgetter(0))
        except TypeError:
            return Members({"!map": pairs})
    members = Members()
    for key, value in pairs:
        text = key_text(key)
        if text is None or text in members:
            return Members({"!map": pairs})
        members[text] = value
    return members


def _with_repeated_keys(pairs: _Pairs) -> Members:
    """Gather each key's values, because their order matters and the engine sorts a `!map`."""
    values: dict[str, list[object]] = {}
    for key, value in pairs:
        values.setdefault(key, []).append(value)
    return Members({"!type": "MultiDict", "items": values})


def _without_numpy(key: Any) -> object:
    if is_a(key, "numpy.generic") and key.dtype.kind in "biuf" and not own_state(key):
        return key.item()
    return key


def _convert_cookie(cookie: Any) -> object:
    # The settings that are not set differ between Python versions.
    settings = {name: setting for name, setting in dict.items(cookie) if setting != ""}
    fields = {"key": cookie.key, "value": cookie.value, "settings": settings}
    if cookie.coded_value != cookie.value:
        fields["coded_value"] = cookie.coded_value
    return NewlyKept(instance("Morsel", fields), "a cookie's value")


def _convert_adapter_result(result: Any) -> object:
    content: object = dict(result)
    for note in result.notes:
        content = NewlyKept(content, note)
    return content


DICT = Form(_convert_dict, _add_state)
MAPPING = Form(_convert_mapping, _add_state)
FORMS = {"http.Morsel": Form(_convert_cookie), "nightward._Result": Form(_convert_adapter_result)}
