"""Any text is a name, and `@capture` makes one up for any test."""

import re
import unicodedata

from capturing import payloads, records, write_values

from harness import Project, changes

KEPT = ["plain", "café", "tax[de]", ".hidden", "-dash", "a=b;c'$", "😀", "k" * 200]
NEW = [
    *["GET /a: b?", "a b", "a/b", "a\\b", "../up", "..", " ", "*", 'say "a"', "nul\0", "\x1b[2J"],
    *["nul", "NUL.txt", "com1", "end.", "row\n1", "row\r\n1", "k" * 300 + "1", "k" * 300 + "2"],
    *["us", "US", "Fee", "fee", "straße", "STRASSE", "\u00e9", "e\u0301", "한" * 100, "policy"],
]


def test_any_text_is_a_name_with_a_portable_file_of_its_own(project):
    names = KEPT + NEW
    project.captures(*(f"behavior({name!a}, {i}, group={name!a})" for i, name in enumerate(names)))
    project.approve_all()
    stored = records(project)
    assert payloads(project) == {name: i for i, name in enumerate(names)}
    assert all(record["group"] == record["name"] for record in stored.values())
    assert [stored[f"{name}.approved.json"]["name"] for name in KEPT] == KEPT
    assert len({unicodedata.normalize("NFD", file).casefold() for file in stored}) == len(names)
    unportable = re.compile(r'[\x00-\x20/\\<>:"|?*]|^(con|prn|aux|nul|com\d|lpt\d)\.', re.I)
    assert [file for file in stored if unportable.search(file) or len(file.encode()) > 255] == []
    assert project.run()["boundary"] == "intact"


def test_a_newcomer_that_differs_in_case_leaves_the_old_file_alone(project):
    write_values(project, {"us": 1})
    project.approve_all()
    write_values(project, {"US": 2, "us": 1})
    assert changes(project.run()) == {"US": "NEW"}
    project.approve_all()
    files = {record["name"]: file for file, record in records(project).items()}
    assert files["us"] == "us.approved.json"
    assert re.fullmatch(r"US~[0-9a-f]{16}\.approved\.json", files["US"])


def test_what_cannot_be_a_name_fails_its_test(project):
    project.write(
        "test_app.py",
        """
        import pytest
        CASES = [("", None), (7, None), ("\\ud800", None), ("k" * 5000, None), ("a", 7)]

        @pytest.mark.parametrize("n", range(5))
        def test_bad(behavior, n):
            behavior(CASES[n][0], 1, group=CASES[n][1])
        """,
    )
    output = project.nightward("run", expect=1).stdout
    for message in [
        '"" cannot name a behavior',
        "name must be a str, not int",
        "holds a surrogate",
        "longer than the limit of 4096",
        "group must be a str, not int",
        "5 failed",
    ]:
        assert message in output


def test_one_name_in_two_tests_is_an_error_that_names_both(project):
    project.write(
        "test_app.py",
        """
        class TestA:
            def test_sum(self, behavior): behavior("sum", 1)
        class TestB:
            def test_sum(self, behavior): behavior("sum", 2)
        """,
    )
    output = project.nightward("run", expect=1).stdout
    assert "both test_app.py::TestA::test_sum and test_app.py::TestB::test_sum" in output


def test_capture_works_with_any_parametrize_id(project, tmp_path):
    project.write(
        "test_app.py",
        """
        import pytest
        from nightward import capture
        IDS = ["a b", "GET /x?y=1", "café", "", "us", "US", "a::b]", "1\\n2", None, 1.5, __file__]
        LONG = [pytest.param(0, id="x" * 5000 + end) for end in "12"]

        @capture
        @pytest.mark.parametrize("case", [*IDS, *LONG])
        def test_id(case):
            return 1
        """,
    )
    project.approve_all()
    names = {re.sub(r"x{50,}~[0-9a-f]{16}", "x~", name) for name in payloads(project)}
    ids = ["a b", "GET /x?y=1", "caf\\xe9", "", "us", "US", "a::b]", "1\\n2", "None", "1.5"]
    assert names == {f"test_id[{text}]" for text in [*ids, "<root>/test_app.py", "x~"]}
    assert len(payloads(project)) == 13
    assert not any(str(tmp_path).encode() in text for text in project.committed_files().values())
    assert Project(project.root.rename(tmp_path / "moved")).run()["boundary"] == "intact"


def test_capture_takes_none_options_fixtures_and_async_tests(project):
    project.write(
        "pytest.ini",
        """
        [pytest]
        addopts = -p asyncio -p anyio -W error
        asyncio_default_fixture_loop_scope = function
        """,
    )
    project.write(
        "test_app.py",
        """
        import asyncio, pytest
        from nightward import capture

        @pytest.fixture
        def anyio_backend(): return "asyncio"

        @capture
        def test_none(): return None

        @capture(name="price", group="g", semantic=True, scrub=False)
        @pytest.mark.parametrize("n", [1])
        def test_options(n, anyio_backend): return anyio_backend

        @capture
        @pytest.mark.asyncio
        async def test_asyncio(): return await asyncio.sleep(0, 1)

        @pytest.mark.anyio
        @capture
        async def test_anyio(): return await asyncio.sleep(0, 2)

        @capture
        class TestAll:
            @pytest.fixture(autouse=True)
            def prepare(self): self.n = 3
            def test_method(self): return self.n
            @pytest.mark.asyncio
            async def test_async_method(self): return self.n + 1
            @staticmethod
            def test_static(): return 5
        """,
    )
    project.approve_all()
    assert payloads(project) == {
        "test_none": None,
        "price[1]": "asyncio",
        "test_asyncio": 1,
        "test_anyio": 2,
        "test_method": 3,
        "test_async_method": 4,
        "test_static": 5,
    }
    options = records(project)["price[1].approved.json"]
    assert (options["group"], options["semantic"], options["scrub"]) == ("g", True, False)


def summing_classes(*names):
    return "from nightward import capture\n" + "".join(
        f"class {name}:\n    @capture\n    def test_sum(self): return {name!r}\n" for name in names
    )


def test_made_up_names_that_collide_get_their_class_or_file(project):
    project.write("test_a.py", summing_classes("TestA", "TestB"))
    project.write("test_b.py", summing_classes("TestB"))
    project.approve_all()
    assert payloads(project) == {
        "TestA.test_sum": "TestA",
        "test_a.py::TestB.test_sum": "TestB",
        "test_b.py::TestB.test_sum": "TestB",
    }
    alone = project.run("test_b.py")
    assert (alone["boundary"], alone["counts"]["unchanged"]) == ("partial", 1)


def test_an_approved_name_stays_when_a_namesake_arrives_before_it(project):
    project.write("test_a.py", summing_classes("TestB"))
    project.approve_all()
    project.write("test_a.py", summing_classes("TestA", "TestB"))
    assert changes(project.run()) == {"TestA.test_sum": "NEW"}
    assert changes(project.run("test_a.py::TestA")) == {"TestA.test_sum": "NEW"}


def test_capture_refuses_a_test_whose_result_it_cannot_see(project):
    project.write(
        "test_app.py",
        """
        import unittest
        from nightward import capture

        class Old(unittest.TestCase):
            @capture
            def test_old(self): return 1
        """,
    )
    assert "test_app.py::Old::test_old: `@capture` cannot see" in project.pytest(expect=4).stderr
