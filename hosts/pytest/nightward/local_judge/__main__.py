"""`python -m nightward.local_judge MODEL`: a JSON line in for each question, and one out."""

from __future__ import annotations

import argparse
import json
import sys
import time
from collections.abc import Iterable

from .comparison import Model, rule

_SECONDS_BETWEEN_REPORTS = 5


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m nightward.local_judge",
        description='Read lines of {"old", "new"}, and print {"verdict", "reason"} for each.',
    )
    parser.add_argument("model", help="`default`, a name on Hugging Face, or a ./folder")
    name = parser.parse_args().model
    try:
        from .entailment import Entailment

        questions = _read(sys.stdin.buffer)
        if questions:
            _say(f"loading {name}")
            _answer(Entailment(name), questions)
    except ImportError as error:
        _say(f"{error}; run `pip install 'nightward-gate[local]'`")
        return 1
    except KeyboardInterrupt:
        return 130
    # The libraries raise anything from OSError to a bare Exception for a bad file or network.
    except Exception as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        # One line, because nightward quotes the last.
        _say(f"cannot rule with {name}: {' '.join(problem.split())}")
        return 1
    return 0


def _read(lines: Iterable[bytes]) -> list[tuple[str, str]]:
    questions = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            question = json.loads(line)
        except ValueError:
            question = None
        match question:
            case {"old": str(old), "new": str(new)}:
                questions.append((old, new))
            case _:
                raise ValueError(f"line {number} is not JSON with the strings `old` and `new`")
    return questions


def _answer(model: Model, questions: list[tuple[str, str]]) -> None:
    heard = time.monotonic()

    # nightward counts the answers itself, but it would give up on a long silence between two.
    def progress(sentences: int) -> None:
        nonlocal heard
        if time.monotonic() - heard > _SECONDS_BETWEEN_REPORTS:
            _say(f"sentences left in this text: {sentences}")
            heard = time.monotonic()

    for old, new in questions:
        heard = time.monotonic()
        print(json.dumps(rule(model, old, new, progress)._asdict()), flush=True)


def _say(message: str) -> None:
    print(f"local judge: {message}", file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main())
