"""A project whose main branch lists a signer, and the steps of signed work on it."""

import hashlib
import json
import shutil

from shop import approved, set_prices, template

from harness import Project

SIGNERS = ".nightward/allowed_signers"
# Inside .git, a key is copied with the project and is no part of its tree.
KEY = ".git/reviewer"
VERIFIED = "Signatures: verified"


def make_key(project, name, kind="ed25519"):
    """Returns the key's path, and its line for `allowed_signers`."""
    key = f".git/{name}"
    size = ["-b", "2048"] if kind == "rsa" else []
    project.command("ssh-keygen", "-q", "-t", kind, *size, "-N", "", "-C", "", "-f", key)
    return key, f"{name}@example.com {(project.root / f'{key}.pub').read_text().strip()}\n"


@template
def guarded(project):
    """On the branch `work`, which is still the same as `main`."""
    approved(project)
    key, line = make_key(project, "reviewer")
    project.git("config", "user.signingkey", key)
    project.write(SIGNERS, line)
    project.commit("List the signers")
    project.git("checkout", "-b", "work")


def decide(project, *decision, **prices):
    """Change the prices, run, review, decide and commit."""
    set_prices(project, **prices)
    project.nightward("run")
    project.nightward("review")
    project.nightward(*decision)
    project.commit()


def approve_signed(project, **prices):
    decide(project, "approve", "--all", "--sign", **prices)


@template
def signed(project):
    """The branch `work` has one commit, in which `total` goes from 10 to 11 with a signature."""
    approve_signed(guarded(project), total=11)


def on_main(project, files):
    """Commit `files` to main, and start `work` again from there."""
    project.git("checkout", "main")
    for path, content in files.items():
        project.write(path, content)
    project.commit()
    project.git("checkout", "-B", "work")


def merge(project, branch="work"):
    project.git("checkout", "main")
    project.git("merge", "--no-ff", "--no-edit", branch)


def audit(project, *, passes, base="main"):
    """What `verify` says of each store file, with runs of spaces closed up."""
    lines = project.nightward("verify", "--base", base, expect=int(not passes)).stdout.splitlines()
    assert (lines[-1] == VERIFIED) == passes
    return [" ".join(line.split()) for line in lines[1:-1]]


def signature_files(project):
    return sorted((project.store / "signatures").glob("*.json"))


def signed_bytes(statement):
    return (json.dumps(statement, indent=2, sort_keys=True) + "\n").encode()


def alter_statement(project):
    """Change the only statement, and give its file the name that fits it."""
    (file,) = signature_files(project)
    content = json.loads(file.read_text())
    content["statement"]["by"] = "Other"
    name = hashlib.sha256(signed_bytes(content["statement"])).hexdigest()[:32]
    file.rename(file.with_stem(name)).write_text(json.dumps(content))


def clone_of(project, *options):
    clone = Project(project.root.parent / "clone")
    shutil.rmtree(clone.root)
    project.git("clone", *options, project.root.as_uri(), clone.root)
    return clone
