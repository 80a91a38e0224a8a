"""Builds a project and a copy of it at random, and prints what `CopyWatch` makes of each pair.

It is a program, because each case needs an import system of its own: it forks for each.
"""

import hashlib
import importlib
import importlib.util
import json
import os
import random
import shutil
import subprocess
import sys
import traceback
import zipfile
from pathlib import Path

from nightward._copies import CopyWatch

CODE = "import os\n\ndef tax(cents):\n    return cents * RATE // 100\n\nRATE = 7\n"
SHAPES = {
    "package": {"shop/__init__.py": CODE, "shop/cart.py": CODE, "shop/rates.json": "[7]"},
    "namespace": {"shop/tax/__init__.py": CODE, "shop/cart.py": CODE, "shop/rates.json": "[7]"},
    "module": {"shop.py": CODE},
}
# The project's root, the folder of its pyproject.toml, and the folder to import from.
LAYOUTS = {
    "src": ("", "", "src"),
    "flat": ("", "", ""),
    "unusual": ("", "", "backend"),
    "workspace": ("", "packages/shop", "packages/shop/src"),
    "beside": ("app", "libs/shop", "libs/shop/src"),
}
CHECKOUTS = ["worktree", "nested worktree", "enclosing checkout", "clone", "plain copy"]
PLACES = [*CHECKOUTS, "installed", "installed inside", "zip", "here", "linked"]
NAMESAKES = ["scripts/json.py", "docs/conf.py", "vendor/lib3.py", "examples/lib3/__init__.py"]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def git(folder, *arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def choose(seed):
    pick = random.Random(seed).choice
    case = {"shape": pick(list(SHAPES)), "layout": pick(list(LAYOUTS)), "place": pick(PLACES)}
    edits = ["none", "code", "unrelated"]
    if case["shape"] != "module":
        edits += ["data", "added", "deleted"]
    routes = ["path", "links", "finder"] if case["place"] in CHECKOUTS else ["path"]
    uses = ["import", "import and drop"] + ["subprocess"] * (case["place"] != "zip")
    case |= {"edit": pick(edits), "route": pick(routes), "use": pick(uses)}
    if (case["route"], case["shape"]) == ("finder", "namespace"):
        case["route"] = "path"
    return case


def commit_project(top, case):
    root, project, imports = LAYOUTS[case["layout"]]
    for name, text in SHAPES[case["shape"]].items():
        write(top / imports / name, text)
    for name in [*NAMESAKES, "tests/__init__.py", "tests/test_shop.py"]:
        write(top / root / name, CODE)
    write(top / project / "pyproject.toml", '[project]\nversion = "1"\nname = "The-Shop"\n')
    write(top / root / "vendor/pyproject.toml", '[project]\nname = "lib3"\n')
    write(top / ".gitignore", ".venv\n.claude\n")
    git(top, "init", "-q")
    git(top, "add", "-A")
    git(top, "commit", "-qm", "Start")


def install(site, name, files):
    for file, text in files.items():
        write(site / file, text)
    write(site / f"{name}-1.dist-info/RECORD", "".join(f"{file},,\n" for file in files))


def place_copy(folder, case):
    """Returns the checkout under test, the folder to import from, and site-packages."""
    top, other, place = folder / "main", folder / "other", case["place"]
    imports, files = LAYOUTS[case["layout"]][2], SHAPES[case["shape"]]
    commit_project(top, case)
    is_inside = place in ("installed inside", "here", "nested worktree", "enclosing checkout")
    site = (top if is_inside else folder) / ".venv/lib/site-packages"
    write(site.parent.parent / "pyvenv.cfg", "")
    install(site, "lib3", {"lib3.py": f"{CODE}# 3\n", "conf.py": "", "tests/__init__.py": ""})
    if place in ("nested worktree", "enclosing checkout"):
        other = top / ".claude/worktrees/task"
    if place == "clone":
        git(folder, "clone", "-q", top, other)
    elif place == "plain copy":
        shutil.copytree(top, other, ignore=shutil.ignore_patterns(".git"))
    elif place in CHECKOUTS:
        git(top, "worktree", "add", "-q", other)
    elif place == "zip":
        with zipfile.ZipFile(other, "w") as archive:
            archive.writestr("shop/", "")
            for name, text in files.items():
                archive.writestr(name, text)
        return top, other, site
    elif place == "linked":
        other.symlink_to(top)
    elif place == "here":
        other = top
    else:
        install(site, "the_shop", files)
        return top, site, site
    if place in ("worktree", "enclosing checkout"):
        top, other = other, top
    return top, other / imports, site


def edit(top, case):
    """Returns the file of the package that now differs, if any."""
    root, _, imports = LAYOUTS[case["layout"]]
    code = "shop.py" if case["shape"] == "module" else "shop/cart.py"
    names = {"code": code, "data": "shop/rates.json", "added": "shop/new.py", "deleted": code}
    if case["edit"] == "unrelated":
        write(top / root / "tests/test_shop.py", "")
    if case["edit"] not in names:
        return None
    file = top / imports / names[case["edit"]]
    if case["edit"] == "deleted":
        file.unlink()
    else:
        write(file, CODE.replace("7", "99"))
    return file


def make_importable(folder, case, imports, site):
    sys.path.append(str(site))
    if case["route"] == "links":
        mirror = folder / "build/__editable__.the_shop-1"
        for name in SHAPES[case["shape"]]:
            (mirror / name).parent.mkdir(parents=True, exist_ok=True)
            (mirror / name).symlink_to(imports / name)
        imports = mirror
    if case["route"] != "finder":
        sys.path.append(str(imports))
        return

    class Finder:
        def find_spec(self, name, path=None, target=None):
            file = imports / next(iter(SHAPES[case["shape"]]))
            return importlib.util.spec_from_file_location(name, file) if name == "shop" else None

    sys.meta_path.append(Finder())


def play(folder, case):
    top, imports, site = place_copy(folder, case)
    root = top / LAYOUTS[case["layout"]][0]
    edited = edit(top, case)
    make_importable(folder, case, imports, site)
    watch = CopyWatch(str(root))
    for name in ("json", "lib3", "conf", "tests"):
        importlib.import_module(name)
    if case["use"] == "subprocess":
        sys.audit("subprocess.Popen", sys.executable, [sys.executable, "-m", "shop"], site, None)
    else:
        importlib.import_module("shop")
        if case["shape"] == "namespace":
            importlib.import_module("shop.tax")
    if case["use"] == "import and drop":
        for name in ("shop", "shop.tax"):
            sys.modules.pop(name, None)

    def digest(file):
        return hashlib.sha256(file.read_bytes()).hexdigest() if file.exists() else ""

    differing = [each for each in watch.copies() if each["digest"] != digest(root / each["source"])]
    is_copy = edited and case["place"] not in ("here", "linked")
    return {
        "found": sorted({each["source"] for each in differing}),
        "expected": [os.path.relpath(edited, root)] if is_copy else [],
    }


def main(folder, seeds):
    for seed in range(seeds):
        if os.fork() == 0:
            case = choose(seed)
            try:
                result = play(folder / str(seed), case)
            except Exception:
                result = {"found": traceback.format_exc(), "expected": None}
            print(json.dumps({"seed": seed} | case | result), flush=True)
            os._exit(0)
        os.wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
