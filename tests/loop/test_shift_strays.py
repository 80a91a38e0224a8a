"""The pytest plugin tells nightshift when the project's code came from another copy of it."""

import pytest

from harness import Project


@pytest.fixture
def strays(project, tmp_path):
    """Runs pytest in `project`, a worktree of `checkout`, with folders put on the path."""

    def run(module, *folders, arguments=()):
        project.write(
            "tests/test_a.py",
            f"""
            import sys

            def test_a():
                sys.path[:0] = {[str(tmp_path / folder) for folder in folders]}
                import {module}
            """,
        )
        report = tmp_path / "strays"
        env = {"NIGHTWARD_STRAYS": str(report), "NIGHTWARD_CHECKOUT": str(tmp_path / "checkout")}
        project.pytest(*arguments, env=env)
        found = report.read_text().splitlines() if report.exists() else []
        return [path.removeprefix(f"{tmp_path}/") for path in found]

    return run


@pytest.fixture
def files(tmp_path):
    def write(*paths):
        for path in paths:
            Project(tmp_path).write(path, "")

    return write


@pytest.mark.parametrize("arguments", ["", "--nightward-record", "-p xdist -n 1"])
def test_code_from_the_original_checkout_is_reported(files, strays, arguments):
    files("checkout/lib/shop.py", "project/lib/shop.py")
    assert strays("shop", "checkout/lib", arguments=arguments.split()) == ["checkout/lib/shop.py"]


@pytest.mark.parametrize(
    ("module", "own", "installed"),
    [
        ("shop", "shop.py", "shop.py"),
        ("shop", "src/shop/__init__.py", "shop/__init__.py"),
        ("shop.cart", "src/shop/cart.py", "shop/cart.py"),
    ],
)
def test_an_installed_copy_of_the_project_is_reported(files, strays, module, own, installed):
    files(f"env/site-packages/{installed}", f"project/{own}")
    assert strays(module, "env/site-packages") == [f"env/site-packages/{installed}"]


def test_a_link_back_into_the_checkout_is_reported(files, strays, project, tmp_path):
    files("checkout/lib/shop.py")
    (project.root / "lib").symlink_to(tmp_path / "checkout/lib")
    assert strays("shop", "project/lib") == ["checkout/lib/shop.py"]


def test_own_code_libraries_and_namesakes_are_not_reported(files, strays):
    files(
        "project/src/shop.py",
        "project/alembic/env.py",
        "project/src/json/__init__.py",
        "project/__main__.py",
        "checkout/.venv/lib/site-packages/alembic/__init__.py",
    )
    assert strays("shop, alembic, json", "project/src", "checkout/.venv/lib/site-packages") == []


def test_the_search_loads_no_lazy_module(project, strays):
    project.write("lazy.py", "raise SystemExit('loaded')\n")
    project.write(
        "conftest.py",
        """
        import importlib.util
        import sys

        def pytest_runtest_teardown():
            spec = importlib.util.find_spec("lazy")
            spec.loader = importlib.util.LazyLoader(spec.loader)
            sys.modules["lazy"] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        """,
    )
    assert strays("os") == []


def test_nothing_is_loaded_unless_nightshift_asks(project):
    project.write("test_a.py", "def test_a():\n    pass\n")
    project.write(
        "conftest.py",
        """
        import sys

        def pytest_unconfigure():
            print("loaded:", "nightward._strays" in sys.modules)
        """,
    )
    assert "loaded: False" in project.pytest().stdout
