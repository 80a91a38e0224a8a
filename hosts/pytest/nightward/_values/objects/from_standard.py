"""The types of the standard library that are more, or less, than their attributes."""

from typing import Any

from ..classes import base_of, class_name
from ..nodes import Members, attributes, instance
from ..state import instance_state
from .bodies import decoded
from .nodes import Named, Whole, by_lower_name, refusal, secret, typed, unless_empty, with_others

_FLAGS = {2: "IGNORECASE", 4: "LOCALE", 8: "MULTILINE", 16: "DOTALL", 64: "VERBOSE", 256: "ASCII"}
_MESSAGE_ATTRIBUTES = {
    *["_charset", "_default_type", "_headers", "_payload", "_unixfrom", "defects", "epilogue"],
    *["policy", "preamble"],
}


def _convert_pattern(pattern: Any) -> Members:
    flags = [name for bit, name in _FLAGS.items() if pattern.flags & bit]
    return typed(pattern, pattern=pattern.pattern, **unless_empty(flags=flags))


def _convert_match(match: Any) -> Members:
    fields = attributes(match, ["string", "pos", "endpos"])
    groups = [match.group(), *match.groups()]
    return typed(match, pattern=match.re, groups=groups, spans=match.regs, **fields)


def _convert_element(element: Any) -> Members:
    # The tag of a comment or an instruction is the function that makes one.
    tag = element.tag
    name = tag.rpartition("}")[2] if isinstance(tag, str) else ""
    fields = unless_empty(
        target=getattr(element, "target", None) if callable(tag) else None,
        attributes=dict(element.attrib),
        text=None if element.text is None else Named(element.text, name),
        children=list(element),
        tail=element.tail,
    )
    tag = {"function": tag.__name__} if callable(tag) else tag
    return with_others(instance("Element", {"tag": tag, **fields}), element, [])


def _convert_document(tree: Any) -> Members:
    """lxml keeps what is around the root too, such as a doctype or a stylesheet's instruction."""
    root = tree.getroot()
    if root is None:
        return instance("ElementTree", {"root": None})
    around = unless_empty(
        doctype=tree.docinfo.doctype or None,
        before=list(root.itersiblings(preceding=True))[::-1],
        after=list(root.itersiblings()),
    )
    return instance("ElementTree", {"root": root, **around})


def _convert_message(message: Any) -> Members:
    headers = [(name, str(value)) for name, value in message.items()]
    if message.is_multipart():
        # The boundary is drawn at random, when the message is first written out.
        headers = [(name, _without_boundary(message, name, value)) for name, value in headers]
    fields = unless_empty(
        unixfrom=message.get_unixfrom(),
        preamble=message.preamble,
        epilogue=message.epilogue,
        defects=[class_name(type(defect)) for defect in message.defects],
    )
    content = typed(message, headers=by_lower_name(headers), **_content_of(message), **fields)
    return with_others(content, message, _MESSAGE_ATTRIBUTES)


def _without_boundary(message: Any, name: str, value: str) -> str:
    boundary = message.get_boundary()
    if name.lower() != "content-type" or boundary is None:
        return value
    parameters = [part.strip() for part in value.split(";")]
    spellings = (f'boundary="{boundary}"', f"boundary={boundary}")
    return "; ".join(part for part in parameters if part not in spellings)


def _content_of(message: Any) -> dict[str, object]:
    payload = vars(message)["_payload"]
    if isinstance(payload, list):
        return {"parts": list(payload)}
    if not isinstance(payload, str):
        return unless_empty(body=payload)
    try:
        # Bytes that were parsed are kept as surrogates. Other text was given as such.
        payload.encode("ascii", "surrogateescape")
    except UnicodeEncodeError:
        return {"body": payload}
    data = message.get_payload(decode=True)
    is_text = message.get_content_maintype() == "text"
    return {"body": decoded(data, message.get_content_charset()) if is_text else data}


def _convert_buffer(base_name: str, buffer: Any) -> Members:
    base = base_of(buffer, base_name)
    content = typed(buffer, value=base.getvalue(buffer), position=base.tell(buffer))
    return with_others(content, buffer, [])


def _convert_cookie(cookie: Any) -> Members:
    value = secret(f"cookie {cookie.name}") if cookie.value else cookie.value
    return instance("Cookie", instance_state(cookie) | {"value": value})


def _convert_jar(jar: Any) -> Members:
    cookies = sorted(jar, key=lambda cookie: (cookie.domain, cookie.path, cookie.name))
    return instance("CookieJar", {"cookies": cookies})


_ELEMENT = Whole(_convert_element)
_SINGLETON = Whole(typed)
FORMS = {
    "_io.BytesIO": Whole(lambda buffer: _convert_buffer("_io.BytesIO", buffer)),
    "_io.StringIO": Whole(lambda buffer: _convert_buffer("_io.StringIO", buffer)),
    "builtins.NotImplementedType": _SINGLETON,
    "builtins.ellipsis": _SINGLETON,
    "builtins.slice": Whole(
        lambda part: typed(part, **attributes(part, ["start", "stop", "step"]))
    ),
    "email.Message": Whole(_convert_message),
    "http.Cookie": Whole(_convert_cookie),
    "http.CookieJar": Whole(_convert_jar, keeps_old_form=lambda _: False),
    "httpx.Cookies": Whole(lambda cookies: _convert_jar(cookies.jar), False, lambda _: False),
    # Its attributes lead to every other logger, and to their streams.
    "logging.Logger": Whole(lambda logger: instance("Logger", {"name": logger.name})),
    "lxml._Element": _ELEMENT,
    "lxml._ElementTree": Whole(_convert_document),
    "re.Match": Whole(_convert_match),
    "re.Pattern": Whole(_convert_pattern),
    "unittest.NonCallableMock": refusal("give the mock a return value, or capture its calls"),
    "xml.Element": _ELEMENT,
    "xml.ElementTree": Whole(lambda tree: instance("ElementTree", {"root": tree.getroot()})),
    "xml.Node": Whole(lambda node: typed(node, xml=node.toxml())),
}
