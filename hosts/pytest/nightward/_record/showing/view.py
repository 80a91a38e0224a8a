"""Turns a value into a text, like a repr, without changing it or using it up."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import islice
from types import CodeType, FunctionType, GeneratorType, MethodType
from typing import Any

from ..._compare.executing.errors import message_of
from ..._compare.executing.libraries import library_text, stream_text
from ..._compare.executing.names import public_name
from ..._compare.executing.showing import base_text, int_text
from ..identity import identity
from ..sources import text_of_code
from .contents import state_of_mock
from .iterators import POSITIONED, WRAPPING, items_left
from .layouts import PLAIN, Layout, Layouts
from .masks import SECRET, Masks, with_sets_sorted
from .reading import Reading

_MOST_VALUES = 20_000
_DEEPEST = 30
# How many objects show their attributes.
_MOST_OBJECTS_OF_RESULT = 200
_MOST_OBJECTS_OF_ARGUMENT = 20
_MOST_COMPUTED = 10
_MOST_COMPUTED_INSIDE = 10
_DATA = PLAIN | {dict, list, set, tuple}


class View:
    def __init__(self, root: str, masks: Masks) -> None:
        self.layouts = Layouts(root)
        self.reading = Reading(self.layouts)
        self.masks = masks
        self.objects: list[object] = []
        """The objects in the last value that no other object holds."""
        self.unshown: list[str] = []
        """What tells the last value from others that look the same: the text of functions."""
        self.secrets: list[str] = []
        """Those that were masked in the last value for their names."""
        self.is_blank = False
        """Whether the last value showed nothing but its class."""
        self._used: set[Layout] = set()
        self._open: set[int] = set()
        self._shown: dict[int, int] = {}
        """The number of each object that has shown its attributes."""
        self._values = self._distance = self._objects_left = 0
        self._computed_left = self._inner_left = 0

    def result(self, value: object) -> str:
        return self._show("", value, _MOST_OBJECTS_OF_RESULT, _MOST_COMPUTED)

    def argument(self, name: str, value: object) -> str:
        """Briefer, and with no computed property."""
        return self._show(name, value, _MOST_OBJECTS_OF_ARGUMENT, 0)

    def end_test(self) -> list[CodeType]:
        """Returns the functions whose code has had a say in how values show."""
        consulted = self.reading.take_consulted()
        for layout in self._used:
            consulted += layout.getter_codes
        self._used.clear()
        if local := self.layouts.forget_local_classes():
            self.reading.forget(local)
        self.masks.end_test()
        return consulted

    def _show(self, name: str, value: object, objects: int, computed: int) -> str:
        self.objects, self.unshown, self.secrets = [], [], []
        self._open.clear()
        self._shown.clear()
        self._values = self._distance = 0
        self._objects_left, self._computed_left = objects, computed
        self._inner_left = _MOST_COMPUTED_INSIDE if computed else 0
        self.is_blank = False
        return self._named(name, value)

    def _named(self, name: object, value: Any) -> str:
        cls = type(value)
        if (cls is str or cls is bytes) and type(name) is str:
            text = value if cls is str else value.decode("latin-1")
            if self.masks.is_secret(name, text):
                self.secrets.append(text)
                return repr(SECRET)
        return self._text(value)

    def _text(self, value: Any) -> str:
        cls = type(value)
        if cls is str:
            return repr(self.masks.text(value))
        if cls is bytes:
            return "b" + ascii(self.masks.text(value.decode("latin-1")))
        if cls in PLAIN:
            return int_text(value) if cls is int else repr(value)
        self._values += 1
        own = identity(value)
        if own in self._open or len(self._open) > _DEEPEST or self._values > _MOST_VALUES:
            return "..."
        self._open.add(own)
        try:
            if cls is list:
                return f"[{self._joined(value)}]"
            if cls is tuple:
                return self._tuple(value)
            if cls is dict:
                return self._pairs(value.items())
            if cls is set:
                return self._sorted(value) if value else "set()"
            layout = self.layouts[cls]
            if layout.contents:
                return f"{layout.name}({self._text(layout.contents(value))})"
            if layout.kind in ("object", "installed"):
                return self._object(value, own, layout)
            return self._other(value, layout)
        finally:
            self._open.discard(own)

    def _joined(self, items: Iterable[object]) -> str:
        # Not `map`: a call from C costs Python more than one from its own code.
        return ", ".join([self._text(item) for item in items])

    def _tuple(self, items: tuple[object, ...]) -> str:
        if len(items) == 2 and type(items[0]) is str:
            # Headers come as pairs.
            return f"({self._text(items[0])}, {self._named(*items)})"
        return f"({self._joined(items)}{',' if len(items) == 1 else ''})"

    def _pairs(self, pairs: Iterable[tuple[object, object]]) -> str:
        return "{" + ", ".join([f"{self._text(k)}: {self._named(k, v)}" for k, v in pairs]) + "}"

    def _sorted(self, items: Iterable[object]) -> str:
        """Each item starts from the same point, since the order of a set is chance."""
        objects, shown, left = self.objects, self._shown, self._objects_left
        computed, inner, texts = self._computed_left, self._inner_left, []
        for item in items:
            self.objects, self._shown, self._objects_left = [], dict(shown), min(left, 3)
            self._computed_left, self._inner_left = min(computed, 1), min(inner, 1)
            texts.append(self._text(item))
        self.objects, self._shown, self._objects_left = objects, shown, left
        self._computed_left, self._inner_left = computed, inner
        return "{" + ", ".join(sorted(texts, key=lambda text: (len(text), text))) + "}"

    def _object(self, value: Any, own: int, layout: Layout) -> str:
        if not self._distance:
            self.objects.append(value)
        self._distance += 1
        parts = [self._contents(value, layout)] if layout.base or layout.stored_items else []
        # Inside another object, a number or a collection stands for its contents.
        if self._distance == 1 or not parts:
            if own in self._shown:
                parts.append(f"same as object {self._shown[own]}")
            elif self._objects_left <= 0:
                parts.append("...")
            else:
                self._shown[own] = len(self._shown) + 1
                parts += self._attributes(value, layout, is_blank=not parts)
        self._distance -= 1
        if not parts and len(self._open) == 1:
            self.is_blank = True
        return f"{layout.name}({', '.join(parts)})"

    def _contents(self, value: Any, layout: Layout) -> str:
        if layout.base is str:
            return self._text(str.__str__(value))
        if not layout.stored_items:
            return self.masks.text(base_text(value, layout.base))
        items = layout.stored_items(value)
        if layout.fields:
            pairs = zip(layout.fields, items, strict=False)
            return ", ".join([f"{name}={self._named(name, item)}" for name, item in pairs])
        if layout.items == "mapping":
            return self._pairs(items)
        return self._sorted(items) if layout.items == "set" else f"[{self._joined(items)}]"

    def _attributes(self, value: Any, layout: Layout, *, is_blank: bool) -> list[str]:
        self._used.add(layout)
        self._objects_left -= 1
        # The rest of a library's object is mostly its machinery.
        parts = self._stored(value, layout, None if layout.kind == "object" else PLAIN)
        if self._distance == 1 and self._computed_left > 0:
            self._computed_left -= 1
            return parts + self._computed(value, layout, layout.computed, with_texts=True)
        properties = {}
        if layout.computed and self._distance > 1 and self._inner_left > 0:
            self._inner_left -= 1
            properties = layout.computed
        is_blank = is_blank and not parts
        if is_blank or properties:
            parts += self._computed(value, layout, properties, with_texts=is_blank)
        return parts

    def _stored(self, value: Any, layout: Layout, classes: frozenset[type] | None) -> list[str]:
        """The public attributes. With `classes`, only those that hold one of these."""
        stored = layout.stored(value)
        parts = []
        for name, key, may_be_secret in layout.public(stored):
            held = stored[key]
            if held is None or held is True or held is False:
                parts.append(f"{name}={held}")
            elif classes is None or type(held) in classes:
                text = self._named(name, held) if may_be_secret else self._text(held)
                parts.append(f"{name}={text}")
        return parts

    def _computed(
        self, value: Any, layout: Layout, properties: dict[str, FunctionType], *, with_texts: bool
    ) -> list[str]:
        """What it takes the object's own code to tell, if that code only reads."""
        functions, reader = properties, layout.reader if with_texts else None
        if with_texts:
            functions = {name.strip("_"): it for name, it in layout.texts.items()} | properties
        classes = self.reading.classes_in(value) if functions or reader else None
        if classes is None:
            return []
        parts = []
        if reader and self.reading.only_reads(reader, classes):
            parts.append(self._outcome("", _items_of(layout.items), value))
        for name, function in functions.items():
            if self.reading.only_reads(function, classes):
                parts.append(f"{name}={self._outcome(name, function, value)}")
        return parts

    def _outcome(self, name: str, read: Callable[[Any], object], value: object) -> str:
        try:
            found = read(value)
        except Exception as error:
            return f"<raises {public_name(type(error))}>"
        # What was made just now may take the place in memory of what the last property made.
        shown, self._shown = self._shown, dict(self._shown)
        # A property may give a new object of its own class, which has that property too.
        inner, self._inner_left = self._inner_left, 0
        is_text = name in ("repr", "str") and type(found) is str
        text = self._named(name, with_sets_sorted(str(found)) if is_text else found)
        self._shown, self._inner_left = shown, inner
        return text

    def _other(self, value: Any, layout: Layout) -> str:
        kind = layout.kind
        if kind in ("value", "array"):
            return self.masks.text(library_text(value, self._text))
        if kind == "enum":
            return f"{layout.name}.{value._name_ or self._text(value._value_)}"
        if kind == "class":
            return self._opaque(f"class '{public_name(value)}'")
        if kind == "exception":
            return self._exception(value, layout)
        if kind == "stream":
            return self._stream(value, layout)
        if kind == "mock":
            return self._mock(value, layout)
        if type(value) in POSITIONED:
            return f"{value.__reduce__()[0].__name__}{self._made_from(value)}"
        if not self._distance:
            self._note_unshown(value)
        if type(value) in WRAPPING:
            # No code is run to show an argument.
            items = items_left(value, self.reading) if self._computed_left else None
            return layout.name + (self._made_from(value) if items is None else self._text(items))
        is_named = kind in ("machinery", "response", "container")
        return self._opaque(layout.name if is_named else kind)

    def _made_from(self, iterator: Any) -> str:
        return self._text(iterator.__reduce__()[1:])

    def _opaque(self, what: str) -> str:
        if len(self._open) == 1:
            self.is_blank = True
        return f"<{what}>"

    def _stream(self, stream: Any, layout: Layout) -> str:
        if type(stream).__module__ != "_io":
            return self._opaque(layout.name)
        name = getattr(stream, "name", None)
        return self.masks.text(f"open({name!r})" if type(name) is str else stream_text(stream))

    def _note_unshown(self, value: Any) -> None:
        function = value.__func__ if type(value) is MethodType else value
        if type(function) is FunctionType:
            self.unshown.append(function.__name__)
            if "<locals>" in function.__qualname__ or function.__name__ == "<lambda>":
                self.unshown.append(text_of_code(function.__code__))
        elif type(value) is GeneratorType and value.gi_code.co_name == "<genexpr>":
            self.unshown.append(text_of_code(value.gi_code))
        elif type(value) is type(len):
            self.unshown.append(value.__name__)
        else:
            self.objects.append(value)

    def _exception(self, error: BaseException, layout: Layout) -> str:
        # First, so that a secret among them is masked in the message too.
        attributes = self._error_attributes(error, layout) if self._objects_left > 0 else []
        classes = self.reading.classes_in(error)
        function = layout.texts.get("__str__")
        if function is None:
            has_message = all(type(each) in PLAIN for each in error.args)
        else:
            has_message = classes is not None and self.reading.only_reads(function, classes)
        said = [with_sets_sorted(message_of(error))] if has_message else error.args
        return f"{layout.name}({', '.join([*map(self._text, said), *attributes])})"

    def _error_attributes(self, error: BaseException, layout: Layout) -> list[str]:
        self._used.add(layout)
        self._objects_left -= 1
        self._distance += 1
        parts = self._stored(error, layout, None if layout.is_own else _DATA)
        if layout.computed and self._computed_left > 0:
            self._computed_left -= 1
            parts += self._computed(error, layout, layout.computed, with_texts=False)
        self._distance -= 1
        return parts

    def _mock(self, mock: Any, layout: Layout) -> str:
        known = state_of_mock(layout.stored(mock))
        self._distance += 1
        parts = [f"{name}={self._named(name, known[name])}" for name in sorted(known)]
        self._distance -= 1
        return f"Mock({', '.join(parts)})"


def _items_of(kind: str) -> Callable[[Any], object]:
    def read(collection: Any) -> object:
        items = list(islice(collection, _MOST_VALUES))
        return {key: collection[key] for key in items} if kind == "mapping" else items

    return read
