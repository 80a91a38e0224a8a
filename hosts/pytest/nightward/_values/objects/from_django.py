"""What a Django test meets: responses, models, query sets, forms, contexts, mail and messages."""

from typing import Any

from ..._credentials import is_credential_name
from ..classes import class_name, is_a
from ..nodes import Members, State, attributes, instance
from ..records import read_fields
from ..state import instance_state
from .from_web import request, response
from .nodes import Named, Whole, refusal, refuse, typed, unless_empty

_MODEL_CACHES = {
    *["_django_version", "_group_perm_cache", "_perm_cache", "_prefetched_objects_cache"],
    *["_state", "_user_perm_cache"],
}


def _convert_response(value: Any) -> Members:
    if value.streaming:
        return refuse(value, "its body is a stream, so capture its headers and its `getvalue()`")
    if not getattr(value, "is_rendered", True):
        return refuse(value, "it has no body yet, so call its `render()` first")
    cookies = [("set-cookie", cookie.OutputString()) for _, cookie in sorted(value.cookies.items())]
    return response(value.status_code, [*value.items(), *cookies], value.content)


def _convert_request(value: Any) -> Members:
    is_form = value.content_type in ("multipart/form-data", "application/x-www-form-urlencoded")
    body: object
    if is_form and value.method == "POST":
        body = {"form": value.POST, **unless_empty(files=value.FILES)}
    else:
        # A request that a test has built by hand has no stream.
        body = value.body if hasattr(value, "_stream") else unless_empty(form=value.POST) or None
    return request(value.method, value.get_full_path(), value.headers.items(), body)


def _convert_model(model: Any) -> Members:
    name = class_name(type(model))
    columns = model._meta.concrete_fields
    own = instance_state(model)
    fields: State = {key: part for key, part in own.items() if key not in _MODEL_CACHES}
    fields |= read_fields(model, [column.attname for column in columns])
    for column in columns:
        related = model._state.fields_cache.get(column.name)
        # No column holds it yet.
        if related is not None and fields[column.attname] is None:
            fields[column.name] = related
    if "key" in fields and is_credential_name(name):
        fields["key"] = Named(fields["key"], name)
    return instance(name, fields)


def _convert_query_set(rows: Any) -> Members:
    # A copy is evaluated, so that the test's own still asks the database when it is read.
    items = list(rows.all()) if rows._result_cache is None else list(rows._result_cache)
    return instance("QuerySet", {"items": items})


def _convert_page(page: Any) -> Members:
    totals = attributes(page.paginator, ["count", "num_pages", "per_page"])
    rows = page.object_list
    items = _convert_query_set(rows)["items"] if is_a(rows, "django.QuerySet") else list(rows)
    return typed(page, number=page.number, items=items, **totals)


def _convert_lazy_object(value: Any) -> object:
    if type(value._wrapped) is object:
        value._setup()
    return value._wrapped


def _problems(errors: Any) -> list[dict[str, object]]:
    each = [single for error in errors for single in error.error_list]
    return [{"message": error.messages[0], "code": error.code} for error in each]


def _convert_validation_error(error: Any) -> Members:
    if hasattr(error, "error_dict"):
        errors: object = {name: _problems(each) for name, each in error.error_dict.items()}
    else:
        errors = _problems([error])
    return typed(error, errors=errors, **unless_empty(cause=error.__cause__))


def _holds_no_error(error: Any) -> bool:
    return not any(error.error_dict.values() if hasattr(error, "error_dict") else error.error_list)


def _convert_form(form: Any) -> Members:
    errors = {name: _problems(each.as_data()) for name, each in form.errors.items()}
    fields = {field.name: _field(field) for field in form}
    cleaned = attributes(form, ["cleaned_data"])
    return typed(
        form, is_bound=form.is_bound, fields=fields, order=list(fields), errors=errors, **cleaned
    )


def _field(bound: Any) -> Members:
    field = bound.field
    choices = [(str(key), label) for key, label in getattr(field, "choices", ())]
    return typed(
        field,
        label=bound.label,
        required=field.required,
        value=Named(bound.value(), bound.name),
        **unless_empty(
            choices=choices, disabled=field.disabled or None, help_text=field.help_text or None
        ),
    )


def _convert_form_set(forms: Any) -> Members:
    return typed(forms, forms=forms.forms, errors=_problems(forms.non_form_errors().as_data()))


def _convert_context(context: Any) -> Members:
    # Every context has these.
    built_in = {"True": True, "False": False, "None": None}
    items = context.flatten().items()
    variables = {name: part for name, part in items if built_in.get(name, items) is not part}
    return instance("Context", {"variables": variables})


def _convert_session(session: Any) -> Members:
    # Reading its items would mark it as accessed, which adds a `Vary` header.
    items = vars(session).get("_session_cache")
    if items is None:
        items = session.load() if session.session_key else {}
    return instance("Session", {"items": items})


def _convert_messages(storage: Any) -> Members:
    # Iterating would mark them as shown.
    return instance("Messages", {"items": [*storage._loaded_messages, *storage._queued_messages]})


def _convert_mail(mail: Any) -> Members:
    state = instance_state(mail)
    fields = {name: part for name, part in state.items() if name.lstrip("_") != "connection"}
    return instance(class_name(type(mail)), attributes(mail, ["content_subtype"]) | fields)


def _convert_match(match: Any) -> Members:
    # A named route keeps its `view_name`, whichever view it leads to.
    view = getattr(match.func, "view_class", match.func)
    named = view if hasattr(view, "__name__") else type(view)
    fields = attributes(match, ["view_name", "route", "args", "kwargs"])
    return typed(match, view=f"{named.__module__}.{named.__name__}", **fields)


def _convert_template(template: Any) -> Members:
    # A backend's template wraps the engine's.
    inner = getattr(template, "template", template)
    return typed(template, **({"name": inner.name} if inner.name else {"source": inner.source}))


FORMS = {
    "django.BaseContext": Whole(_convert_context),
    "django.BaseForm": Whole(_convert_form),
    "django.BaseFormSet": Whole(_convert_form_set),
    "django.BaseManager": refusal("capture its `all()`"),
    "django.BaseStorage": Whole(_convert_messages),
    "django.BoundField": Whole(_field),
    "django.EmailMessage": Whole(_convert_mail, has_identity=True),
    "django.FieldFile": Whole(lambda file: typed(file, name=file.name)),
    "django.HttpRequest": Whole(_convert_request),
    "django.HttpResponseBase": Whole(_convert_response),
    "django.LazyObject": Whole(_convert_lazy_object),
    "django.Model": Whole(_convert_model, has_identity=True),
    "django.Page": Whole(_convert_page),
    "django.QuerySet": Whole(_convert_query_set),
    "django.RawQuerySet": Whole(lambda rows: instance("QuerySet", {"items": [*rows.iterator()]})),
    "django.ResolverMatch": Whole(_convert_match),
    "django.SessionBase": Whole(_convert_session),
    "django.Template": Whole(_convert_template),
    "django.ValidationError": Whole(_convert_validation_error, keeps_old_form=_holds_no_error),
    "django.__proxy__": Whole(lambda lazy: lazy._proxy____cast()),
}
