"""Makes the input `base` a commit that the checkout has, with its history."""

import re

from . import runner
from .runner import ActionError

_FULL_HISTORY = "check out with `fetch-depth: 0`"


def resolve(name: str) -> str:
    """The commit's id. It is fixed before the tests run, since they could move a ref."""
    if re.search(r"^(origin/)?[-+]|[:*]", name):
        raise ActionError(f"the input `base` must be a branch, a tag or a commit, not {name!r}")
    answer = runner.ask("git", "rev-parse", "--is-shallow-repository")
    if answer.returncode:
        raise ActionError(f"`base` needs a checkout that git can read: {answer.stderr.strip()}")
    # A shallow clone cannot see which signatures were deleted, and so would accept a replay.
    is_shallow = answer.stdout.strip() == "true"
    if is_shallow and not _fetch("--unshallow", "origin", _commit("HEAD")):
        raise ActionError(f"`base` needs the history, which could not be fetched; {_FULL_HISTORY}")
    # The remote's branch comes first, because a tag may have the same name.
    branch = name.removeprefix("origin/")
    is_id = re.fullmatch(r"[0-9a-f]{40,64}", name)
    if commit := (not is_id and _commit(f"refs/remotes/origin/{branch}")) or _commit(name):
        return commit
    if _fetch("origin", branch) and (commit := _commit("FETCH_HEAD")):
        return commit
    raise ActionError(f"git knows no commit {name!r}, the input `base`; {_FULL_HISTORY}")


def _commit(name: str) -> str:
    answer = runner.ask("git", "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")
    return answer.stdout.strip() if answer.returncode == 0 else ""


def _fetch(*arguments: str) -> bool:
    return runner.run("git", "fetch", "--quiet", "--no-tags", *arguments) == 0
