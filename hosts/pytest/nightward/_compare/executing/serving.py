"""Answers requests. Programs run in children, so this process stays as the imports left it."""

from __future__ import annotations

import json
import os
import signal
import traceback
from functools import partial
from typing import NoReturn

from .children import Batch, run_in_child
from .descriptors import private_copy, write_all
from .running import Runner
from .setting import Setting


def serve(setting: Setting) -> NoReturn:
    """Call it once confined. It ends without the project's exit handlers, or its threads."""
    requests, answers, errors = map(private_copy, (0, 1, 2))
    try:
        _serve(setting, requests, answers, errors)
    except (BrokenPipeError, KeyboardInterrupt):
        os._exit(1)
    except BaseException:
        write_all(errors, traceback.format_exc().encode(errors="replace"))
        os._exit(1)
    os._exit(0)


def _serve(setting: Setting, requests: int, answers: int, errors: int) -> None:
    answer = partial(write_all, answers)
    runner = Runner(setting)
    runner.load_project()
    # An import may have asked for children to be reaped, and then none could be waited for.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    answer(b'{"ready": {"confined": true}}\n')
    with open(requests, "rb") as lines:
        for line in lines:
            request = json.loads(line)
            programs = request["programs"]
            seconds = max(1, request.get("millis", 500)) / 1000
            done = 0
            while done < len(programs):
                end = done + 1 if request.get("alone") else len(programs)
                batch = Batch(programs[done:end], seconds, request.get("salt", 0))
                done += run_in_child(runner, batch, (requests, answers, errors), answer)
