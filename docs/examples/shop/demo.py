"""Shows `compare` on a copy of the shop, then the gate. It needs `nightward` on the PATH."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

LOOKUP_EDIT = (
    "return sum(PRICES[item] * count for item, count in cart.items())",
    "return sum(PRICES.get(item, 0) * count for item, count in cart.items())",
)
SHIPPING_EDIT = (
    "return 0 if cents >= FREE_SHIPPING_FROM else 495",
    "return 495 if cents <= FREE_SHIPPING_FROM else 0",
)
MOVED = ["banner.kettle", "checkout.kettle", "receipt.kettle"]


def say(text: str) -> None:
    print(f"\n# {text}", flush=True)


def run(shop: Path, command: str, expect: int = 0) -> None:
    print(f"\n$ {command}", flush=True)
    code = subprocess.call(shlex.split(command), cwd=shop)
    if code != expect:
        sys.exit(f"error: `{command}` exited {code}, and the demo expected {expect}")


def edit(shop: Path, before: str, after: str) -> None:
    print(f"-    {before}\n+    {after}")
    source = shop / "shop.py"
    source.write_text(source.read_text().replace(before, after))


def commit(shop: Path) -> None:
    author = "-c user.name=Demo -c user.email=demo@example.com"
    for command in ("init --quiet", "add --all", f"{author} commit --quiet --message Start"):
        subprocess.check_call(["git", *command.split()], cwd=shop)


def cannot_confine(shop: Path) -> bool:
    command = ["nightward", "compare", "--json"]
    result = json.loads(subprocess.run(command, cwd=shop, stdout=subprocess.PIPE).stdout)
    return (result.get("doubt") or {}).get("code") == "cannot-confine"


def show_compare(shop: Path) -> None:
    commit(shop)
    say("Someone makes a lookup in shop.py more forgiving.")
    edit(shop, *LOOKUP_EDIT)

    say("The tests are still green.")
    run(shop, "pytest -q")

    say("With nothing set up, `compare` looks for an input on which the edit matters.")
    print("\n$ nightward compare", flush=True)
    code = subprocess.call(["nightward", "compare"], cwd=shop)
    if code == 1:
        say("An item that has no price was refused, and now it is free. Take the edit back.")
    elif code == 2 and cannot_confine(shop):
        say("On Linux it finds that an item with no price is now free. Take the edit back.")
    else:
        sys.exit(f"error: `nightward compare` exited {code}, and the demo expected 1")
    run(shop, "git checkout --quiet shop.py")


def show_gate(shop: Path) -> None:
    say("The gate keeps behavior for good. Capture what the shop does, look, and approve it.")
    for command in ("init", "run", "review", "approve --all", "gate"):
        run(shop, f"nightward {command}")

    say("Someone turns one condition around in shop.py, to put the usual case first.")
    edit(shop, *SHIPPING_EDIT)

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
    if not all(map(shutil.which, ("nightward", "pytest", "git"))):
        sys.exit("error: `nightward`, `pytest` and `git` must be on the PATH\nhint: run `./x demo`")
    # Whatever else is installed beside pytest stays out of the demo.
    os.environ.pop("PYTEST_PLUGINS", None)
    os.environ.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTEST_ADDOPTS="-p nightward")
    # So do the user's git hooks, signing key and repository.
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        del os.environ[name]
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    with tempfile.TemporaryDirectory(prefix="shop-") as folder:
        for name in ("shop.py", "test_shop.py"):
            shutil.copy(Path(__file__).with_name(name), folder)
        show_compare(Path(folder))
        show_gate(Path(folder))


if __name__ == "__main__":
    main()
