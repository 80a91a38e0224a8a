"""A repository with a pull request, as CI checks it out."""

import shutil

from e2e.shop import approved, set_prices, template
from harness import Project


@template
def pull_request(project, signed):
    """`main` lists a signer. The branch `work` approves a new `total`, `signed` or not."""
    approved(project).command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", ".git/key")
    public_key = (project.root / ".git/key.pub").read_text()
    project.write(".nightward/allowed_signers", f"reviewer@example.com {public_key}")
    project.commit("List the signers")
    project.git("checkout", "-b", "work")
    set_prices(project, total=11)
    project.approve_all(*(["--sign", "--key", ".git/key"] if signed else []))
    project.commit()


def check_out(project, *options, signed):
    """Make `project` a clone of the pull request. Returns the repository that it came from."""
    origin = pull_request(Project(project.root.parent / "origin"), signed)
    shutil.rmtree(project.root)
    origin.git("clone", *options, origin.root.as_uri(), project.root)
    return origin
