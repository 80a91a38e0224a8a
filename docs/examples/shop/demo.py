"""Walks a copy of the shop from approval to a closed gate. It needs `nightward` on the PATH."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BEFORE = "return 0 if cents >= FREE_SHIPPING_FROM else 495"
AFTER = "return 495 if cents <= FREE_SHIPPING_FROM else 0"
MOVED = ["banner.kettle", "checkout.kettle", "receipt.kettle"]


def say(text: str) -> None:
    print(f"\n# {text}", flush=True)


def run(shop: Path, command: str, expect: int = 0) -> None:
    print(f"\n$ {command}", flush=True)
    code = subprocess.call(shlex.split(command), cwd=shop)
    if code != expect:
        sys.exit(f"error: `{command}` exited {code}, and the demo expected {expect}")


def walk(shop: Path) -> None:
    say("Capture what the shop does, look at it, and approve it.")
    for command in ("init", "run", "review", "approve --all", "gate"):
        run(shop, f"nightward {command}")

    say("Someone turns one condition around in shop.py, to put the usual case first.")
    print(f"-    {BEFORE}\n+    {AFTER}")
    source = shop / "shop.py"
    source.write_text(source.read_text().replace(BEFORE, AFTER))

    say("The tests are still green.")
    run(shop, "pytest -q")

    say("The gate is not.")
    run(shop, "nightward gate --run", expect=1)
    run(shop, "nightward review")

    status = json.loads(subprocess.check_output(["nightward", "status", "--json"], cwd=shop))
    moved = sorted(change["name"] for change in status["changes"])
    if moved != MOVED:
        sys.exit(f"error: the gate named {moved}, and the demo expected {MOVED}")
    say(f"An order of exactly 50.00 no longer ships free. That moved {', '.join(moved)}.")


def main() -> None:
    if not (shutil.which("nightward") and shutil.which("pytest")):
        sys.exit("error: `nightward` and `pytest` must be on the PATH\nhint: run `./x demo`")
    # Whatever else is installed beside pytest stays out of the demo.
    os.environ.pop("PYTEST_PLUGINS", None)
    os.environ.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTEST_ADDOPTS="-p nightward")
    with tempfile.TemporaryDirectory(prefix="shop-") as folder:
        for name in ("shop.py", "test_shop.py"):
            shutil.copy(Path(__file__).with_name(name), folder)
        walk(Path(folder))


if __name__ == "__main__":
    main()
