"""Hooks in the bytecode of Python 3.11 leave the rest of a function as it was."""

import argparse
import builtins
import dis
import inspect
import sys
import tarfile
import traceback
from types import CodeType, FunctionType

import pytest

from nightward._record.events.bytecode import with_hooks

pytestmark = pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="only 3.11 has hooks")
HOOKS = ("hook_starts", "hook_returns", "hook_raises")


def functions_in(code):
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield constant
            yield from functions_in(constant)


def outline(code):
    """Its steps but those of hooks, each with the numbers of its target and its handler."""
    steps, numbers = [], {}
    in_hook = False
    for step in dis.get_instructions(code):
        numbers[step.offset] = len(steps)
        in_hook |= step.opname == "LOAD_GLOBAL" and step.argval in HOOKS
        if not in_hook and step.opname != "EXTENDED_ARG":
            steps.append(step)
        in_hook &= step.opname != "POP_TOP"
    last = len(steps) - 1 if HOOKS[0] in code.co_names else len(steps)
    handlers = {
        offset: (numbers[each.target], each.depth, each.lasti)
        for each in dis.Bytecode(code).exception_entries
        for offset in range(each.start, each.end)
        if numbers[each.target] != last
    }
    return [
        (
            step.opname,
            numbers[step.argval] if step.opcode in dis.hasjrel else step.arg,
            step.positions,
            handlers.get(step.offset),
        )
        for step in steps[:last]
    ]


@pytest.mark.parametrize("module", [argparse, tarfile])
def test_real_functions_keep_their_steps_jumps_handlers_and_lines(module):
    for code in functions_in(compile(inspect.getsource(module), module.__file__, "exec")):
        assert outline(with_hooks(code, *HOOKS)) == outline(code), code


def test_the_hooks_hear_the_outcome_that_the_caller_gets(monkeypatch):
    def divide(number):
        try:
            return 6 // number
        except TypeError:
            return "no number"
        finally:
            if number == 2:
                raise KeyError(number)

    heard = []
    for name in HOOKS:
        monkeypatch.setattr(builtins, name, lambda *given: heard.append(given), raising=False)
    hooked = FunctionType(with_hooks(divide.__code__, *HOOKS), globals())
    assert (hooked(3), hooked("")) == (2, "no number")
    assert heard == [(), (2,), (), ("no number",)]
    for number in (0, 2):
        with pytest.raises((ZeroDivisionError, KeyError)) as expected:
            divide(number)
        with pytest.raises(expected.type) as raised:
            hooked(number)
        assert heard[-2:] == [(), (raised.value,)]
        assert traceback.format_tb(raised.tb)[1:] == traceback.format_tb(expected.tb)[1:]
