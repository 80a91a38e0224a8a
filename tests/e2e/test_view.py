"""What `nightward view` writes, and what its server survives. The page is tested in hosts/web."""

import http.client
import json
import re
import socket
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import NIGHTWARD

pytestmark = pytest.mark.packages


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


@pytest.fixture
def port(captured):
    command = [NIGHTWARD, "view", "--no-open", "--port", "0"]
    with subprocess.Popen(
        command, cwd=captured.root, env=captured.env, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            serving = next(line for line in server.stdout if "http://" in line)
            yield int(re.search(r"http://127\.0\.0\.1:(\d+)/", serving)[1])
        finally:
            server.kill()


def test_a_request_that_claims_a_huge_body_does_not_end_the_server(port):
    with socket.create_connection(("127.0.0.1", port)) as connection:
        headers = "Host: 127.0.0.1\r\nContent-Length: 999999999999999"
        connection.sendall(f"POST /mark HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(20):
        assert direct.open(f"http://127.0.0.1:{port}/", timeout=120).status == 200


def test_a_burst_of_connections_is_served_and_none_is_kept_idle(port):
    def fetch(_):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        connection.request("GET", "/session.json")
        with connection.getresponse() as response:
            return response.will_close, "token" in json.load(response)

    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(fetch, range(64))) == {(True, True)}
