"""workload.py OUT_DIR N   (N behaviors of about 1 KB, or "big": one of 10 MB and 100,000 elements)

Writes four pytest projects with identical payloads: OUT/{noop,nw,syrupy_json,syrupy_amber}.
Set WL_CHANGED=1 when running them to change 10% of the behaviors (of the elements, for "big").
"""

import sys
from pathlib import Path

PAYLOAD = """import os
CHANGED = os.environ.get("WL_CHANGED") == "1"
N = {n}
def small(i):
    bump = 1 if CHANGED and i % 10 == 0 else 0
    items = [{{"sku": f"SKU-{{i:05d}}-{{j}}", "qty": j + 1, "price": (i * 7 + j * 13) % 997 / 4,
              "title": f"Product {{j}} of order {{i}}, standard pack", "tags": ["a", f"t{{j}}"]}}
             for j in range(7)]
    return {{"id": i,
            "customer": {{"name": f"Customer {{i}}", "email": f"c{{i}}@example.com",
                         "tier": i % 3}},
            "items": items, "total": sum(x["qty"] * x["price"] for x in items) + bump,
            "status": "paid"}}
def big(_):
    return [{{"id": i, "name": f"row-{{i:06d}}-" + "x" * 38,
             "amount": i % 997 / 4 + (1 if CHANGED and i % 10 == 0 else 0),
             "ok": i % 2 == 0}} for i in range(100_000)]
payload = {fn}
"""
SCREENSHOT = '''
import random, struct, zlib
import nightward
def screenshot(i):
    """A PNG of 1280x720 and about 135 KB: lines of specks, as text is, on white."""
    rng, pixels = random.Random(i), [b"\\xff\\xff\\xff", b"\\x20\\x20\\x20"]
    specks = lambda: b"".join(rng.choices(pixels, k=1280))
    rows = b"".join(b"\\0" + (specks() if y % 24 < 11 else pixels[0] * 1280) for y in range(720))
    header = struct.pack(">IIBBBBB", 1280, 720, 8, 2, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows, 3), b"IEND"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return nightward.file(b"\\x89PNG\\r\\n\\x1a\\n" + b"".join(framed), "png")
'''
HEAD = "import pytest\nfrom payload import N, payload\n"
PARAM = '@pytest.mark.parametrize("i", range(N))\n'
CALL = 'def test_b(behavior, i):\n    behavior(f"b{i:05d}", payload(i), group=f"g{i % 20}")\n'
NOOP = "@pytest.fixture\ndef behavior():\n    return lambda *a, **k: None\n"
SNAPSHOT = "def test_b(snapshot, i):\n    assert payload(i) == snapshot"
JSON = "from syrupy.extensions.json import JSONSnapshotExtension\n"
TESTS = {
    "noop": HEAD + NOOP + PARAM + CALL,
    "nw": HEAD + PARAM + CALL,
    "syrupy_amber": HEAD + PARAM + SNAPSHOT + "\n",
    "syrupy_json": HEAD + JSON + PARAM + SNAPSHOT + ".use_extension(JSONSnapshotExtension)\n",
}


def write(folder: Path, kind: str, payload: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "payload.py").write_text(payload)
    (folder / "test_w.py").write_text(TESTS[kind])
    (folder / "pytest.ini").write_text("[pytest]\n")


if __name__ == "__main__":
    out, size = Path(sys.argv[1]), sys.argv[2]
    count, function = (1, "big") if size == "big" else (int(size), "small")
    for name in TESTS:
        write(out / name, name, PAYLOAD.format(n=count, fn=function))
