"""The snapshots of syrupy, Jest and Vitest come across with no test edited."""

import pytest
from javascript import JEST, VITEST, Installation, payloads, records
from snapshots import javascript_shop, syrupy_shop

from harness import changes

CI = {"CI": "true"}
RUNNERS = {"jest": JEST, "vitest": VITEST}


def libraries(*names):
    marks = {name: [pytest.mark.packages] for name in RUNNERS}
    cases = [pytest.param(name, marks=marks.get(name, [])) for name in names]
    return pytest.mark.parametrize("shop", cases, indirect=True)


every_library = libraries("syrupy", *RUNNERS)


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("installation"))


@pytest.fixture
def shop(request, tmp_path):
    """With its snapshots written by its own library, and committed."""
    root = tmp_path / "my shop"
    if request.param == "syrupy":
        shop = syrupy_shop(root)
    else:
        installation = request.getfixturevalue("installation")
        shop = javascript_shop(root, installation, RUNNERS[request.param])
    shop.project.command(*shop.plain_run, shop.update_flag)
    shop.project.commit()
    shop.switch_over()
    return shop


def facts(project):
    tests = [test for test in records(project, "test") if "facts" in test]
    return {fact["name"]: fact for test in tests for fact in test["facts"]["snapshots"]}


def come_across(shop):
    shown = shop.project.nightward("import", env=CI).stdout
    shop.project.nightward("approve", "--all")
    return shown


@every_library
def test_a_project_comes_across_and_a_breaking_edit_then_breaches(shop):
    project, before = shop.project, shop.test_files()
    shown = come_across(shop)
    assert "5 values equal their snapshots" in shown
    assert "NEW" not in shown.partition("5 values")[2]
    assert project.run()["boundary"] == "intact"

    shop.edit(shop.source, "140", "160")
    # Default masks would hide this one.
    shop.edit(shop.source, "2024-01-02T", "2024-01-03T")
    status = project.run(env=CI)
    assert status["boundary"] == "breached"
    assert {shop.name("cart#1"), shop.name("order#1")} <= changes(status).keys()
    assert "$.tax  140 → 160" in project.nightward("review").stdout
    project.command(*shop.plain_run, expect=1)
    assert shop.test_files() == before


@every_library
def test_an_outdated_snapshot_is_shown_as_a_change(shop):
    shop.edit(shop.source, "140", "160")
    shown = shop.project.nightward("import").stdout
    assert [name for name, fact in facts(shop.project).items() if not fact["equal"]] == [
        shop.name("cart#1")
    ]
    assert "160" in shown.partition("4 values equal their snapshots")[2]


@every_library
def test_an_edited_or_uncommitted_snapshot_is_no_review(shop):
    project = shop.project
    shop.edit(shop.source, "140", "160")
    shop.edit(shop.snapshots, "140", "160")
    edited = project.nightward("import").stdout
    project.git("rm", "--cached", "--force", shop.snapshots)
    project.git("commit", "--message", "Forget the snapshots")
    uncommitted = project.nightward("import").stdout
    assert all(fact["equal"] for fact in facts(project).values())
    # Only the snapshots in other files still count.
    title = "2 values equal their" if shop.tests.endswith(".py") else "1 value equals its"
    for shown in (edited, uncommitted):
        assert shop.snapshots in shown.partition(title)[2]
        assert "160" in shown.partition(title)[2]


@every_library
def test_a_run_neither_writes_snapshots_nor_minds_obsolete_or_unwritten_ones(shop):
    title = "test_{}" if shop.tests.endswith(".py") else '"{}"'
    shop.edit(shop.tests, title.format("cart"), title.format("basket"))
    before = shop.test_files()
    for arguments, env in [([], CI), (["--", shop.update_flag], {})]:
        status = shop.project.run(*arguments, env=env)
        assert status["boundary"] == "breached"
        assert shop.name("basket#till") in changes(status)
        assert shop.test_files() == before


@libraries("jest")
def test_a_snapshot_file_that_lost_its_test_file_neither_fails_a_run_nor_is_deleted(shop):
    # With two files, Jest's main process loads no test runner.
    shop.project.write("other.test.js", 'test("other", () => {});')
    shop.project.write("__snapshots__/gone.test.js.snap", shop.test_files()[shop.snapshots])
    before = shop.test_files()
    for arguments in (["--ci", "--runInBand"], ["--no-cache", "--maxWorkers=2"], ["-u"]):
        assert shop.project.run("--", *arguments, env=CI)["boundary"] == "breached"
        assert shop.test_files() == before
    shop.project.command(*shop.plain_run, expect=1)
    shop.edit(shop.config, "jest-runner/snapshots", "jest-runner")
    assert "1 snapshot file obsolete" in shop.project.nightward("run", expect=1).stderr


@every_library
def test_matchers_still_fail_their_test_and_what_is_only_printed_is_guarded(shop):
    come_across(shop)
    shop.edit(shop.source, "open", "shut")
    if shop.tests.endswith(".py"):
        shop.edit(shop.source, "datetime.now()", "None")
    else:
        shop.edit(shop.source, "id: Math.random()", "id: null")
    status = shop.project.run(expect=1)
    assert (status["boundary"], status["failed"]) == ("breached", [shop.name("order#1")])
    assert changes(status) == {shop.name("cart#till"): "CHANGED"}


@libraries("syrupy")
def test_what_a_repr_hides_is_stored_and_shown_also_under_xdist(shop):
    shop.edit("pytest.ini", "xdist.plugin", "xdist.plugin -n 2")
    assert "$.user.value._id" in come_across(shop)
    assert payloads(shop.project)[shop.name("cart#1")] == {
        "lines": [{"!type": "Line", "price": {"!decimal": "1.50"}, "sku": "a"}],
        "tax": 140,
        "user": {
            "!type": "Printed",
            "text": "User(name='ada')",
            "value": {"!type": "User", "_id": 7, "name": "ada"},
        },
    }


@libraries("syrupy")
def test_syrupys_rarer_assertions_keep_their_meaning(shop):
    tests = """
        import struct, zlib
        from syrupy.extensions.amber import AmberSnapshotExtension
        from syrupy.extensions.image import PNGImageSnapshotExtension

        class Caseless(AmberSnapshotExtension):
            def matches(self, *, serialized_data, snapshot_data):
                return serialized_data.lower() == snapshot_data.lower()

        def chunk(body):
            return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

        def test_rare(snapshot):
            assert iter([1, 2]) == snapshot
            assert [1, 3] == snapshot(diff=0)
            for _ in range(2):
                assert "same" == snapshot(name="twice")
            assert "word" == snapshot(extension_class=Caseless)
            parts = [b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0), b"tEXta\\0one"]
            parts += [b"IDAT" + zlib.compress(b"\\0\\0"), b"IEND"]
            png = b"\\x89PNG\\r\\n\\x1a\\n" + b"".join(map(chunk, parts))
            assert png == snapshot(extension_class=PNGImageSnapshotExtension)
    """
    project = shop.project
    project.write(shop.tests, tests)
    project.command(*shop.plain_run, shop.update_flag)
    project.commit()
    assert "5 values equal their snapshots" in come_across(shop)
    stored = payloads(project)
    assert stored[shop.name("rare#1")] == {"!type": "list_iterator", "!items": [1, 2]}
    assert stored[shop.name("rare#2")] == [1, 3]
    assert stored[shop.name("rare#twice#2")] == "same"
    assert stored[shop.name("rare#3")]["image"]["width"] == 1

    shop.edit(shop.tests, "word", "WORD")
    shop.edit(shop.tests, "0one", "0two")
    assert changes(project.run()) == {shop.name("rare#3"): "CHANGED"}
    shop.edit(shop.tests, "WORD", "other")
    assert project.run(expect=1)["boundary"] == "incomplete"


@libraries("vitest")
def test_vitests_errors_files_retries_and_concurrent_tests(shop):
    tests = """
        let tries = 0;
        test("retried", { retry: 1 }, () => {
          expect("again").toMatchSnapshot();
          expect(++tries).toBe(2);
        });
        test.concurrent.for(["a", "b"])("page %s", async (name, { expect }) => {
          await expect(`<p>${name}</p>`).toMatchFileSnapshot(`__snapshots__/${name}.html`);
        });
    """
    shop.edit(shop.tests, 'test("order"', f'{tests}test("order"')
    shop.project.command(*shop.plain_run, shop.update_flag)
    shop.project.commit()
    shown = come_across(shop)
    assert "8 values equal their snapshots" in shown
    assert "$.value.attributes" in shown
    assert facts(shop.project)[shop.name("page b#1")]["file"] == "__snapshots__/b.html"
    stored = payloads(shop.project)
    assert stored[shop.name("page b#1")] == "<p>b</p>"
    assert stored[shop.name("paying::fails#1")]["value"]["attributes"] == {"code": 51}


@libraries("jest")
def test_jests_retries_and_what_stays_with_jest(shop):
    tests = """
        jest.retryTimes(1);
        let tries = 0;
        test("retried", () => {
          expect("again").toMatchSnapshot();
          expect(++tries).toBe(2);
        });
        test.failing("known", () => expect(1).toMatchInlineSnapshot(`2`));
        beforeAll(() => expect("early").toMatchInlineSnapshot(`"early"`));
    """
    shop.edit(shop.tests, 'test("order"', f'{tests}test("order"')
    shop.project.command(*shop.plain_run)
    shop.project.commit()
    assert "6 values equal their snapshots" in come_across(shop)
    shop.edit(shop.tests, 'expect("early")', 'expect("late")')
    assert shop.project.run(expect=1)["boundary"] == "incomplete"
