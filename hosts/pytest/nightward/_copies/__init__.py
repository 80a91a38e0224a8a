"""Finds the project's code that the tests took from some other place (`copies` in a shard).

Whether a copy differs is for the engine to say. This says which files are copies, and of what.
"""

from __future__ import annotations

import sys

from .checkout import Checkout
from .contents import Copy, Entry, entries, has_differences
from .imports import ImportLog
from .origins import Origins
from .processes import ProcessLog
from .reach import Reach


class CopyWatch:
    def __init__(self, root: str) -> None:
        self._checkout = Checkout(root)
        self._origins = Origins(self._checkout)
        self._reach = Reach(self._origins, self._checkout, list(sys.path))
        self._processes = ProcessLog()
        # Listening slows every test a little, so it is done only where there is a copy to take.
        if any(
            copy.checkout or has_differences(copy, self._checkout) for copy in self._reach.copies()
        ):
            self._processes.start()
        self._imports = ImportLog()
        self._imports.start()

    def ignore_processes(self) -> None:
        self._processes.discard()

    def stop(self) -> None:
        self._imports.stop()
        self._processes.stop()

    def copies(self) -> list[Entry]:
        self.stop()
        used = {copy for module in self._imports.modules() for copy in self._origins.of(module)}
        for path in self._processes.import_paths(self._reach.installed_path):
            used.update(self._reach.copies_on(path))
        used.update(self._files_read_by(used))
        found = {
            (entry["source"], entry["loaded"]): entry
            for copy in used
            for entry in entries(copy, self._checkout)
        }
        return [found[key] for key in sorted(found)]

    def _files_read_by(self, used: set[Copy]) -> list[Copy]:
        """Code that runs from another checkout reads its data there, also outside its package."""
        fixes = {copy.checkout: copy.fix for copy in used if copy.checkout}
        if not fixes:
            return []
        copies = map(self._origins.of_file, self._processes.opened_files())
        return [
            copy._replace(fix=fixes[copy.checkout])
            for copy in copies
            if copy and copy.checkout in fixes
        ]
