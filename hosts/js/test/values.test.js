import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { runInNewContext, runInThisContext } from "node:vm";
import { encode } from "../src/capture/encode.ts";
import { BACKENDS, behaviorOf, emptyFolder, open } from "./projects.js";

const UNDEFINED = '{"!type":"undefined"}';

/** Source, so that each can be built in another realm too. */
const FORMS = [
  ["[1, 1.5, -0, 2 ** 53, 1e21, 1e-7]", "[1,1.5,-0.0,9.007199254740992e+15,1e+21,1e-7]"],
  ["[NaN, 1 / 0, -1 / 0]", '[{"!float":"nan"},{"!float":"inf"},{"!float":"-inf"}]'],
  ["2n ** 70n", "1180591620717411303424"],
  ["({ a: undefined, b: [, null] })", `{"a":${UNDEFINED},"b":[${UNDEFINED},null]}`],
  ['"é😀\\n"', String.raw`"\u00e9\ud83d\ude00\n"`],
  ['({ "!set": 1, "!!type": 2, "!x": 3 })', '{"!!set":1,"!!!type":2,"!x":3}'],
  [`JSON.parse('{"__proto__": 1, "constructor": 2}')`, '{"__proto__":1,"constructor":2}'],
  ["Object.assign(Object.create(null), { a: 1 })", '{"a":1}'],
  ['new Map([[1, "a"], ["1", "b"]])', '{"!map":[[1,"a"],["1","b"]]}'],
  ["new Set([2, 1])", '{"!set":[2,1]}'],
  ["new (class Tags extends Set {})([1])", '{"!type":"Tags","items":{"!set":[1]}}'],
  ["new Date(0)", '{"!datetime":"1970-01-01T00:00:00+00:00"}'],
  ["new Date(1500)", '{"!datetime":"1970-01-01T00:00:01.500000+00:00"}'],
  ["new Date(NaN)", '{"!datetime":"invalid"}'],
  ["/a+/gi", '{"!type":"RegExp","source":"a+","flags":"gi"}'],
  [
    "new Uint8Array([0, 104, 105, 92, 195, 169, 255]).subarray(1)",
    String.raw`{"!bytes":"hi\\\\\u00e9\\xff"}`,
  ],
  ["new Uint8Array([0, 1, 2])", '{"!bytes":"base64:AAEC"}'],
  ["new Float32Array([0.5, NaN])", '{"!type":"Float32Array","items":[0.5,{"!float":"nan"}]}'],
  ["new BigInt64Array([-1n])", '{"!type":"BigInt64Array","items":[-1]}'],
  ["new ArrayBuffer(1)", '{"!type":"ArrayBuffer","bytes":{"!bytes":"base64:AA=="}}'],
  ['Symbol("s")', '{"!type":"Symbol","description":"s"}'],
  ["new Number(1)", '{"!type":"Number","value":1}'],
  [
    'Object.assign(new TypeError("no", { cause: new Error("x") }), { code: 7 })',
    '{"!type":"TypeError","message":"no","attributes":{"code":7},"cause":{"!type":"Error","message":"x"}}',
  ],
  ['new AggregateError([1], "all")', '{"!type":"AggregateError","message":"all","errors":[1]}'],
  ['Object.assign(new Error("a"), { name: "B" })', '{"!type":"Error","message":"a","name":"B"}'],
  ['new (class User { name = "a"; "!type" = 1 })()', '{"!type":"User","name":"a","!!type":1}'],
  ["new (class Money { #c = 1; toJSON() { return this.#c } })()", '{"!type":"Money","value":1}'],
  ["((shared) => [shared, shared])({})", "[{},{}]"],
];

for (const [source, json] of FORMS) {
  test(`${source} has one form in any realm`, () => {
    assert.equal(encode(runInThisContext(source)), json);
    assert.equal(encode(runInNewContext(source)), json);
  });
}

test("the web's classes show what they hold", () => {
  assert.deepEqual(
    JSON.parse(
      encode([new URL("file:///a"), new Headers({ A: "b" }), new DOMException("m", "AbortError")]),
    ),
    [
      { "!type": "URL", value: "file:///a" },
      { "!type": "Headers", items: [["a", "b"]] },
      { "!type": "DOMException", message: "m", name: "AbortError" },
    ],
  );
});

const nested = (levels) => JSON.parse(`${"[".repeat(levels)}${"]".repeat(levels)}`);

const REFUSALS = [
  ["({ a: [() => 1] })", /\$\.a\[0\].*function/],
  ["((a) => Object.assign(a, { b: { c: a } }))({})", /\$\.b\.c.*cycle/],
  ['({ a: "\\ud83d" })', /\$\.a.*surrogate/],
  ['({ a: { "\\udc00": 1 } })', /\$\.a.*surrogate/],
  ["({ a: Promise.resolve() })", /\$\.a.*await/],
  ["({ a: [1].values() })", /\$\.a.*iterator/],
  ["({ a: new WeakMap() })", /\$\.a.*WeakMap/],
  ["({ a: new (class C { id = 1; #n = 1; get n() { return this.#n } })() })", /\$\.a.*private/],
  ['({ get a() { throw new Error("boom") } })', /\$\.a.*boom/],
];

for (const backend of BACKENDS) {
  describe(backend, () => {
    const capture = (root, value) =>
      open(root, backend)
        .recorder(false)
        .capture(behaviorOf("v", encode(value)));

    test("the engine takes every form", (t) => {
      const values = FORMS.map(([source]) => runInThisContext(source));
      assert.equal(JSON.parse(capture(emptyFolder(t), values)).payload.length, FORMS.length);
    });

    for (const [source, message] of REFUSALS) {
      test(`${source} is refused with its path`, (t) => {
        assert.throws(() => capture(emptyFolder(t), runInThisContext(source)), {
          kind: "bad-value",
          message,
        });
      });
    }

    test("nesting is refused past the limit, and never cut", (t) => {
      assert.match(capture(emptyFolder(t), nested(1000)), /"payload":\[{1000}\]/);
      assert.throws(() => capture(emptyFolder(t), nested(50_000)), /1,?000/);
    });
  });
}

test("a small graph that spells out to too much text is refused", () => {
  let value = "x".repeat(1 << 20);
  for (let level = 0; level < 40; level++) {
    value = [value, value];
  }
  assert.throws(() => encode(value), /128 MiB/);
});
