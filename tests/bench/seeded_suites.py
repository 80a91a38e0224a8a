"""Small capture suites for three libraries, for `seeded_edits.py` to edit."""

import json
from dataclasses import dataclass
from textwrap import dedent

_CONFTEST = """
    import json
    import pathlib

    import pytest

    HERE = pathlib.Path(__file__).parent
    LONGEST = 400
    LABEL = "case"


    def pytest_generate_tests(metafunc):
        if "case" in metafunc.fixturenames:
            files = sorted(HERE.glob("cases/*.txt"))[:9]
            metafunc.parametrize("case", files, ids=[file.stem for file in files], indirect=True)


    @pytest.fixture
    def case(request):
        return LABEL + " " + request.param.stem, request.param.read_text()[:LONGEST]


    @pytest.fixture(scope="session")
    def samples():
        return json.loads((HERE / "samples.json").read_text())[:4]


    @pytest.fixture(scope="session")
    def journal():
        return ["opened"]


    @pytest.fixture(scope="module")
    def shared_file(tmp_path_factory):
        file = tmp_path_factory.mktemp("shared") / "results.txt"
        file.write_text("results:")
        return file
"""
_SUPPORT = """
    import functools

    {imports}

    _KNOWN = {{}}
    _first = None


    def convert(text):
        return str({convert})


    @functools.cache
    def cached(text):
        return "cached " + convert(text)[:60]


    def known(text):
        if text not in _KNOWN:
            _KNOWN[text] = "known " + convert(text)[:50]
        return _KNOWN[text]


    def first(text):
        global _first
        if _first is None:
            _first = summary(text)
        return _first


    def summary(text):
        return "length " + str(len(convert(text)) + 1)


    def note(text):
        return "noted " + text[:12]
"""
_COMMON_TESTS = {
    "tests/test_cases.py": """
        import support


        def test_case(behavior, case):
            behavior(case[0], support.convert(case[1]))
    """,
    "tests/test_early.py": """
        import support


        def test_fills_caches(samples):
            support.cached(samples[0]), support.known(samples[1]), support.first(samples[2])


        def test_writes_journal(journal, samples):
            journal.append(support.note(samples[3]))
    """,
    "tests/test_late.py": """
        import support


        def test_cached(behavior, samples):
            behavior("cached", support.cached(samples[0]))


        def test_known(behavior, samples):
            behavior("known", support.known(samples[1]))


        def test_first(behavior):
            behavior("first", support.first(""))


        def test_journal(behavior, request):
            behavior("journal", request.getfixturevalue("journal"))


        def test_appends(shared_file, samples):
            with shared_file.open("a") as file:
                file.write(support.note(samples[0]))


        def test_reads(behavior, shared_file):
            behavior("shared file", shared_file.read_text())
    """,
}


@dataclass(frozen=True)
class Library:
    requirement: str
    package: str
    #: Patterns of the library's files to edit.
    sources: tuple[str, ...]
    data: tuple[str, ...]
    #: The library's functions whose work a later test finds done, by file.
    caching: dict[str, tuple[str, ...]]
    imports: str
    convert: str
    samples: tuple[str, ...]
    #: For each test file, the expressions that it captures. Each is a test.
    captures: dict[str, tuple[str, ...]]

    def suite(self) -> dict[str, str]:
        support = _SUPPORT.format(imports=self.imports, convert=self.convert)
        files = {"tests/conftest.py": _CONFTEST, "tests/support.py": support, **_COMMON_TESTS}
        files = {path: dedent(text).lstrip() for path, text in files.items()}
        files["pytest.ini"] = "[pytest]\npythonpath = .\n"
        files[".gitignore"] = "__pycache__/\n.testmondata*\n"
        files["tests/samples.json"] = json.dumps(self.samples, indent=1)
        for number, sample in enumerate(self.samples):
            files[f"tests/cases/{number}.txt"] = sample
        for topic, expressions in self.captures.items():
            tests = (
                f"\n\ndef test_{number}(behavior):\n"
                f"    behavior('{topic} {number}', {expression})\n"
                for number, expression in enumerate(expressions)
            )
            files[f"tests/test_{topic}.py"] = f"{self.imports}\n{''.join(tests)}"
        return files


_QUERIES = (
    "select a, b as c from t join u on t.id = u.id where x between 1 and 2 order by a",
    "insert into t (a, b) values (1, 'two'), (3, 'four'); -- done",
    "select case when a > 1 then 'x' else 'y' end, count(*) from t group by 1",
    "create table t (id int primary key, name varchar(20)); drop table u;",
    "with w as (select 1) update t set a = a + 1 /* why */ where b in (select * from w)",
)
_FORMATS = (
    *("reindent=True", "reindent_aligned=True", "keyword_case='upper'", "strip_comments=True"),
    *("identifier_case='upper'", "truncate_strings=2", "use_space_around_operators=True"),
    *("output_format='python'", "output_format='php'", "reindent=True, comma_first=True"),
)
SQLPARSE = Library(
    "sqlparse==0.6.1",
    "sqlparse",
    ("*.py", "engine/*.py", "filters/*.py"),
    (),
    {"lexer.py": ("get_default_instance", "default_initialization", "set_SQL_REGEX", "clear")},
    "import sqlparse",
    "sqlparse.format(text, reindent=True, keyword_case='upper')",
    _QUERIES,
    {
        "format": tuple(
            f"sqlparse.format({query!r}, {options})"
            for number, options in enumerate(_FORMATS)
            for query in (_QUERIES[number % 5], _QUERIES[(number + 1) % 5])
        ),
        "split": tuple(f"sqlparse.split({query!r})" for query in _QUERIES),
        "tree": tuple(
            f"[(type(it).__name__, str(it.ttype), str(it)) for it in sqlparse.parse({query!r})[0]]"
            for query in _QUERIES
        ),
        "names": (
            *(f"sqlparse.parse({query!r})[0].get_type()" for query in _QUERIES),
            *(
                f"sqlparse.parse('\"s\".t as u')[0].tokens[0].get_{part}()"
                for part in ("name", "real_name", "parent_name", "alias")
            ),
        ),
    },
)

_NUMBERS = {
    "isbn": ("978-9024538270", "1-85798-218-5", "978-9024538271"),
    "iban": ("GR16 0110 1050 0000 1054 7023 795", "BE31435411161155", "XX00"),
    "isin": ("US0378331005", "US0378331003"),
    "issn": ("0024-9319", "0032147X"),
    "imei": ("35686800-004141-20", "35-417803-685978-1"),
    "ean": ("73513537", "978-0-471-11709-4"),
    "isil": ("IT-RM0267", "WW-RM0267"),
    "eu.vat": ("ATU 57194903", "BE697449992", "FR 61 954 506 077"),
}
STDNUM = Library(
    "python-stdnum==2.2",
    "stdnum",
    (
        *(f"{name.replace('.', '/')}.py" for name in _NUMBERS),
        *("util.py", "numdb.py", "luhn.py", "exceptions.py", "iso7064/mod_97_10.py"),
        *("at/uid.py", "be/vat.py", "be/iban.py", "fr/tva.py"),
    ),
    ("iban.dat", "isbn.dat", "isil.dat", "be/banks.dat"),
    {"numdb.py": ("_parse", "read", "get"), "eu/vat.py": ("_get_cc_module",)},
    f"import {', '.join(f'stdnum.{name}' for name in _NUMBERS)}",
    "(stdnum.isbn.is_valid(text), stdnum.isbn.format(text))",
    ("9789024538270", "1857982185", "9780471117094", "9791090636071", "9783161484100"),
    {
        name.replace(".", "_"): tuple(
            f"stdnum.{name}.{function}({number!r})"
            for number in numbers
            for function in ("is_valid", "compact", "format")
            if function != "format" or name not in ("isin", "ean", "eu.vat")
        )
        for name, numbers in _NUMBERS.items()
    },
)

_TEXTS = (
    "# Title\n\nSome *emphasis*, **strength** and `code`.",
    "- one\n- two\n\n    nested\n\n1. first\n2. second",
    "> quoted\n> text\n\n---\n\n    indented code",
    "[link](page.html 'title'), ![image](a.png) and [ref][1]\n\n[1]: other.html",
    "<div>raw</div>\n\nAT&T < 3  \nbreak \\* star\n\nUnder\n=====",
)
_EXTENDED = {
    "tables": "a | b\n:- | -:\n1 | 2",
    "footnotes": "Text[^1]\n\n[^1]: Note",
    "toc": "[TOC]\n\n# One\n\n## Two",
    "def_list": "Term\n:   Meaning",
    "abbr": "HTML\n\n*[HTML]: Markup",
    "admonition": "!!! note\n    Mind",
    "attr_list": "# One {: #id .wide }",
    "smarty": '"Quoted" -- and so on...',
}
MARKDOWN = Library(
    "markdown==3.11.5",
    "markdown",
    ("[!_t]*.py", "treeprocessors.py", *(f"extensions/{name}.py" for name in _EXTENDED)),
    (),
    {"util.py": ("get_installed_extensions",)},
    "import markdown",
    "markdown.markdown(text)",
    _TEXTS,
    {
        "core": tuple(
            f"markdown.markdown({text!r}, output_format={form!r})"
            for text in _TEXTS
            for form in ("html", "xhtml")
        ),
        "extensions": tuple(
            f"markdown.markdown({text!r}, extensions=['markdown.extensions.{name}'])"
            for name, own in _EXTENDED.items()
            for text in (own, _TEXTS[0])
        ),
    },
)

LIBRARIES = (SQLPARSE, STDNUM, MARKDOWN)
