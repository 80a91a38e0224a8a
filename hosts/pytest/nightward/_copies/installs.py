"""The distributions in a folder such as site-packages, without the scan of `importlib.metadata`."""

from __future__ import annotations

import csv
import json
import os
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from .checkout import normalized, read_text


class Distribution:
    def __init__(self, metadata: Path) -> None:
        self.metadata = metadata
        self.name = normalized(metadata.stem.partition("-")[0])
        self.is_editable = False
        self.built_from: Path | None = None
        """The local folder or archive that was installed."""
        try:
            origin = json.loads(read_text(metadata / "direct_url.json") or "{}")
            url = urlsplit(origin.get("url", ""))
            self.is_editable = bool(origin.get("dir_info", {}).get("editable"))
        except (ValueError, AttributeError, TypeError):
            return
        if url.scheme == "file":
            path = unquote(url.path)
            path = path.lstrip("/") if os.name == "nt" else path
            self.built_from = Path(os.path.realpath(Path(path, origin.get("subdirectory", ""))))

    @cached_property
    def files(self) -> list[str]:
        """Paths from the folder that it is installed in. Old installers list none."""
        rows = csv.reader(read_text(self.metadata / "RECORD").splitlines())
        return [row[0] for row in rows if row]

    @cached_property
    def modules(self) -> set[str]:
        """The names of its top-level packages and modules."""
        listed = {file.partition("/")[0].removesuffix(".py") for file in self.files}
        listed.update(read_text(self.metadata / "top_level.txt").split())
        return {name for name in listed or [self.name] if name.isidentifier()}

    @property
    def built_at(self) -> float:
        """No later than this."""
        files = [self.metadata / "RECORD", self.built_from]
        return min((file.stat().st_mtime for file in files if file and file.is_file()), default=0)


def distributions_in(folder: Path, names: set[str]) -> list[Distribution]:
    metadata = (name for name in names if name.endswith((".dist-info", ".egg-info")))
    return [Distribution(folder / name) for name in sorted(metadata)]
