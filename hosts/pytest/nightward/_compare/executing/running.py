"""Runs one program after another in this process, each from the same start."""

from __future__ import annotations

import errno
import gc
import os
import sys
import threading
from contextlib import suppress
from importlib import import_module
from types import CoroutineType, ModuleType
from typing import Any

from .. import probes
from .awaiting import awaited
from .clock import Clock, real_time
from .errors import is_deliberate, raised
from .folder import Folder
from .guard import Guard
from .limits import OutOfTime, Timer
from .masking import Mask
from .names import PROGRAM_MODULE
from .output import Output
from .permissions import replace_permission_calls
from .randomness import Randomness
from .rows import HAS_SQLITE
from .setting import PROGRAM_FILE, Setting
from .showing import Shower

_IMPORT_SECONDS = 20.0
# They differ, so that an id made by a program is not one that was made at import.
_IMPORT_SEED, _PROGRAM_SEED = 1, 0

Outcome = dict[str, Any]


class Runner:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        scratch = os.path.realpath(setting.scratch)
        self._folder = Folder(scratch)
        self._guard = Guard(self._folder.path)
        self._output = Output(scratch)
        self._clock = Clock()
        self._randomness = Randomness()
        self._timer = Timer()
        self._shower = Shower(setting.top)
        places = {
            setting.top: "<top>",
            setting.root: "<root>",
            scratch: "<scratch>",
            self._folder.working: "<root>",
            self._folder.temporary: "<tmp>",
        }
        self._mask = Mask(places)
        self._variables: dict[str, str] = {}
        self._foreign = ""
        self._module_count = 0
        self.can_go_on = True
        """False once a program has left this process unfit for another."""

    def load_project(self) -> None:
        self._output.reset()
        self._folder.create(self._setting.root)
        # Code that parses them must not see those of the worker.
        sys.argv[:] = ["example"]
        self._setting.enter()
        self._folder.enter()
        self._clock.freeze()
        self._randomness.install()
        self._randomness.reset(_IMPORT_SEED)
        replace_permission_calls(self._guard, self._folder.modes)
        if HAS_SQLITE:
            from .databases import redirect_databases

            redirect_databases(self._folder, self._guard, self._mask)
        self._guard.install()
        self._import_all()
        os.chdir(self._folder.working)
        self._folder.save()
        self._variables = dict(os.environ)
        self._mask.learn_credentials()
        sys.modules[PROGRAM_MODULE] = ModuleType(PROGRAM_MODULE)
        self._find_foreign()
        self.clean_up()
        # The collector would otherwise make each child copy all of these objects' pages.
        gc.freeze()

    def clean_up(self) -> None:
        """Undo what a child did to what it shares with this process."""
        self._output.take_printed()
        self._folder.restore(self._folder.changed())

    def run(self, program: str, seconds: float) -> Outcome:
        self._reset()
        outcome: Outcome = {"state": "done"}
        threads = threading.active_count()
        started = real_time()
        try:
            try:
                self._guard.is_active = True
                self._timer.start(seconds)
                self._execute(program, outcome)
            finally:
                # No call comes first, because the timer could interrupt it.
                self._timer.is_running = self._guard.is_active = False
        except BaseException:
            outcome = {"state": "crashed"}
        self._timer.stop()
        micros = round((real_time() - started) * 1e6)
        if self._timer.has_expired:
            outcome = {"state": "timeout"}
            # A thread may still be running it, or a module may be half loaded.
            is_clean = threading.active_count() <= threads and not self._has_imported()
            self.can_go_on = is_clean
        elif outcome["state"] == "crashed":
            self.can_go_on = False
        self._add_effects(outcome)
        if self._guard.has_blocked:
            outcome["state"] = "blocked"
        if self._find_foreign():
            outcome = {"state": "foreign", "result": self._foreign}
        _add_probes(outcome)
        outcome["micros"] = micros
        return outcome

    def _import_all(self) -> None:
        deadline = real_time() + 3 * _IMPORT_SECONDS
        for name in self._setting.imports:
            self._timer.install()
            # The program that needs a module meets its error again.
            with suppress(BaseException):
                try:
                    self._guard.is_active = True
                    self._timer.start(_IMPORT_SECONDS, wall=_IMPORT_SECONDS)
                    import_module(name)
                finally:
                    self._timer.is_running = self._guard.is_active = False
            self._timer.stop()
            if real_time() > deadline:
                break
        self._timer.install()

    def _reset(self) -> None:
        if self._guard.has_set_variables and os.environ != self._variables:
            os.environ.clear()
            os.environ.update(self._variables)
        self._guard.has_set_variables = self._guard.has_blocked = self._guard.has_written = False
        self._output.reset()
        self._clock.reset()
        self._randomness.reset(_PROGRAM_SEED)
        probes.hits.clear()
        probes.paths.clear()
        probes.compared.clear()

    def _execute(self, program: str, outcome: Outcome) -> None:
        watched = []

        def watch(value: object) -> object:
            watched.append(value)
            return value

        # A real module, since dataclasses and pydantic look up that of a class.
        module = sys.modules[PROGRAM_MODULE] = ModuleType(PROGRAM_MODULE)
        try:
            exec(compile(program, PROGRAM_FILE, "exec", dont_inherit=True), vars(module))
            result = module.example(watch)
            if isinstance(result, CoroutineType):
                result = awaited(result)
        except (OutOfTime, MemoryError):
            raise
        except BaseException as error:
            outcome["raised"] = seen = raised(error)
            seen["message"] = self._mask(seen["message"])
            self._guard.has_blocked |= _is_from_confinement(error)
        else:
            outcome["result"] = self._mask(self._shower.show(result))
        if watched:
            outcome["watched"] = [self._mask(self._shower.show(value)) for value in watched[:]]

    def _add_effects(self, outcome: Outcome) -> None:
        # How far an interrupted program got is a matter of chance.
        is_whole = outcome["state"] == "done"
        printed = self._output.take_printed()
        if printed and is_whole:
            outcome["printed"] = self._mask(printed)
        if self._output.warnings and is_whole:
            outcome["warnings"] = [self._mask(each) for each in self._output.warnings]
        if self._guard.has_written or self._folder.seems_changed():
            # Files and connections that the program dropped are written out as they are freed.
            gc.collect()
            changed = self._folder.changed()
            if is_whole and (files := self._folder.describe(changed, self._mask)):
                outcome["files"] = files
            if self._folder.keep_open_databases(changed):
                self._folder.restore(changed)
            else:
                self.can_go_on = False

    def _has_imported(self) -> bool:
        return len(sys.modules) != self._module_count

    def _find_foreign(self) -> str:
        if self._has_imported() and not self._foreign:
            found = self._setting.foreign()
            self._foreign = ", ".join(f"{module} from {file}" for module, file in found)
        self._module_count = len(sys.modules)
        return self._foreign


def _is_from_confinement(error: BaseException) -> bool:
    """C code is refused without an audit event."""
    is_refusal = isinstance(error, PermissionError) and error.errno in (errno.EPERM, errno.EACCES)
    return is_refusal and not is_deliberate(error)


def _add_probes(outcome: Outcome) -> None:
    if probes.hits:
        outcome["hits"] = sorted(probes.hits)
    if probes.paths:
        outcome["paths"] = sorted(probes.paths)
    if probes.compared:
        outcome["compared"] = probes.compared_nodes()
