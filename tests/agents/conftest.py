import os
import signal

import pytest
from claude_code import Claude
from github_api import GitHub
from github_runner import Job
from scenes import Hang


@pytest.fixture
def hang(project):
    hang = Hang(project)
    yield hang
    hang.release()
    for pid in hang.survivors():
        os.kill(pid, signal.SIGKILL)


@pytest.fixture
def claude(project):
    return Claude(project)


@pytest.fixture
def github():
    with GitHub() as github:
        yield github


@pytest.fixture
def job(project, github):
    return Job(project, github)
