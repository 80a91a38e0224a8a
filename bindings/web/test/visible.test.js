import assert from "node:assert/strict";
import { test } from "node:test";
import { modules } from "../files.js";
import { loadEngine, MemoryStore } from "../src/index.ts";
import { visible } from "../src/visible.ts";

const BLOCK = 0x800;
const SURROGATES = 0xd800;

test("every code point is written as the engine writes it", async () => {
  const { inspect } = await loadEngine(modules, new MemoryStore());
  for (let start = 0; start <= 0x10ffff; start += BLOCK) {
    if (start === SURROGATES) continue;
    const text = String.fromCodePoint(...Array.from({ length: BLOCK }, (_, at) => start + at));
    assert.equal(visible(text), inspect.visible(text), `the block at U+${start.toString(16)}`);
  }
});

test("joiners are left in Persian and in emoji, and nowhere else, as the engine has it", async () => {
  const { inspect } = await loadEngine(modules, new MemoryStore());
  for (const text of ["می\u200cخواهم", "👩\u200d💻", "❤\ufe0f\u200d🔥"])
    assert.equal(visible(text), text);
  assert.equal(visible("ad\u200dmin"), "ad\\u200dmin");

  const edges = [0x620, 0x700, 0x750, 0x780, 0x900, 0xe00, 0x2190, 0x27c0, 0x2b00, 0x2c00];
  const codes = [...edges, 0x1f000, 0x1fb00].flatMap((edge) => [edge - 1, edge]);
  const joiners = ["\u200c", "\u200d", "\ufe0f"];
  const around = ["", "a", ...joiners, ...codes.map((code) => String.fromCodePoint(code))];
  for (const before of around) {
    for (const text of around.flatMap((after) => joiners.map((it) => before + it + after))) {
      assert.equal(visible(text), inspect.visible(text));
    }
  }
});

test("half a surrogate pair, which cannot reach the engine, is escaped", () => {
  for (let code = SURROGATES; code < SURROGATES + BLOCK; code++) {
    assert.equal(visible(`a${String.fromCharCode(code)}`), `a\\u${code.toString(16)}`);
  }
});
