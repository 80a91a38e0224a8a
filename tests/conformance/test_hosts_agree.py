"""Same bytes in, same verdict out. One test has all the checks, so each host is asked once."""

from collections import Counter

import cross_host
import pytest
import random_cases

# What a host that has only a bundle says differently.
ABOUT_FRESHNESS = ("freshness", "next")
ODD_TEXTS = ["9007199254740993", "5e-324", "-0.0", "1E5", "\\ud800\\udc00", "\U00010000", "\\u0000"]


@pytest.mark.slow
@pytest.mark.packages
def test_every_host_gives_the_same_verdict_on_varied_cases():
    comparison = cross_host.compare()
    print(comparison.table())
    reference = comparison.statuses[cross_host.REFERENCE]
    for host, statuses in comparison.statuses.items():
        assert comparison.dissent(host) == {}, host
        for name, status in statuses.items():
            assert "error" in status or comparable(status) == comparable(reference[name]), host

    generated = {name: case for name, case in comparison.cases.items() if "traits" in case}
    assert len(generated) == 1000
    for name, case in generated.items():
        assert reference[name]["boundary"] == case["expect"]["boundary"], (name, case["traits"])
    require_variety(list(generated.values()), [reference[name] for name in generated])


def test_the_table_counts_a_host_that_differs_from_the_cli_or_from_the_corpus():
    cases = {"recorded": {"expect": {"verdict_digest": "a"}}, "generated": {"expect": {}}}
    a, b, error = {"verdict_digest": "a"}, {"verdict_digest": "b"}, {"error": {"message": "no"}}
    answers = {"CLI": (b, b), "right": (a, b), "wrong": (error, a)}
    statuses = {host: dict(zip(cases, given, strict=True)) for host, given in answers.items()}
    rows = cross_host.Comparison(cases, statuses).table().splitlines()[2:]
    assert rows == ["| CLI | 2 | 1 |", "| right | 2 | 2 |", "| wrong | 2 | 0 |"]


def comparable(status):
    return {key: value for key, value in status.items() if key not in ABOUT_FRESHNESS}


def require_variety(cases, statuses):
    seen = Counter()
    for case, status in zip(cases, statuses, strict=True):
        seen.update({status["boundary"], *case["traits"]})
        seen.update({change["kind"] for change in status["changes"]})
        seen.update(f"has {key}" for key in ("judged_same", "skipped", "failed") if status[key])
        seen["has a rejection"] += any(change.get("rejected") for change in status["changes"])
        seen["has masked values"] += status["masked"]["values"] > 0
        seen["has a name beyond ASCII"] += any(not c["name"].isascii() for c in status["changes"])
        if status["boundary"] == "intact":
            seen.update(f"forgave {trait}" for trait in case["traits"])
        written = "".join(str(record) for shard in case["shards"] for record in shard)
        seen.update(odd for odd in ODD_TEXTS if odd in written)

    mishaps = [mishap.__name__ for group in random_cases.MISHAPS.values() for mishap in group]
    wanted = [
        *("unknown", "stale", "breached", "incomplete", "partial", "intact"),
        *("NEW", "CHANGED", "REMOVED", "POLICY"),
        *("has judged_same", "has skipped", "has failed", "has a rejection"),
        *("has masked values", "has a name beyond ASCII"),
        *(f"forgave {noise.__name__}" for noise in random_cases.NOISES),
        *mishaps,
        *ODD_TEXTS,
    ]
    assert {trait: seen[trait] for trait in wanted if seen[trait] < 10} == {}
    assert len({status["verdict_digest"] for status in statuses}) > 600
