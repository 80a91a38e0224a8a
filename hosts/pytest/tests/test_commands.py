"""Any child may start Python, with the path that its command gives it."""

import pytest

from nightward._copies.commands import Setting, folders_of

SCRIPTS = {
    "module.sh": "# It's short.\nset -e\npython -m shop 2>&1 | sort\n",
    "own.sh": '#!/bin/sh\ncd "$(dirname "$0")"\nexport PYTHONPATH="$PWD/src"\nexec bin/shop\n',
    "maybe.sh": 'if [ -n "$CI" ]; then export PYTHONPATH=src; fi\nbin/shop\n',
    "loop.sh": "sh loop.sh\n",
    "bin/shop": "#!/usr/bin/env python\nimport shop\n",
    "bin/sort": "#!/usr/bin/env python\nimport shop\n",
}
CASES = [
    (["git", "status"], []),
    (["sh", "-c", "git -C . rev-parse HEAD | cat"], []),
    (["git", "commit"], ["other"]),
    (["node", "main.js"], ["other"]),
    (["bin/sort"], ["other"]),
    (["timeout", "5", "./bin/shop"], ["other"]),
    (["bin/shop", "python"], ["other"]),
    (["python", "bin/shop"], ["bin other"]),
    (["timeout", "5", "python", "-m", "shop"], [". other"]),
    (["env", "PYTHONPATH=src", "bin/shop"], ["src"]),
    (["sh", "module.sh"], [". other"]),
    (["./own.sh"], ["src"]),
    (["bash", "-e", "maybe.sh"], ["other", "src"]),
    (["sh", "loop.sh"], ["other"]),
    (["sh", "removed.sh"], ["other"]),
    (["sh"], ["other"]),
    (["sh", "-c", "python -V; bin/shop"], [". other", "other"]),
    (["sh", "-c", "cd $THERE && python -m shop"], ["other"]),
    (["sh", "-c", 'echo "$(bin/shop)"'], ["other"]),
    (["sh", "-c", "PYTHONPATH=src:$PYTHONPATH bin/shop"], ["src other"]),
    (["sh", "-c", "echo 'open"], ["other"]),
]


@pytest.mark.parametrize(("words", "paths"), CASES, ids=[" ".join(words) for words, _ in CASES])
def test_the_folders_that_a_command_gives_python(tmp_path, words, paths):
    (tmp_path / "bin").mkdir()
    for name, text in SCRIPTS.items():
        (tmp_path / name).write_text(text)
    found = folders_of(words, Setting(str(tmp_path), str(tmp_path / "other"), None))
    assert set(found) == {tuple(str(tmp_path / name) for name in path.split()) for path in paths}
