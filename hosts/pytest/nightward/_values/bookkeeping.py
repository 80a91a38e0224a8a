"""What the classes of known libraries keep for their own use, and is no part of a value."""

from functools import lru_cache
from typing import NamedTuple

from .classes import full_name, is_standard, lineage, package_of
from .records import is_record

# As with the standard library, what these packages' classes declare is read by their converters.
_KNOWN_PACKAGES = {
    *["dateutil", "freezegun", "numpy", "pandas", "pendulum", "polars", "pydantic"],
    *["pydantic_core", "pyfakefs", "pytz", "sqlmodel", "time_machine"],
}

# Instances of these libraries' own classes have private attributes that change with each version.
_OPAQUE_PACKAGES = {"dateutil", "numpy", "pandas", "polars", "pydantic", "pytz"}

# Attributes that only repeat what the class's form stores, or say how to display it.
# With "*" that is all of them, unless a user's subclass may have added its own.
_REPEATING = {
    "collections.ChainMap": "maps",
    "collections.UserDict": "data",
    "collections.UserList": "data",
    "configparser.RawConfigParser": "*",
    "configparser.SectionProxy": "*",
    "email.BaseHeader": "*",
    "enum.Enum": "*",
    "http.Morsel": "_coded_value _key _value",
    "ipaddress._BaseNetwork": "_prefixlen hosts netmask network_address",
    "ipaddress.IPv4Interface": "_prefixlen netmask network",
    "ipaddress.IPv6Interface": "_prefixlen netmask network",
    "os._Environ": "*",
    "shelve.Shelf": "*",
    "weakref.WeakKeyDictionary": "*",
    "weakref.WeakValueDictionary": "*",
    "_weakrefset.WeakSet": "*",
    "bidict.BidictBase": "_fwdm _inv _invm _invweak",
    "box.Box": "_box_config",
    "box.BoxList": "box_options box_org_ref",
    "django.CaseInsensitiveMapping": "_store",
    "django.ErrorDict": "renderer",
    "django.ErrorList": "data error_class field_id renderer",
    "django.QueryDict": "_encoding _mutable",
    "frozendict.frozendict": "_hash",
    "httpx.Headers": "_encoding _list",
    "httpx.QueryParams": "_dict",
    "munch.Munch": "*",
    "nightward._Result": "notes",
    "numpy.ndarray": "*",
    "pandas.MultiIndex": "sortorder",
    "pandas.NDFrame": "_attrs _cache _cacher _flags _is_copy _item_cache _mgr _name",
    "pendulum.Duration": "_days _h _i _invert _microseconds _months _remaining_days _s _seconds "
    "_signature _total _weeks _years",
    "pendulum.FixedTimezone": "*",
    "polars.DataFrame": "_df",
    "polars.Series": "_s",
    "pyfakefs.FakePath": "_accessor",
    "pyrsistent.PMap": "_buckets _cached_hash _size",
    "pyrsistent.PSet": "_map",
    "pydantic._BaseMultiHostUrl": "_url",
    "pydantic._BaseUrl": "_url",
    "requests.CaseInsensitiveDict": "_store",
    "rest_framework.ReturnDict": "serializer",
    "rest_framework.ReturnList": "serializer",
    "ruamel.CommentedBase": "*",
    "ruamel.ScalarBoolean": "*",
    "ruamel.ScalarFloat": "*",
    "ruamel.ScalarInt": "*",
    "ruamel.ScalarString": "*",
    "ruamel.TimeStamp": "*",
    "sortedcontainers.SortedDict": "*",
    "sortedcontainers.SortedSet": "*",
    "sqlalchemy.Mutable": "_parents",
    "sqlalchemy.RowMapping": "*",
    "starlette.Headers": "_list",
    "starlette.ImmutableMultiDict": "_dict _list",
    "tomlkit.Container": "*",
    "tomlkit.Item": "*",
    "werkzeug.Accept": "provided",
    "werkzeug.CombinedMultiDict": "dicts",
    "werkzeug.HeaderSet": "_on_update _set on_update",
    "werkzeug.ImmutableDictMixin": "_hash_cache",
    "werkzeug.ImmutableListMixin": "_hash_cache",
    "werkzeug.UpdateDictMixin": "on_update",
}


class Bookkeeping(NamedTuple):
    """For one class."""

    own_classes: tuple[type, ...]
    """The class and those bases whose slots, attributes and properties no converter knows."""
    names: frozenset[str]
    every_private: bool
    everything: bool

    def covers(self, name: object) -> bool:
        if not isinstance(name, str):
            return False
        return (
            self.everything
            or name in self.names
            or (self.every_private and name.startswith("_"))
            # Python's own, such as `__orig_class__`, and SQLAlchemy's.
            or (name.startswith("__") and name.endswith("__"))
            or name.startswith("_sa_")
        )


@lru_cache(maxsize=4096)
def bookkeeping_of(cls: type) -> Bookkeeping:
    listed = [base for base in cls.__mro__ if full_name(base) in _REPEATING]
    if is_record(cls):
        # It is stored by its fields, so nothing repeats its base's storage.
        listed = []
    known = _KNOWN_PACKAGES | set(map(package_of, listed))
    own = tuple(
        base for base in cls.__mro__ if package_of(base) not in known and not is_standard(base)
    )
    names = {name for base in listed for name in _REPEATING[full_name(base)].split()}
    if "builtins.tuple" in lineage(cls):
        names |= {"_fields", "_field_defaults"}
    return Bookkeeping(
        own,
        frozenset(names),
        every_private=package_of(cls) in _OPAQUE_PACKAGES,
        everything=cls not in own and "*" in names,
    )
