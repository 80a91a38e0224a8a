"""Keeps each report in one comment on the pull request. Nothing here affects the verdict."""

import hashlib
import itertools
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from . import compare, runner

_PAGE_SIZE = 100
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Thread:
    """The comments of one pull request."""

    api: str
    token: str
    repository: str
    number: int

    def publish(self, marker: str, report: str, stand_in: str) -> None:
        own = self._find_own(marker)
        try:
            self._write(own, marker + report)
        except HTTPError as error:
            if error.code != HTTPStatus.UNPROCESSABLE_ENTITY:
                raise
            self._write(own, marker + stand_in)

    def _write(self, own: int | None, body: str) -> None:
        if own is not None:
            try:
                self._call("PATCH", f"/repos/{self.repository}/issues/comments/{own}", body)
                return
            except HTTPError as error:
                # It may have been deleted since it was listed.
                if error.code != HTTPStatus.NOT_FOUND:
                    raise
        self._call("POST", self._comments_path(), body)

    def _find_own(self, marker: str) -> int | None:
        """Anyone can type the marker, so the author must match too."""
        login = self._login()
        for comment in self._comments():
            author = comment.get("user") or {}
            is_own = author.get("login") == login if login else author.get("type") == "Bot"
            if is_own and (comment.get("body") or "").startswith(marker):
                return int(comment["id"])
        return None

    def _login(self) -> str | None:
        """None for the token of a workflow or an app, which may not ask, and writes as a bot."""
        try:
            return str(self._call("GET", "/user")["login"])
        except HTTPError as error:
            if error.code != HTTPStatus.FORBIDDEN:
                raise
            return None

    def _comments(self) -> Iterator[dict[str, Any]]:
        for page in itertools.count(1):
            found = self._call("GET", f"{self._comments_path()}?per_page={_PAGE_SIZE}&page={page}")
            yield from found
            if len(found) < _PAGE_SIZE:
                return

    def _comments_path(self) -> str:
        return f"/repos/{self.repository}/issues/{self.number}/comments"

    def _call(self, method: str, path: str, body: str | None = None) -> Any:
        headers = {
            "Accept": "application/vnd.github+json",
            "Content-Type": "application/json",
            "User-Agent": "nightward-action",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        data = None if body is None else json.dumps({"body": body}).encode()
        request = Request(self.api + path, data, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            return json.load(response)


def main() -> int:
    pull_request = runner.pull_request()
    if not pull_request:
        print("This run is not for a pull request, so there is no comment.")
        return 0
    thread = Thread(
        api=os.environ["GITHUB_API_URL"],
        token=runner.text("token"),
        repository=os.environ["GITHUB_REPOSITORY"],
        number=int(pull_request["number"]),
    )
    report = Path(runner.text("comment-file")).read_text(encoding="utf-8")
    if conclusion := runner.text("conclusion"):
        marker, title = compare.MARKER + _marker(), f"nightward compare: {conclusion}"
    else:
        marker, title = _marker(), f"nightward: {runner.text('boundary')}"
    stand_in = f"## {title}\n\nGitHub refused the full report.\n"
    footer = _footer(pull_request["head"]["sha"])
    try:
        thread.publish(marker, report + footer, stand_in + footer)
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(error, HTTPError) and error.code == HTTPStatus.FORBIDDEN:
            reason = "the token needs `pull-requests: write`, which that of a fork never has"
            runner.annotate("notice", f"GitHub refused the comment (403): {reason}")
        else:
            runner.annotate("warning", f"the comment was not written: {error}")
    return 0


def _marker() -> str:
    """Each gate of a repository has a comment of its own."""
    job = [os.environ["GITHUB_WORKFLOW"], os.environ["GITHUB_JOB"]]
    gate = json.dumps([*job, runner.text("working-directory"), runner.text("dir")])
    return f"<!-- nightward {hashlib.sha256(gate.encode()).hexdigest()[:16]} -->\n"


def _footer(commit: str) -> str:
    run = "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}"
    return f"\nFor commit {commit}, from [this run]({run.format_map(os.environ)}).\n"
