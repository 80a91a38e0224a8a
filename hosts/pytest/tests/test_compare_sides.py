"""Each side imports the project from its own copy, however the project is installed."""

import json
import os
import subprocess
import sys
from textwrap import dedent

import pytest

CODE = "def total(items):\n    rate = 2\n    return sum(items) * rate\n"
CHILD = """
    import subprocess
    code = "import site; site.addsitedir('../site-packages'); import shop; print(shop.SIDE)"
    child = subprocess.check_output([sys.executable, "-c", code], text=True).strip()
"""


@pytest.fixture
def write(tmp_path):
    def write(path, text=""):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)

    return write


@pytest.fixture
def run(tmp_path):
    def run(changed, *steps):
        script = f"""
            import json, site, sys
            from nightward._compare import sides
            from nightward._compare.job import Job
            sys.path[:] = [entry for entry in sys.path if entry]
            site.addsitedir("../site-packages")
            job = Job({str(tmp_path / "checkout")!r}, {str(tmp_path / "copy")!r}, "", [{changed!r}])
        """
        *steps, result = steps
        script = "\n".join(map(dedent, [script, *steps, f"print(json.dumps([{result}]))"]))
        printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "copy")
        return json.loads(printed)

    return run


@pytest.mark.parametrize("folder", ["", "src/", "libs/python/"])
@pytest.mark.parametrize("install", ["none", "path", "finder", "regular"])
def test_the_copy_is_imported_here_and_in_a_child(write, run, tmp_path, folder, install):
    module = f"{folder}shop/__init__.py"
    for side in ("checkout", "copy"):
        write(f"{side}/{module}", f"{CODE}SIDE = {side!r}")
    if install == "path":
        write("site-packages/shop.pth", str(tmp_path / "checkout" / folder))
    elif install == "regular":
        write("site-packages/shop/__init__.py", f"{CODE}SIDE = 'installed'")
    elif install == "finder":
        write("site-packages/shop.pth", "import shop_finder")
        write("site-packages/shop_finder.py", finder(tmp_path / "checkout" / folder))
    steps = ["sides.enter(job); import shop", CHILD, "shop.SIDE, child, sides.foreign(job)"]
    assert run(module, *steps) == ["copy", "copy", []]


def finder(folder):
    """As that of setuptools, which also finds the modules of a package."""
    return dedent(f"""
        import sys
        from importlib.machinery import PathFinder
        class Finder:
            def find_spec(name, path=None, target=None):
                folders = {{"shop": {str(folder)!r}, "shop.new": {str(folder / "shop")!r}}}
                return PathFinder.find_spec(name, [folders[name]]) if name in folders else None
        sys.meta_path.append(Finder)
    """)


def test_a_finder_cannot_add_a_module_that_only_the_checkout_has(write, run, tmp_path):
    for path in ("copy/shop/__init__.py", "checkout/shop/__init__.py", "checkout/shop/new.py"):
        write(path)
    write("site-packages/shop_finder.py", finder(tmp_path / "checkout"))
    script = """
        import shop_finder
        sides.enter(job)
        try:
            import shop.new
        except ModuleNotFoundError as error:
            missing = error.name
    """
    assert run("shop/new.py", script, "missing") == ["shop.new"]


@pytest.mark.parametrize("name", ["colorsys", "dependency"])
def test_a_namesake_neither_hides_a_module_nor_is_foreign(write, run, name):
    write(f"copy/utils/{name}.py", CODE)
    write("site-packages/dependency.py", "def other():\n    return 1\n")
    steps = [f"sides.enter(job); import {name}", f"hasattr({name}, 'total'), sides.foreign(job)"]
    assert run(f"utils/{name}.py", *steps) == [False, []]


@pytest.mark.parametrize("place", ["checkout", "site-packages"])
def test_code_that_was_loaded_from_elsewhere_is_foreign(write, run, tmp_path, place):
    write("copy/shop.py", CODE + "EDITED = 1")
    write(f"{place}/shop.py", CODE)
    script = f"sys.path.append({str(tmp_path / place)!r}); before = sides.foreign(job); import shop"
    found = [["shop", str(tmp_path / place / "shop.py")]]
    assert run("shop.py", script, "before, sides.foreign(job)") == [[], found]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_environments_and_linked_folders_in_the_checkout_are_shared(write, run, tmp_path):
    write("copy/shop.py")
    write("checkout/env/pyvenv.cfg")
    write("checkout/env/lib/dependency.py")
    write("checkout/built/generated.py")
    (tmp_path / "copy/built").symlink_to(tmp_path / "checkout/built")
    folders = [str(tmp_path / "checkout" / folder) for folder in ("env/lib", "built")]
    script = f"sys.path += {folders!r}; sides.enter(job); import dependency, generated"
    assert run("shop.py", script, "sides.foreign(job)") == [[]]
