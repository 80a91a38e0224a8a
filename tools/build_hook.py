"""Hands hatchling's builds to `distributions`. Hatchling loads this file outside its package."""

import os
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # Not the folder that `./x` shares: cargo would take an archive's old files for unchanged.
        os.environ["CARGO_TARGET_DIR"] = os.environ.get("CARGO_TARGET_DIR") or "target"
        sys.path.insert(0, self.root)
        from tools.distributions import fill_sdist, fill_wheel
        from tools.steps import StepError

        try:
            (fill_sdist if self.target_name == "sdist" else fill_wheel)(build_data)
        except StepError as error:
            sys.exit(f"\n{error}")
