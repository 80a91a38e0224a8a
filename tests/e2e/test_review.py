"""How one changed value reads in a review."""

import json
from decimal import Decimal

import pytest
from reviewing import move, move_pairs, review, text

from harness import Project

LETTER = "Dear Ada,\n\nYour order has shipped.\nTotal: 12.50\n\nThanks\n"
QUERY = "SELECT id, name FROM users WHERE active = 1 AND deleted = 0 ORDER BY name"
PAGE = "".join(f'<div class="row"><span id="p{i}">Item {i}</span></div>' for i in range(450))
RULES = """
    [[tool.nightward.rule]]
    behaviors = "keyed"
    path = "$"
    key = "sku"

    [[tool.nightward.rule]]
    behaviors = "tolerated"
    path = "$.score"
    tolerance = { abs = 0.1 }
"""


def user(number, role="reader"):
    return {"id": number, "role": role}


def catalogue(changed):
    rows = [{"id": i, "name": f"item {i}", "price": 10 + i % 90} for i in range(1500)]
    if changed:
        rows[1200]["price"] = -999999
        rows.insert(3, {"id": 9001, "name": "new", "price": 5})
    return rows


# The approved value, the captured one, and the diff.
CASES = {
    "nested": (
        {"user": {"role": "reader", "age": 30, "nick": "a"}},
        {"user": {"role": "admin", "age": 30, "tags": ["x"]}},
        """
        - $.user.nick  "a"
        ~ $.user.role  "reader" → "admin"
        + $.user.tags  ["x"]
        """,
    ),
    "odd_keys": (
        {"a b": "x", "x.y": "x", "x": {"y": "x"}},
        {"a b": "p", "x.y": "q", "x": {"y": "r"}},
        """
        ~ $['a b']  "x" → "p"
        ~ $.x.y  "x" → "r"
        ~ $['x.y']  "x" → "q"
        """,
    ),
    "deltas": (
        {"count": 10**30, "price": 19.99, "tax": Decimal("1.10")},
        {"count": 10**30 - 1, "price": 21.49, "tax": Decimal("1.25")},
        f"""
        ~ $.count  {10**30} → {10**30 - 1}  (-1)
        ~ $.price  19.99 → 21.49  (+1.5)
        ~ $.tax  decimal(1.10) → decimal(1.25)  (+0.15)
        """,
    ),
    "types": (
        {"a": 7, "b": True, "c": "7", "d": 0.0, "e": float("nan")},
        {"a": 7.0, "b": 1, "c": 7, "d": -0.0, "e": None},
        """
        ~ $.a  7 → 7.0
        ~ $.b  true → 1
        ~ $.c  "7" → 7
        ~ $.d  0.0 → -0.0
        ~ $.e  float(nan) → null
        """,
    ),
    "inserted": (list("abcd"), list("xabcd"), '+ $[0]  "x"'),
    "deleted": (
        [user(1), user(2), user(3)],
        [user(1), user(3)],
        '- $[1]  {"id": 2, "role": "reader"}',
    ),
    "moved": (list("abcdef"), list("bcdefa"), '~ $  1 item moved: "a" [0] → [5]'),
    "moved_and_changed": (
        [user(1), user(2), user(3)],
        [user(2), user(1, "admin"), user(3)],
        """
        ~ $  1 item moved: {"id": 1, "role": "reader"} [0] → [1]
        ~ $[1].role (id 1)  "reader" → "admin"
        """,
    ),
    "keyed": (
        [{"sku": "A", "qty": 1}, {"sku": "B", "qty": 2}],
        [{"sku": "B", "qty": 1}, {"sku": "C", "qty": 2}],
        """
        - $[0]  {"qty": 1, "sku": "A"}
        ~ $[0].qty (sku "B")  2 → 1  (-1)
        + $[1]  {"qty": 2, "sku": "C"}
        """,
    ),
    "swapped_flags": (
        [{"admin": True, "user": "a"}, {"admin": False, "user": "b"}],
        [{"admin": False, "user": "a"}, {"admin": True, "user": "b"}],
        """
        ~ $[0].admin (user "a")  true → false
        ~ $[1].admin (user "b")  false → true
        """,
    ),
    "catalogue": (
        catalogue(changed=False),
        catalogue(changed=True),
        """
        + $[3]  {"id": 9001, "name": "new", "price": 5}
        ~ $[1201].price (id 1200)  40 → -999999  (-1000039)
        """,
    ),
    "renamed_key": (
        {"zip": "10115"},
        {"postcode": "10115"},
        '~ $.postcode  key renamed from "zip", still "10115"',
    ),
    "tolerated": (
        {"rank": 1, "score": 1.0},
        {"rank": 2, "score": 1.01},
        """
        ~ $.rank  1 → 2  (+1)
        the same under the policy:
          $.score  1 value  1.0 → 1.01
        """,
    ),
    "lines": (
        LETTER,
        LETTER.replace("12.50", "13.50"),
        r"""
        ~ $
            line 4, after "Your order has shipped."
            - "Total: 12.50\n"
            + "Total: 13.50\n"
        """,
    ),
    "page": (
        PAGE,
        PAGE.replace("Item 222<", "Item 223<"),
        """
        ~ $
            …w"><span id="p222">Item [-222-]{+223+}</span></div><div class=…
        """,
    ),
    "embedded": (
        {"body": json.dumps({"n": 1, "tags": ["a"]})},
        {"body": json.dumps({"n": 2, "tags": ["a", "b"]})},
        """
        ~ $.body(json).n  1 → 2  (+1)
        + $.body(json).tags[1]  "b"
        """,
    ),
    "trailing_lines": ("ok\n\n", "ok", r'~ $  "ok\n\n" → "ok"'),
    "trailing_space": ("ok", "ok ", '~ $  "ok" → "ok "'),
    "carriage_return": ("a\nb", "a\r\nb", r'~ $  "a\nb" → "a\r\nb"'),
    "terminal_escape": ("ok", "\x1b[2Jok", r'~ $  "ok" → "\u001b[2Jok"'),
    "hangul": ("서울", "부산", '~ $  "서울" → "부산"'),
    "cyrillic": (
        "paypal",
        "p\u0430ypal",
        """
        ~ $  "paypal" → "p\u0430ypal"
            invisible or look-alike characters: U+0061 → U+0430
        """,
    ),
    "no_break_space": (
        "1 000",
        "1\u00a0000",
        r"""
        ~ $  "1 000" → "1\u00a0000"
            invisible or look-alike characters: U+0020 → U+00A0
        """,
    ),
    "zero_width": (
        "admin",
        "ad\u200bmin",
        r"""
        ~ $  "admin" → "ad\u200bmin"
            invisible or look-alike characters: nothing → U+200B
        """,
    ),
    "decomposed": (
        "caf\u00e9",
        "cafe\u0301",
        """
        ~ $  "caf\u00e9" → "cafe\u0301"
            invisible or look-alike characters: U+00E9 → U+0065 U+0301
        """,
    ),
}
OTHERS = {
    "long_bytes": (b"a" * 1000, b"a" * 500 + b"X" + b"a" * 499),
    "cyrillic_key": ({"role": 1}, {"r\u043ele": 1}),
    "query": (QUERY, QUERY.replace("AND", "OR")),
    "line_endings": (LETTER * 3, (LETTER * 3).replace("\n", "\r\n")),
    "relaid": ('{"a": 1}', '{"a":1}'),
    "respelled": ('{"a": 1.50, "b": 1}', '{"a": 1.5, "b": 2}'),
}


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("diffs"))
    project.write("pyproject.toml", RULES)
    move_pairs(project, CASES | OTHERS)
    return project


def diff(project, name, *options):
    title, body = review(project, name, *options).split("\n", 1)
    assert title.split()[:2] == ["CHANGED", name]
    return text(body)


@pytest.mark.parametrize("name", CASES)
def test_a_change_is_shown_by_path(changed, name):
    assert diff(changed, name) == text(CASES[name][2])


def test_a_line_too_long_to_compare_by_eye_gets_a_word_diff(changed):
    assert "= 1 [-AND-]{+OR+} deleted" in diff(changed, "query")


def test_one_byte_in_a_thousand_is_shown(changed):
    assert "X" in diff(changed, "long_bytes")


def test_a_key_that_only_looks_the_same_is_pointed_out(changed):
    assert "U+006F → U+043E" in diff(changed, "cyrillic_key")


def test_a_change_of_line_endings_alone_is_said_once(changed):
    shown = diff(changed, "line_endings")
    assert "CRLF" in shown
    assert len(shown.splitlines()) <= 2


def test_json_in_a_string_that_is_only_laid_out_differently_is_a_change(changed):
    assert diff(changed, "relaid").startswith("~ $  the JSON in this text is laid out differently")


def test_a_respelled_number_in_embedded_json_is_not_hidden_by_another_change(changed):
    shown = diff(changed, "respelled")
    assert "laid out differently" in shown or "50" in shown


def test_the_unified_diff_is_on_the_command_line_and_in_the_report(changed):
    unified = text("""
        --- approved
        +++ received
        @@ -1,4 +1,5 @@
         [
        +  "x",
           "a",
           "b",
           "c",
    """)
    report = json.loads((changed.store / "report.json").read_text(encoding="utf-8"))
    diffs = {change["name"]: change["diff"] for change in report["blast_radius"]["(ungrouped)"]}
    assert diff(changed, "inserted", "--unified") == unified
    assert diffs["inserted"] == unified


def test_a_whole_review_of_an_inserted_row_and_a_wrong_price_is_a_few_lines(project):
    move(project, {"shop/prices": catalogue(False)}, {"shop/prices": catalogue(True)})
    assert project.nightward("review").stdout.strip() == text(f"""
        Store: {project.store}
        1 changed, 0 new, 0 removed, 0 unchanged

        CHANGED  prices  shop
          + $[3]  {{"id": 9001, "name": "new", "price": 5}}
          ~ $[1201].price (id 1200)  40 → -999999  (-1000039)

        A person decides, with `nightward approve` or `nightward reject`. An agent fixes the code, or asks.
    """)  # noqa: E501


def test_one_character_in_minified_html_takes_under_a_kilobyte(changed):
    assert len(PAGE) > 20_000
    assert len(changed.nightward("review", "page").stdout.encode()) < 1000


def test_a_review_is_utf8_in_any_locale(changed):
    assert '"서울" → "부산"' in changed.nightward("review", "hangul", env={"LC_ALL": "C"}).stdout


def test_a_change_of_group_is_a_difference(project):
    move(project, {"billing/fee": 1}, {"shipping/fee": 1})
    assert diff(project, "fee") == '~ (group)  "billing" → "shipping"'


def test_a_likely_rename_is_shown_with_its_diff_and_needs_approval(project):
    status = move(project, {"old": {"a": 1, "b": 2}}, {"new": {"a": 1, "b": 3}})
    assert (status["boundary"], status["renames"]) == ("breached", {"old": "new"})
    assert review(project) == text("""
        RENAMED  old → new  (ungrouped)
          likely a rename of `old`
          ~ $.b  2 → 3  (+1)
          to take a rename, the new name is approved and the old one removed
    """)
    project.nightward("approve", "--all")
    project.nightward("gate", expect=1)
    project.nightward("approve", "--remove", "old")
    project.nightward("gate")


def test_unlike_values_are_not_taken_for_a_rename(project):
    status = move(project, {"old": {"a": 1, "b": 2}}, {"new": ["x"]})
    assert status["renames"] == {}
    assert review(project) == text("""
        NEW  new  (ungrouped)
          + ["x"]

        REMOVED  old  (ungrouped)
          - {"a": 1, "b": 2}
    """)
