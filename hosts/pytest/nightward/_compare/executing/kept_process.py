"""The worker of a kept example. Its arguments are the root, the scratch folder and the imports."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from .confining import confine_to


def main(root: str, scratch: str, *imports: str) -> None:
    if not confine_to(scratch):
        print(json.dumps({"ready": {"confined": False}}), flush=True)
        return
    # Only now, because it needs Linux.
    from .serving import serve
    from .setting import Setting

    folders = (Path(root), *Path(root).parents)
    top = next((str(folder) for folder in folders if (folder / ".git").exists()), root)
    # The test's own process checks which copy of the code this one can import.
    serve(Setting(top, root, scratch, imports, enter=lambda: None, foreign=list))


if __name__ == "__main__":
    main(*sys.argv[1:])
