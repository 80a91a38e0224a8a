"""What `nightward view` writes, and what its server survives. The page is tested in hosts/web."""

import re
import socket
import subprocess
import urllib.request

import pytest

from harness import NIGHTWARD


@pytest.fixture
def captured(project):
    project.captures('behavior("total", 10)')
    project.nightward("init")
    project.approve_all()
    return project


def test_a_link_in_the_site_is_replaced_and_not_followed(captured, tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("mine")
    (captured.root / "nightward-site").mkdir()
    (captured.root / "nightward-site/data.json").symlink_to(outside)
    captured.nightward("view", "--no-serve")
    assert outside.read_text() == "mine"


def test_a_folder_with_somebody_elses_page_is_refused(captured):
    page = captured.write("docs/index.html", "mine")
    assert "--out" in captured.nightward("view", "--no-serve", "--out", "docs", expect=2).stderr
    assert page.read_text() == "mine"


def test_the_site_can_be_built_again_and_git_ignores_it(captured):
    (captured.root / ".gitignore").unlink()
    captured.commit()
    for _ in range(2):
        captured.nightward("view", "--no-serve")
    assert captured.git("status", "--short") == ""


def test_a_request_that_claims_a_huge_body_does_not_end_the_server(captured):
    command = [NIGHTWARD, "view", "--no-open", "--port", "0"]
    with subprocess.Popen(
        command, cwd=captured.root, env=captured.env, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            serving = next(line for line in server.stdout if "http://" in line)
            url, port = re.search(r"(http://127\.0\.0\.1:(\d+)/)", serving).groups()
            with socket.create_connection(("127.0.0.1", int(port))) as connection:
                headers = "Host: 127.0.0.1\r\nContent-Length: 999999999999999"
                connection.sendall(f"POST /mark HTTP/1.1\r\n{headers}\r\n\r\n".encode())
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for _ in range(20):
                assert direct.open(url, timeout=120).status == 200
        finally:
            server.kill()
