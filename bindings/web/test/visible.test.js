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

test("half a surrogate pair, which cannot reach the engine, is escaped", () => {
  for (let code = SURROGATES; code < SURROGATES + BLOCK; code++) {
    assert.equal(visible(`a${String.fromCharCode(code)}`), `a\\u${code.toString(16)}`);
  }
});
