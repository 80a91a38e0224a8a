"""Stand-ins for `codex` and `claude`, and projects whose agents are those or a model service."""

import json

from shifts import Features, Pipeline, says, stage

KEYS = {"ANTHROPIC_API_KEY": "made-up-anthropic-key", "OPENAI_API_KEY": "made-up-openai-key"}
PASS = "status: pass\nreason: Fine"


def events(*items):
    return says("".join(json.dumps(item) + "\n" for item in items))


def codex_says(text):
    usage = {"input_tokens": 900, "cached_input_tokens": 400, "output_tokens": 100}
    return events(
        {"type": "thread.started"},
        {"type": "something.new"},
        {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
        {"type": "turn.completed", "usage": usage},
    )


def claude_says(text, **more):
    usage = {"input_tokens": 500, "cache_read_input_tokens": 400, "output_tokens": 100}
    result = {"type": "result", "subtype": "success", "is_error": False, "result": text}
    return events(result | {"usage": usage, "total_cost_usd": 0.25} | more)


def built_by(folder, name, *steps, count=1, **settings):
    """With a stand-in for the program `name` first on the PATH."""
    shift = Features(folder, count, feature_loop={"builder": name} | settings)
    shift.set(pipeline={"outage_wait_seconds": 0})
    program = shift.outside / name
    program.write_text(f'#!/bin/sh\necho "$@" > {program}.arguments\n{shift.script(name, *steps)}')
    program.chmod(0o755)
    shift.env["PATH"] = f"{shift.outside}:{shift.env['PATH']}"
    return shift


def reviewed_by(folder, agent, **sections):
    sections["pipeline"] = {"outage_wait_seconds": 0} | sections.get("pipeline", {})
    shift = Pipeline(folder, [stage("look", "agent_review")], {"look": agent}, **sections)
    shift.env |= KEYS
    return shift
