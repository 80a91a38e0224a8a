"""`python -m nightward._compare.worker`: executes programs on one side of a comparison."""

from __future__ import annotations

import json

from . import handover, probes, sides
from .executing.confining import confine_to
from .job import load


def main() -> None:
    job = load()
    if not confine_to(job.scratch):
        print(json.dumps({"ready": {"confined": False}}), flush=True)
        return
    # Only now, because it needs Linux.
    from .executing.serving import serve
    from .executing.setting import Setting

    def enter() -> None:
        sides.enter(job)
        handover.restore(job)
        probes.install(job)

    serve(
        Setting(
            top=job.top,
            root=job.path(job.root),
            scratch=job.scratch,
            imports=job.imports,
            enter=enter,
            foreign=lambda: sides.foreign(job),
        )
    )


if __name__ == "__main__":
    main()
