"""When `./x` skips a build step."""

import sys

import pytest

from harness import REPOSITORY

sys.path.append(str(REPOSITORY))
from tools import stamps


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """Runs a step that reads src/ and writes `out`, and tells whether it was made."""
    monkeypatch.setattr(stamps, "_STAMPS", tmp_path / "stamps")
    (tmp_path / "src/deep").mkdir(parents=True)
    (tmp_path / "src/deep/a").write_text("1")

    def run(meanwhile=lambda: None):
        made = []

        def make(title):
            (tmp_path / "out").write_text("built")
            meanwhile()
            made.append(title)

        stamps.unless_current("A step", [tmp_path / "src"], [tmp_path / "out"], make)
        return bool(made)

    return run


def test_a_step_runs_once_for_each_change_to_its_inputs_or_outputs(builds, tmp_path):
    assert [builds(), builds()] == [True, False]
    (tmp_path / "src/deep/a").write_text("1")
    assert not builds()
    for change in (
        lambda: (tmp_path / "src/deep/a").write_text("2"),
        lambda: (tmp_path / "src/deep/a").rename(tmp_path / "src/deep/b"),
        lambda: (tmp_path / "src/c").touch(),
        lambda: (tmp_path / "src/c").unlink(),
        lambda: (tmp_path / "out").write_text("edited"),
        lambda: (tmp_path / "out").unlink(),
    ):
        change()
        assert [builds(), builds()] == [True, False]


def test_a_step_that_failed_or_whose_input_moved_under_it_runs_again(builds, tmp_path):
    with pytest.raises(ZeroDivisionError):
        builds(lambda: 1 / 0)
    assert builds(lambda: (tmp_path / "src/deep/a").write_text("2"))
    assert [builds(), builds()] == [True, False]
