// Values whose snapshots differ are never stored alike.

import assert from "node:assert/strict";
import { test } from "node:test";
import { format, plugins } from "pretty-format";
import { createElement } from "react";
import { encode } from "../src/capture/encode.ts";
import { fromSerialized } from "../src/snapshots/stored.ts";

const asIs = { test: (value) => value?.asIs !== undefined, serialize: (value) => value.asIs };
const OPTIONS = {
  escapeString: false,
  printBasicPrototype: false,
  plugins: [asIs, plugins.ReactElement],
};
const named = (name, fields) => Object.assign(new { [name]: class {} }[name](), fields);

const LEAVES = [
  ...[1, 12, 1n, 0, -0, Number.NaN, true, null, undefined, Symbol("a"), /a/, new Date(0), () => {}],
  ...["", "1", "a\nb", 'a",\n  "b', "\ud800", new Error("a"), new TypeError("a")],
  ...["1", "", "a,\n  b", "[\n", "a => b"].map((text) => ({ asIs: text })),
];
const CONTAINERS = [
  (part) => [part],
  (part) => [part, 1],
  (part) => ({ a: part }),
  (part) => ({ a: part, [Symbol("b")]: 1 }),
  (part) => ({ "!type": "T", a: part }),
  (part) => named("T", { a: part }),
  (part) => named("Printed", { text: part }),
  (part) => new Set([part, 2]),
  (part) => new Set([2, part]),
  (part) => new Map([[part, 2]]),
  (part) => new Map([[2, part]]),
];

function stored(value) {
  return JSON.parse(encode(fromSerialized(format(value, OPTIONS), value).value));
}

test("what is stored determines the snapshot", () => {
  const once = CONTAINERS.flatMap((wrap) => LEAVES.map(wrap));
  const twice = CONTAINERS.slice(0, 3).flatMap((wrap) => once.map(wrap));
  const texts = new Map();
  for (const value of [...LEAVES, ...once, ...twice]) {
    const text = format(value, OPTIONS);
    const json = encode(fromSerialized(text, value).value);
    assert.doesNotMatch(json, /!unsupported/);
    assert.equal(texts.get(json) ?? text, text);
    texts.set(json, text);
  }
});

test("plain data is stored as itself, in either format", () => {
  const value = { a: [1, 2.5, null, { 'b"': 'x",\n  "y' }, [], {}], z: true };
  for (const options of [OPTIONS, {}]) {
    assert.deepEqual(fromSerialized(format(value, options), value).value, value);
  }
});

test("only the part that a serializer printed stays text", () => {
  const value = { page: createElement("p", { id: "a" }, "hello,"), self: {}, total: 1 };
  value.self = value;
  assert.deepEqual(stored(value), {
    page: { "!type": "Printed", text: '<p\n    id="a"\n  >\n    hello,\n  </p>' },
    self: { "!type": "Printed", text: "[Circular]" },
    total: 1,
  });
});

test("what an error hides is stored, less its secrets", () => {
  const error = Object.assign(new Error("no"), { code: 51, password: "hunter22" });
  assert.deepEqual(stored([error])[0].value.attributes, {
    code: 51,
    password: { "!secret": "field password" },
  });
  assert.deepEqual(fromSerialized(format([error], OPTIONS), [error]).leftOut, [
    "$[0].value.attributes",
  ]);
});
