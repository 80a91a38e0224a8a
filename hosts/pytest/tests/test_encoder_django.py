"""What a Django test meets is stored, and a change to it shows."""

import datetime

import django
import pytest
from django import forms, http, template, test, urls
from django.conf import settings
from django.contrib import messages
from django.core import exceptions, mail, paginator
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, models
from django.template.response import TemplateResponse
from django.test.utils import setup_test_environment, teardown_test_environment
from django.utils.functional import SimpleLazyObject
from django.utils.translation import gettext_lazy
from everyday import settled, stored

PAGES = {"page.html": "<form>{% csrf_token %}{{ n }}</form>"}
settings.configure(
    SECRET_KEY="of the tests",
    ROOT_URLCONF=__name__,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
    SESSION_ENGINE="django.contrib.sessions.backends.cache",
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "OPTIONS": {
                "loaders": [("django.template.loaders.locmem.Loader", PAGES)],
                "context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "django.contrib.messages.context_processors.messages",
                ],
            },
        }
    ],
)
django.setup()


class Author(models.Model):
    name = models.TextField()
    password = models.TextField(default="hunter2")
    photo = models.FileField(default="a.png")

    class Meta:
        app_label = "shop"


class Book(models.Model):
    author = models.ForeignKey(Author, models.CASCADE)

    class Meta:
        app_label = "shop"


class Login(forms.Form):
    age = forms.IntegerField(min_value=2)
    password = forms.CharField()
    size = forms.ChoiceField(choices=[("s", "Small")], required=False)


def page(request, n):
    request.session["n"] = n
    messages.info(request, f"saw {n}")
    return TemplateResponse(request, "page.html", {"n": n, "form": Login()})


urlpatterns = [urls.path("<int:n>", page, name="page")]


@pytest.fixture(scope="module", autouse=True)
def database():
    setup_test_environment()
    with connection.schema_editor() as editor:
        editor.create_model(Author)
        editor.create_model(Book)
    Author.objects.bulk_create([Author(1, "a"), Author(2, "b")])
    yield
    teardown_test_environment()


def visit(n):
    return test.Client().post(f"/{n}", {"password": "hunter2"}, headers={"X-Api-Key": "hunter2"})


def sent(n):
    mail.send_mail("Hello", "text", "a@shop.test", ["b@shop.test"], html_message=f"<p>{n}")
    return mail.outbox.pop()


def form_of(**fields):
    return type("Form", (forms.Form,), fields)()


MAKERS = {
    "response": visit,
    "JSON response": lambda n: http.JsonResponse({"n": n}),
    "redirect": lambda n: http.HttpResponseRedirect(f"/{n}"),
    "context": lambda n: visit(n).context,
    "request": lambda n: visit(n).wsgi_request,
    "built request": lambda n: test.RequestFactory().put("/", {"n": n}, "application/json"),
    "match": lambda n: visit(n).resolver_match,
    "match's view": lambda n: urls.ResolverMatch([page, sent][n - 1], (), {}, "page"),
    "session": lambda n: visit(n).client.session,
    "messages": lambda n: list(messages.get_messages(visit(n).wsgi_request)),
    "template": lambda n: template.Template(str(n)),
    "model": lambda n: Author.objects.get(id=n),
    "deferred field": lambda n: Author.objects.only("id").get(id=n),
    "annotation": lambda n: Author.objects.annotate(n=models.Value(n)).get(id=1),
    "unsaved relation": lambda n: Book(author=Author(name=n)),
    "file field": lambda n: Author(photo=f"{n}.png"),
    "query set": lambda n: Author.objects.filter(id=n),
    "values": lambda n: Author.objects.values_list("name")[:n],
    "raw": lambda n: Author.objects.raw(f"select * from shop_author where id = {n}"),
    "page": lambda n: paginator.Paginator(Author.objects.order_by("id"), 1).page(n),
    "condition": lambda n: models.Q(id=models.F("id") + n),
    "lazy text": lambda n: gettext_lazy(f"text {n}"),
    "lazy object": lambda n: SimpleLazyObject(lambda: Author(id=n)),
    "error": lambda n: exceptions.ValidationError({"a": ["no", f"{n}"]}),
    "error's code": lambda n: exceptions.ValidationError("no", code=n),
    "form": lambda n: Login({"age": n, "password": "hunter2"}),
    "initial value": lambda n: Login(initial={"age": datetime.date(2030, 1, n)}),
    "disabled field": lambda n: form_of(a=forms.CharField(disabled=n == 1)),
    "help text": lambda n: form_of(a=forms.CharField(help_text=gettext_lazy(f"{n}"))),
    "order of fields": lambda n: Login(field_order=["age", "size"][n - 1 :]),
    "form's errors": lambda n: Login({"age": n}).errors,
    "form set": lambda n: forms.formset_factory(Login, extra=n)(),
    "mail": sent,
    "upload": lambda n: SimpleUploadedFile("a.txt", b"%d" % n),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_a_change_shows_and_nothing_else_does(kind):
    value = MAKERS[kind](1)
    first = settled(value)
    assert "!unsupported" not in first
    assert "hunter2" not in first
    assert first == settled(value) == settled(MAKERS[kind](1)) != settled(MAKERS[kind](2))


def test_a_row_is_its_columns_whatever_has_been_loaded():
    book = Book(id=1, author_id=1)
    assert (book.author.name, stored(book)) == ("a", {"!type": "Book", "id": 1, "author_id": 1})


def test_a_query_set_is_left_unevaluated():
    authors = Author.objects.filter(id=3)
    assert stored(authors) == {"!type": "QuerySet", "items": []}
    created = Author.objects.create(id=3)
    assert len(authors) == 1
    created.delete()


def test_a_stream_and_a_manager_are_refused():
    for value in (http.StreamingHttpResponse(iter([b"a"])), Author.objects):
        assert list(stored(value)) == ["!unsupported"]
