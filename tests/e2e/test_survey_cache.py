"""In a large project, `gate` remembers that no source has moved. That must hide no edit."""

import os
import time

import pytest
from editing import approve, edit
from shop import stale_because

from harness import Project

# A file is remembered only once it is two seconds old.
SETTLING_SECONDS = 2.1


def same_size_and_time(project):
    file = project.root / "many/m7.py"
    before = file.stat()
    edit(project, "many/m7.py", "X = 7", "X = 8")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size


def new_file_in_a_folder_whose_time_is_set_back(project):
    before = (project.root / "many").stat()
    project.write("many/new.py", "")
    os.utime(project.root / "many", ns=(before.st_atime_ns, before.st_mtime_ns))


def rename(project, old, new):
    (project.root / old).rename(project.root / new)


def add_to_git(project):
    project.write("table.bin", "written after the run")
    assert stale_because(project) == []
    project.git("add", "table.bin")


def point(project, link, target):
    (project.root / link).unlink(missing_ok=True)
    (project.root / link).symlink_to(target)


def configure(project):
    edit(project, "nightward.toml", "false", "true")


def delete(project):
    (project.root / "many/m8.py").unlink()


class Large(Project):
    @property
    def cache(self):
        return self.store / "run/survey-cache"

    def stale_after(self, change):
        """The files that `change` makes stale, though the cache held just before it."""
        self.nightward("gate")
        written = self.cache.stat()
        self.nightward("gate")
        # A cache that did not hold would have been replaced.
        assert self.cache.stat().st_mtime_ns == written.st_mtime_ns
        change(self)
        self.nightward("gate", expect=1)
        return stale_because(self)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    project = Large(tmp_path_factory.mktemp("large"))
    project.captures("behavior('a', 1)")
    files = {f"many/m{number}.py": f"X = {number}\n" for number in range(500)}
    files |= {"few/a.py": "", "nightward.toml": "require_reach = false\n"}
    point(project, "chosen.py", "many/m1.py")
    point(project, "broken.py", "nowhere")
    approve(project, files).write("table.bin", "")
    return project


@pytest.fixture
def settled(large):
    large.nightward("run")
    sources = [*large.root.glob("*.*"), *large.root.glob("*/*.py")]
    written = max(file.stat().st_ctime for file in sources if file.is_file())
    time.sleep(max(0, written + SETTLING_SECONDS - time.time()))
    return large


# Those that leave no young file come first, so that there is little to wait for.
@pytest.mark.parametrize(
    ("change", "stale"),
    [
        (delete, ["many/m8.py"]),
        (lambda it: rename(it, "few", "some"), ["few/a.py", "some/a.py"]),
        (lambda it: point(it, "chosen.py", "many/m2.py"), ["chosen.py"]),
        (lambda it: point(it, "broken.py", "elsewhere"), ["broken.py"]),
        (add_to_git, ["table.bin"]),
        (new_file_in_a_folder_whose_time_is_set_back, ["many/new.py"]),
        (same_size_and_time, ["many/m7.py"]),
    ],
    ids=["deleted", "folder", "link", "broken link", "tracked", "new", "same size"],
)
def test_the_cache_hides_no_change(settled, change, stale):
    assert sorted(settled.stale_after(change)) == stale


def test_a_gate_with_no_cache_drops_the_cache_that_it_finds_wrong(settled):
    settled.nightward("gate")
    assert settled.cache.exists()
    settled.write("many/m9.py", "")
    settled.nightward("gate", "--no-cache", expect=1)
    assert not settled.cache.exists()


def test_a_damaged_cache_does_no_harm_and_a_new_configuration_is_stale(settled):
    settled.nightward("gate")
    whole = settled.cache.read_bytes()
    damaged = [b"", b"\xff" * 64, whole[: len(whole) // 2], whole.replace(b"m7.py", b"m9.py")]
    for content in damaged:
        settled.cache.write_bytes(content)
        settled.nightward("gate")
    assert settled.stale_after(configure) == ["nightward.toml"]
    for content in [*damaged, whole]:
        settled.cache.write_bytes(content)
        assert stale_because(settled) == ["nightward.toml"]
