"""Seeded values, scrub patterns and pairs of texts, all of which nightward 0.3.4 accepts."""

import math
import struct

CHARACTERS = 'aZ09 _-/!"\\\n\r\t\x00\x1f\x7f\x85é\u0301\u2028\ufeff한～😀'
NOISE = ["2024-01-02T03:04:05", "2024-01-02T03:04:05.12+09:00", "9999-99-99T99:99:99Z"]
NOISE += ["٢٠٢٤-٠١-٠٢T٠٣:٠٤:٠٥", "2024-01-02 03:04:05", "123E4567-e89b-12d3-a456-426614174000f"]


def number(random):
    bits = struct.unpack("d", random.randbytes(8))[0]
    return random.choice(
        [
            bits if math.isfinite(bits) else -0.0,
            round(random.uniform(-100, 100), random.randrange(5)),
            float(f"{random.randrange(1, 99)}e{random.randrange(-9, 24)}"),
            random.getrandbits(52) / 4,
            random.randrange(-3, 4),
            random.choice([1, -1]) * 2 ** random.choice([53, 63, 64, 128])
            + random.randrange(-1, 2),
            random.getrandbits(random.randrange(1, 3000)),
        ]
    )


def text(random):
    return "".join(random.choices(CHARACTERS, k=random.randrange(6)))


def value(random, depth=4):
    kind = random.randrange(9 if depth else 5)
    if kind < 2:
        return number(random)
    if kind < 5:
        noisy = f"{text(random)} {random.choice(NOISE)}{text(random)}"
        return random.choice([None, True, False, text(random), text(random), noisy])
    items = [value(random, depth - 1) for _ in range(random.randrange(5))]
    if kind < 7:
        return random.choice([list, tuple])(items)
    key = text if kind == 7 else number
    return {key(random): item for item in items}


SUBJECT = (
    "id=ord_17 ID=Ord_٣٤ x.y a+b (p) [q] {2} a{,} $5.00 #tag <b>hi</b> aab abab the the a&&b ~~ "
    "e\u0301 é ß ſ K K ı İ ² Ⅷ 한글 😀\u00a0\u2028\x85 z-a ] ^ 2024-01-02T03:04:05"
)
TEXT_RULES = [
    (r"(?<=id=)\w+", "<ID>"),
    (r"(?<![a-z])\d+(?!\.)", "N"),
    (r"(?<=x\.|a\+).", "_"),
    (r"(\w+)=(\w+)", r"\2=\1"),
    (r"(?P<key>\w+)=(?P<value>\w+)", r"\g<value>\g<key>\g<0>\g<1>0"),
    (r"\b(\w+) \1\b", r"\1"),
    (r"(?P<pair>ab)(?P=pair)", "X"),
    (r"(a)|(b)", r"[\1|\2]"),
    (r"(<)?b(?(1)>|a)", "X"),
    (r"(?P<open><)?b(?(open)>|a)", "X"),
    (r"(?i)ord_\d+", "X"),
    (r"(?i:id)=ord", "X"),
    (r"(?i)i(?-i:D)", "X"),
    (r"(?i)[ks]", "X"),
    (r"(?a)\w+", "W"),
    (r"(?a)\d|\s", "X"),
    (r"(?a)\b.\b", "X"),
    (r"(?ai)k", "X"),
    (r"(?u)\d", "X"),
    (r"(?x) ord _ \d+  # a comment", "X"),
    (r"(?x) \# [ t]ag \ ", "X"),
    (r"(?x: o r d ) ?_", "X"),
    (r"ord(?#comment)_", "X"),
    (r"\w+", "W"),
    (r"\d", "D"),
    (r"\s", "_"),
    (r"[^\W\d_]{2,}", "L"),
    (r"\b[eé]\b", "E"),
    (r"\Bb\B", "X"),
    (r"a{,2}b", "X"),
    (r"a{,}b", "X"),
    (r"\{2}|a\{,}", "X"),
    (r"a{x}|{2|a{1", "X"),
    (r"[]^]", "X"),
    (r"[z\-]|[+-]", "X"),
    (r"[\[q]|[&~]", "X"),
    (r"[\b\x61-\143]", "X"),
    (r"\141\x62|\u00e9|\U0001F600", "X"),
    (r"\<b\>|\#|\&|\é", "X"),
    (r"<.+?>", ""),
    (r"(?<=a)a*", "-"),
    (r"ord", r"\101\060$1${1}&"),
    (r"<TIMESTAMP>", "<WHEN>"),
    (r"[\x00-\x1f\uac00-\ud7a3]", "X"),
]
LAYOUT = {"n": 12, "text": "tab\tline\n"}
LAYOUT_RULES = [
    (r"(?m)^  \"n\": \d+,$", '  "n": 0,'),
    (r"(?s)\"n\".*?\"text\"", '"text"'),
    (r"\A\{", '{"first": 1,'),
    (r"\}\Z", ', "last": 1}'),
    (r"\}$", ', "last": 1}'),
    (r"\\[tn]", r"\\u0020"),
    (r"\"n\": \d+", '"n": 1.50'),
]

ATOMS = ["a", "b", "A", "1", " ", "é", r"\d", r"\w", r"\s", r"\.", "[ab]", r"[^a\d]", "."]
ASSERTIONS = [r"\b", r"\B", "(?=a)", "(?!b)", "(?<=a)", r"(?<!\d)"]
BOUNDED = ["", "", "", "?", "??", "{2}", "{,2}", "{1,2}?"]


def pattern(random, depth=1):
    """Groups repeat at most twice, because Python would backtrack for ever on (a+)+."""

    def branch():
        parts = [random.choice(ATOMS)]
        for _ in range(random.randrange(3)):
            if depth and random.random() < 0.4:
                parts.append(f"({pattern(random, depth - 1)}){random.choice(BOUNDED)}")
            else:
                parts.append(random.choice(ATOMS) + random.choice([*BOUNDED, "*", "+", "*?", "+?"]))
        parts += random.sample(ASSERTIONS, random.random() < 0.3)
        random.shuffle(parts)
        return "".join(parts)

    return "|".join(branch() for _ in range(random.choice([1, 1, 2])))


def rule(random):
    """The look-arounds keep it inside the quotes of a string."""
    return f"(?<=.)({pattern(random)})(?=.)", random.choice(["X", "", r"<\1>", r"\g<0>\g<1>"])


VOCABULARY = (
    "the loan was Approved denied items left not No never cannot 안 없다 不行 です Straße ΣΟΦΟΣ "
    "iPhone user_id a.b /tmp x- 5 1,000 10:30 ٣ 2kg ² Ⅷ ½ it's 50% e\u0301 नहीं ⓐ 😀"
)
WORDS = VOCABULARY.split()
GAPS = [" "] * 12 + ["  ", ", ", ". ", "! ", "? ", ": ", " - ", "\n", "\n\n", "\n ", "\t", "\r\n"]
GAPS += ["。", "，", "\u00a0", "\x1c", "\x85", "", ".", " = ", " * "]


def rewording(random):
    """A text or a structure around one, and the same after one small edit."""
    words, gaps = (random.choices(choices, k=4) for choices in (WORDS, GAPS))

    def joined():
        return "".join(word + gap for word, gap in zip(words, gaps, strict=True))

    old, place = joined(), random.randrange(4)
    while joined() == old:
        if random.random() < 0.4:
            gaps[place] = random.choice(GAPS)
        else:
            word = words[place]
            words[place] = random.choice([word.upper(), word.title(), random.choice(WORDS)])
    wrappers = [lambda prose: prose] * 6 + [
        lambda prose: {"reply": [prose], "n": 1},
        lambda prose: f'{{"reply": "{prose}"}}',
        lambda prose: [prose, random.choice([0, 0.0, -0.0, False])],
    ]
    wrap = random.choice(wrappers)
    return wrap(old), wrap(joined())
