"""`nightward bundle`, and judging a bundle where there is no project."""

import json
import shutil
import stat
import struct
import zipfile

import pytest

from harness import Project, changes

MIB = 1024 * 1024


def pack(project):
    bundle = project.root.parent / "bundle.zip"
    project.nightward("bundle", "-o", bundle)
    return bundle


def entries(bundle):
    with zipfile.ZipFile(bundle) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_zip(bundle, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(bundle, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return bundle


def named(files, prefix):
    (name,) = [name for name in files if name.startswith(prefix)]
    return name


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """One project, copied when it was intact and again when `total` had changed."""
    folder = tmp_path_factory.mktemp("originals")
    project = Project(folder / "breached")
    project.write("app.py", 'SECRET = "only in the source"\n')
    project.captures('behavior("total", 1111, group="cart")')
    project.approve_all()
    shutil.copytree(project.root, folder / "intact")
    project.captures('behavior("total", 2222, group="cart")')
    project.nightward("run")
    return folder


@pytest.fixture
def intact(originals, tmp_path):
    return Project(shutil.copytree(originals / "intact", tmp_path / "a" / "project"))


@pytest.fixture
def breached(originals, tmp_path):
    return Project(shutil.copytree(originals / "breached", tmp_path / "b" / "project"))


class Elsewhere(Project):
    """An empty folder."""

    def gate(self, bundle, *arguments, expect):
        result = self.nightward("gate", "--bundle", bundle, *arguments, expect=expect)
        return result.stdout + result.stderr

    def status_of(self, bundle, expect=0):
        result = self.nightward("status", "--json", "--bundle", bundle, expect=expect)
        return json.loads(result.stdout)

    def refusal(self, bundle):
        assert "error:" in self.gate(bundle, expect=2)
        status = self.status_of(bundle, expect=2)
        assert status["boundary"] == "unknown"
        return status["error"]["message"]


@pytest.fixture
def elsewhere(tmp_path):
    return Elsewhere(tmp_path / "elsewhere" / "empty")


def test_a_bundle_is_judged_with_no_project_and_nothing_is_written(intact, elsewhere):
    digest, bundle = intact.status()["verdict_digest"], pack(intact)
    shutil.rmtree(intact.root)
    before = bundle.read_bytes()
    assert "intact" in elsewhere.gate(bundle, expect=0)
    assert elsewhere.status_of(bundle)["verdict_digest"] == digest
    assert list(elsewhere.root.iterdir()) == []
    assert bundle.read_bytes() == before


def test_a_bundle_has_the_changes_and_causes_of_its_project(breached, elsewhere):
    here, bundle = breached.status(), pack(breached)
    assert "breached" in elsewhere.gate(bundle, expect=1)
    there = elsewhere.status_of(bundle)
    assert changes(there) == {"total": "CHANGED"}
    for key in ("verdict_digest", "changes", "causes", "counts", "tests"):
        assert there[key] == here[key]


def test_the_project_in_which_a_bundle_is_judged_has_no_say(intact, breached):
    intact.nightward("gate", "--bundle", pack(breached), expect=1)
    breached.nightward("gate", "--bundle", pack(intact), expect=0)


def test_a_bundle_says_that_freshness_is_unchecked(intact, elsewhere):
    bundle = pack(intact)
    assert intact.status()["freshness"] == "checked"
    intact.write("app.py", "EDITED = True\n")
    assert "freshness" in elsewhere.gate(bundle, expect=0).lower()
    assert "freshness" in elsewhere.nightward("status", "--bundle", bundle).stdout.lower()
    assert elsewhere.status_of(bundle)["freshness"] == "unchecked"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("app.py", "EDITED = True\n"),
        ("added.py", "x = 1\n"),
        ("nightward.toml", "[[rule]]\ntolerance = { abs = 1e9 }\n"),
        (".nightward/baseline/total.approved.json", '{"name": "total", "payload": 3}'),
    ],
)
def test_a_bundle_packed_while_stale_stays_stale(intact, elsewhere, path, text):
    intact.write(path, text)
    bundle = pack(intact)
    elsewhere.gate(bundle, "--allow-not-run", "--allow-skipped", expect=1)
    status = elsewhere.status_of(bundle)
    assert status["boundary"] == "stale"
    assert path in status["stale_because"]
    assert status["verdict_digest"] == intact.status()["verdict_digest"]


def test_a_bundle_of_a_store_with_no_run_has_no_verdict(intact, elsewhere):
    shutil.rmtree(intact.store / "run")
    bundle = pack(intact)
    elsewhere.gate(bundle, expect=2)
    assert elsewhere.status_of(bundle)["boundary"] == "unknown"


def test_waivers_apply_to_a_bundle(intact, elsewhere):
    intact.captures("pytest.skip()", imports="import pytest")
    intact.nightward("run")
    bundle = pack(intact)
    elsewhere.gate(bundle, "--allow-not-run", expect=1)
    elsewhere.gate(bundle, "--allow-skipped", expect=0)


def test_a_bundle_holds_no_source_text_and_no_file_of_this_machine(intact):
    files = entries(pack(intact))
    assert json.loads(files["bundle.json"])["nightward_bundle"] == 1
    assert set(intact.committed_files()) <= set(files)
    assert [name for name in files if name.endswith((".lock", "stat-cache", "report.json"))] == []
    everything = b"".join(files.values())
    assert b"only in the source" not in everything
    assert str(intact.root).encode() not in everything


def test_a_bundle_written_into_the_project_leaves_it_fresh(intact):
    intact.nightward("bundle", "-o", "verdict.zip")
    intact.nightward("gate")


def test_a_bundle_that_another_tool_repacked_gives_the_same_verdict(intact, elsewhere, tmp_path):
    bundle = pack(intact)
    with zipfile.ZipFile(bundle) as archive:
        archive.extractall(tmp_path / "unpacked")
    with_folders = shutil.make_archive(tmp_path / "again", "zip", tmp_path / "unpacked")
    stored = write_zip(tmp_path / "stored.zip", entries(bundle), zipfile.ZIP_STORED)
    assert elsewhere.status_of(with_folders) == elsewhere.status_of(bundle)
    assert elsewhere.status_of(stored) == elsewhere.status_of(bundle)


def edit_baseline(files, _):
    name = named(files, "baseline/")
    files[name] = files[name].replace(b"1111", b"2222")


def edit_shard(files, _):
    name = named(files, "run/shards/")
    files[name] = files[name].replace(b"2222", b"1111")


def swap_shard(files, good):
    files[named(files, "run/shards/")] = good[named(good, "run/shards/")]


def swap_seal(files, good):
    files["run/seal"] = good["run/seal"]


def swap_seal_and_its_run_id(files, good):
    old, new = (named(side, "run/shards/").split("/")[2].encode() for side in (good, files))
    assert old in good["run/seal"]
    files["run/seal"] = good["run/seal"].replace(old, new)


def cut_seal(files, _):
    files["run/seal"] = files["run/seal"][:-9]


def loosen_policy(files, _):
    files["policy.json"] = b'{"format": 1, "rules": [{"tolerance": {"abs": 1e9}}]}'


def loosen_configuration(files, _):
    config = {"path": "nightward.toml", "text": "[[rule]]\ntolerance = { abs = 1e9 }\n"}
    files["bundle.json"] = json.dumps(json.loads(files["bundle.json"]) | {"config": config})


@pytest.mark.parametrize(
    "edit",
    [
        *(edit_baseline, edit_shard, swap_shard, swap_seal, swap_seal_and_its_run_id),
        *(cut_seal, loosen_policy, loosen_configuration),
    ],
)
def test_an_edited_bundle_is_never_intact(intact, breached, elsewhere, edit):
    bundle = pack(breached)
    files = entries(bundle)
    edit(files, entries(pack(intact)))
    assert files != entries(bundle)
    write_zip(bundle, files)
    elsewhere.gate(bundle, "--allow-not-run", "--allow-skipped", expect=1)
    assert elsewhere.status_of(bundle)["boundary"] in ("stale", "breached")


@pytest.mark.parametrize("prefix", ["baseline/", "policy.json", "run/seal", "run/shards/"])
def test_a_bundle_that_lacks_a_file_is_stale(intact, elsewhere, prefix):
    files = entries(bundle := pack(intact))
    del files[named(files, prefix)]
    assert elsewhere.status_of(write_zip(bundle, files))["boundary"] == "stale"


@pytest.mark.parametrize(
    "manifest", [None, "", "[]", '{"nightward_bundle": 1}', '{"nightward_bundle": 2, "moved": []}']
)
def test_a_bundle_with_no_readable_manifest_is_refused(intact, elsewhere, manifest):
    files = entries(bundle := pack(intact)) | {"bundle.json": manifest}
    write_zip(bundle, {name: content for name, content in files.items() if content is not None})
    assert "bundle" in elsewhere.refusal(bundle)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.95, 0.9999])
def test_a_truncated_bundle_is_refused(intact, elsewhere, share):
    whole = (bundle := pack(intact)).read_bytes()
    bundle.write_bytes(whole[: int(len(whole) * share)])
    assert "bundle" in elsewhere.refusal(bundle)


def test_a_missing_bundle_is_an_error_that_names_it(elsewhere):
    assert "absent.zip" in elsewhere.refusal("absent.zip")


def test_an_entry_with_a_wrong_checksum_is_refused(intact, elsewhere):
    bundle = pack(intact)
    write_zip(bundle, entries(bundle), zipfile.ZIP_STORED)
    bundle.write_bytes(bundle.read_bytes().replace(b'"payload": 1111', b'"payload":\t1111'))
    assert "total.approved.json" in elsewhere.refusal(bundle)


@pytest.mark.parametrize(
    "name", ["../escaped", "baseline/../../escaped", "/escaped", "..\\escaped", "C:/escaped"]
)
def test_an_entry_that_leaves_the_store_is_refused(intact, elsewhere, tmp_path, name):
    bundle = pack(intact)
    assert "escaped" in elsewhere.refusal(write_zip(bundle, entries(bundle) | {name: "x"}))
    assert list(tmp_path.rglob("*escaped")) == []


def test_an_entry_that_is_a_link_is_refused(intact, elsewhere):
    link = zipfile.ZipInfo("baseline/link.txt")
    link.create_system, link.external_attr = 3, (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(bundle := pack(intact), "a") as archive:
        archive.writestr(link, "total.approved.json")
    assert "link.txt" in elsewhere.refusal(bundle)


def test_two_entries_of_one_name_are_refused(intact, elsewhere):
    """Two readers could each pick another, so that one shows what the other did not judge."""
    name = named(files := entries(bundle := pack(intact)), "baseline/")
    with zipfile.ZipFile(bundle, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr(name, files[name])
    assert "bundle" in elsewhere.refusal(bundle)


def test_an_oversized_bundle_is_refused(intact, elsewhere):
    with (bundle := pack(intact)).open("r+b") as file:
        file.truncate(256 * MIB + 1)
    assert "256 MiB" in elsewhere.refusal(bundle)


def add_zeros(bundle, name, mebibytes):
    options = {"compression": zipfile.ZIP_DEFLATED, "compresslevel": 1}
    with zipfile.ZipFile(bundle, "a", **options) as archive, archive.open(name, "w") as entry:
        for _ in range(mebibytes):
            entry.write(bytes(MIB))


def test_a_bundle_that_unpacks_to_more_than_the_limit_is_refused(intact, elsewhere):
    bundle = pack(intact)
    for name in ("run/first", "run/second"):
        add_zeros(bundle, name, 513)
    assert bundle.stat().st_size < 8 * MIB
    assert elsewhere.status_of(bundle, expect=2)["error"]["kind"] == "over-limit"


def test_an_entry_that_understates_its_size_is_refused(intact, elsewhere):
    add_zeros(bundle := pack(intact), "run/zeros", 3)
    size = struct.pack("<I", 3 * MIB)
    assert bundle.read_bytes().count(size) >= 2
    bundle.write_bytes(bundle.read_bytes().replace(size, struct.pack("<I", 10)))
    assert "run/zeros" in elsewhere.refusal(bundle)
