import assert from "node:assert/strict";
import { posix, win32 } from "node:path";
import { test } from "node:test";
import { rootMask } from "../src/capture/root.ts";

const CASES = [
  [posix, "/a+b/shop", "reads /a+b/shop/data/é.json", "reads <root>/data/é.json"],
  [posix, "/shop", "/shop2 /my/shop /SHOP /shop\\n", "/shop2 /my/shop /SHOP <root>\\n"],
  [posix, "/", "a / b", "a / b"],
  [win32, "C:\\shop", "reads C:\\shop\\données\\a.json", "reads <root>/données/a.json"],
  [win32, "C:\\shop", "c:/shop/a-C:\\shop\\b \\d", "<root>/a-<root>/b \\d"],
  [win32, "C:\\shop", "C:\\shop2\\a", "C:\\shop2\\a"],
  [win32, "C:\\", "C:\\ is full", "C:\\ is full"],
];

for (const [paths, root, text, masked] of CASES) {
  test(`in ${root}, ${text} is named ${masked}`, () => {
    assert.equal(rootMask(root, paths)(text), masked);
  });
}
