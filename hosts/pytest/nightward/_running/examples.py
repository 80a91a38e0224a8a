"""Under Hypothesis, only a test's `@example`s are captured.

Its other inputs follow from a seed, its own version and the constants of the code under test, so
even `derandomize` would not keep them still.
"""

from __future__ import annotations

from collections.abc import Sequence
from types import FrameType
from typing import Any

from ..errors import NightwardError

__tracebackhide__ = True

_EXPLICIT = "execute_explicit_examples"
_LONGEST_ARGUMENT = 60


def name_suffix(frames: Sequence[FrameType]) -> str | None:
    """What tells this example's behavior from the others'. None if it is not to be captured."""
    own = [frame for frame in frames if frame.f_globals.get("__name__") == "hypothesis.core"]
    if not own:
        return ""
    for frame in own:
        if frame.f_code.co_name == _EXPLICIT:
            return _suffix(frame.f_locals)
    state = next((frame.f_locals["state"] for frame in own if "state" in frame.f_locals), None)
    if state is None or _EXPLICIT not in own[0].f_globals:
        raise NightwardError(
            "`behavior` cannot tell an `@example` from other inputs in this version of Hypothesis: "
            "capture from a test with `pytest.mark.parametrize`"
        )
    has_examples = getattr(state.wrapped_test, "hypothesis_explicit_examples", ())
    if not has_examples or "explicit" not in [phase.name for phase in state.settings.phases]:
        raise NightwardError(
            "Hypothesis draws other inputs in each run, so `behavior` captures only for an "
            "`@example(...)`: add one, and leave `Phase.explicit` on"
        )
    return None


def _suffix(variables: dict[str, Any]) -> str:
    """As pytest names the cases of `parametrize`."""
    example = variables["example"]
    examples = reversed(variables["wrapped_test"].hypothesis_explicit_examples)
    number = next(number for number, other in enumerate(examples) if other is example)
    given = variables["wrapped_test"].hypothesis._given_kwargs
    names = [name for name in variables["original_sig"].parameters if name in given]
    names += sorted(given.keys() - names)
    values = variables["example_kwargs"]
    return f"[{'-'.join(_spelled(values[name]) or f'{name}{number}' for name in names)}]"


def _spelled(value: object) -> str | None:
    """With the quotes of a text, so that `1` and `"1"` get different names."""
    if value is None or type(value) in (bool, int, float, str, bytes):
        text = repr(value)
        if len(text) <= _LONGEST_ARGUMENT:
            return text
    return None
