// A value is stored whole, or refused.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import { runInNewContext, runInThisContext } from "node:vm";
import { transformSync } from "esbuild";
import { encode } from "../src/capture/encode.ts";
import { emptyFolder, writeFiles } from "./projects.js";
import { generator, ROUNDS } from "./random.js";

const isRefused = (json) => json.includes('"!unsupported"');
const build = (body, run = runInThisContext) => run(`(() => { ${body} })()`);

/** What each is constructed with. */
const BASES = {
  Object: "",
  Array: "1, 2",
  Map: "[[1, 2]]",
  Set: "[1]",
  WeakMap: "",
  Date: "0",
  RegExp: '"a"',
  Number: "1",
  String: '"ab"',
  Boolean: "true",
  Error: '"no"',
  AggregateError: '[1], "no"',
  Uint8Array: "2",
  Float64Array: "2000",
  ArrayBuffer: "2",
  DataView: "new ArrayBuffer(2)",
};
const NODE_BASES = { URL: '"a:b"', URLSearchParams: '"a=b"', DOMException: '"no"' };

/** Ways to hold the value `v` under the name `k`: code before, in and after the class. */
const HOLDERS = [
  (k, v) => ({ member: `${k} = ${v};` }),
  (k, v) => ({ member: `#${k} = ${v};` }),
  (k, v) => ({ member: `#${k} = ${v}; get ${k}() { return this.#${k} }` }),
  (k, v) => ({ member: `[Symbol("same")] = ${v}; [Symbol.for("${k}")] = 0;` }),
  (k, v) => ({ member: `[Symbol.for("${k}")] = ${v};` }),
  (k, v) => ({ set: `Object.defineProperty(this, "${k}", { value: ${v} });` }),
  (k, v) => ({ set: `Object.defineProperty(this, Symbol("${k}"), { value: ${v} });` }),
  (k, v) => ({ set: `Object.defineProperty(this, "${k}", { get: () => (${v}) });` }),
  (k, v) => ({ set: `this.${k} = () => (${v});` }),
  (k, v) => ({ before: `const ${k} = new WeakMap();`, set: `${k}.set(this, ${v});` }),
  (k, v) => ({
    before: `const ${k} = { all: new WeakMap() }; const put${k} = (o, x) => ${k}.all.set(o, x);`,
    set: `put${k}(this, ${v});`,
  }),
  (k, v) => ({
    member: `static ${k} = new WeakMap();`,
    set: `this.constructor.${k}.set(this, ${v});`,
  }),
  (k, v) => ({ member: `get ${k}() { return ${v} }` }),
  (k, v) => ({ member: `static ${k} = ${v}; get ${k}() { return this.constructor.${k} }` }),
  (k, v) => ({ after: (name) => `${name}.prototype.${k} = ${v};` }),
];
const CHANGES = [
  ["1", "2"],
  ['"a"', '"b"'],
  ["undefined", "null"],
  ["[1]", "[1, 1]"],
  ["{ a: 1 }", "{ a: 1, [Symbol()]: 1 }"],
  ["new Map([[1, 2]])", "new Map([[1, 3]])"],
];
const ODDITIES = [
  "valueOf() { return 0 }",
  'toString() { return "" }',
  'toJSON() { return "same" }',
  "toJSON() { return { id: this.id } }",
  "*[Symbol.iterator]() { yield 0 }",
  "[Symbol.toPrimitive]() { return 0 }",
  'get [Symbol.toStringTag]() { return "Object" }',
  "#helper() {} static #count = 0;",
];

/** The source of a value of a class two below `base`, before and after one change. */
function randomPair(pick, bases) {
  const base = pick(Object.keys(bases));
  const pieces = ["a", "b", "c"].slice(pick([0, 1, 2, 2])).map((key) => ({
    key,
    hold: pick(HOLDERS),
    values: pick(CHANGES),
    owner: pick(["Parent", "Child"]),
  }));
  const changed = pick(pieces);
  const extras = { Parent: pick(["", ...ODDITIES]), Child: pick(["", ...ODDITIES]) };
  const id = pick(["", "id = 1;"]);
  const wrap = pick(["it", "it", "[{ it }]", "new Set([it])", "new Proxy(it, {})"]);
  return [0, 1].map((side) => {
    const declare = (name, parent) => {
      const parts = pieces
        .filter(({ owner }) => owner === name)
        .map((piece) => piece.hold(piece.key, piece.values[piece === changed ? side : 0]));
      const all = (key) => parts.map((part) => part[key] ?? "").join(" ");
      return `${all("before")}
        class ${name} extends ${parent} {
          ${id} ${all("member")} ${extras[name]}
          constructor(...given) { super(...given); ${all("set")} }
        }
        ${parts.map(({ after }) => after?.(name) ?? "").join(" ")}`;
    };
    const classes = declare("Parent", base) + declare("Child", "Parent");
    return `${classes} const it = new Child(${bases[base]}); return ${wrap};`;
  });
}

test("one change to the state of a random class changes its form, or it is refused", () => {
  const pick = generator(16);
  let stored = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const isApart = round % 20 === 0;
    const run = isApart ? runInNewContext : runInThisContext;
    const sources = randomPair(pick, isApart ? BASES : { ...BASES, ...NODE_BASES });
    const [before, again, after] = [0, 0, 1].map((side) => encode(build(sources[side], run)));
    assert.equal(again, before, sources[0]);
    assert.ok(isRefused(after) || after !== before, `${sources.join("\n")}\n${after}`);
    stored += isRefused(after) ? 0 : 1;
  }
  assert.ok(stored > ROUNDS / 4, `only ${stored} were stored`);
});

const DATE = '{"!datetime":"1970-01-01T00:00:00+00:00"}';
const of = (body, given = "") => `return new (class C ${body})(${given})`;

/** As release 0.4.0 stored them. */
const WHOLE = [
  [of("extends Array {}", "1, 2"), "[1,2]"],
  [of("extends Date { get year() { return this.getFullYear() } }", "0"), DATE],
  [of("extends RegExp {}", '"a"'), '{"!type":"RegExp","source":"a","flags":""}'],
  [of("extends Uint8Array {}", "[97]"), '{"!bytes":"a"}'],
  ["return Buffer.alloc(2000, 97)", `{"!bytes":"${"a".repeat(2000)}"}`],
  [of("extends String {}", '"ab"'), '{"!type":"C","value":"ab"}'],
  [of("extends Map { n = 1 }"), '{"!type":"C","items":{"!map":[]},"attributes":{"n":1}}'],
  [of("extends Error { static #n = 1; #m() { this.#m() } }", '"a"'), '{"!type":"C","message":"a"}'],
  [of("extends URL {}", '"a:b"'), '{"!type":"C","value":"a:b"}'],
  ['return new URLSearchParams("a=b")', '{"!type":"URLSearchParams","items":[["a","b"]]}'],
  ['return new DOMException("m")', '{"!type":"DOMException","message":"m"}'],
  ["return new FormData()", '{"!type":"FormData","items":[]}'],
  [of('{ n = 1; static table = "#a;"; get twice() { return this.n * 2 } }'), '{"!type":"C","n":1}'],
  [of("{ #all = [1]; *[Symbol.iterator]() { yield* this.#all } }"), '{"!type":"C","items":[1]}'],
  [
    of("{ #all = new Map([[1, 2]]); *[Symbol.iterator]() { yield* this.#all } }"),
    '{"!type":"C","items":[[1,2]]}',
  ],
  [of("{ a = [1]; toJSON() { return { ...this } } }"), '{"!type":"C","value":{"a":[1]}}'],
  [
    of("{ cents = 150; get euros() { return this.cents / 100 } toJSON() { return this.euros } }"),
    '{"!type":"C","value":1.5}',
  ],
  [
    of("{ at = new Date(0); toJSON() { const { at } = this; return [at.toISOString()] } }"),
    '{"!type":"C","value":["1970-01-01T00:00:00.000Z"]}',
  ],
  ["return new Proxy({ a: new Proxy([1], {}) }, {})", '{"a":[1]}'],
  ['return Object.defineProperty({ a: 1 }, "__esModule", { value: true })', '{"a":1}'],
];

test("what was stored whole keeps its bytes, and is not called newly kept", () => {
  for (const [source, json] of WHOLE) {
    const kept = new Set();
    assert.deepEqual([encode(build(source), kept), [...kept]], [json, []], source);
  }
});

const KEPT = [
  [
    'return { [Symbol.for("gte")]: 18, "Symbol(gte)": 1 }',
    '{"Symbol(gte)":1,"Symbol(gte) [2]":18}',
  ],
  ['return Object.defineProperty({}, "id", { value: 1 })', '{"id (non-enumerable)":1}'],
  ["return Object.assign(Object.create({ a: 1 }), { b: 2 })", /"b":2,"a \(inherited\)":1/],
  ["return Object.assign([1], { n: 2 })", '{"!type":"Array","items":[1],"attributes":{"n":2}}'],
  [
    'return Object.defineProperty(Array(2000).fill(0), Symbol("n"), { value: 2 })',
    /enumerable\)":2/,
  ],
  ["return Object.assign(new Map(), { n: 2 })", /"attributes":\{"n":2\}/],
  ["return Object.assign(Buffer.alloc(2000), { n: 2 })", /"attributes":\{"n":2\}/],
  ['return Object.assign(new URL("a:b"), { path: 2 })', /"attributes":\{"path":2\}/],
  ['const re = /a/g; re.test("a"); return re', /"lastIndex \(non-enumerable\)":1/],
  [of("extends Set { *[Symbol.iterator]() {} }", "[1]"), /"!set":\[1\]/],
  [of("extends Array { *[Symbol.iterator]() {} }", "1, 2"), "[1,2]"],
  [of("extends Number { valueOf() { return 0 } }", "1"), /"value":1/],
  [of("{ a = 1; b = 2; toJSON() { const { b, ...rest } = this; return rest } }"), /"b":2/],
  [of("{ all = [7]; toJSON() { return this.all.length } }"), /"all":\[7\]/],
];

test("what was dropped is stored, and called newly kept", () => {
  for (const [source, form] of KEPT) {
    const kept = new Set();
    const json = encode(build(source), kept);
    (typeof form === "string" ? assert.equal : assert.match)(json, form, source);
    assert.ok(kept.size > 0, source);
  }
});

test("state that cannot be read is refused, also when a compiler has lowered it", () => {
  const lowered = (source) => {
    const { code } = transformSync(`function make() { ${source} }`, { target: "es2020" });
    return `${code}; return make()`;
  };
  const withPrivate = [
    of("extends Error { #status = 404; get status() { return this.#status } }"),
    of("{ #off = 1; *[Symbol.iterator]() { yield this.#off > 9 } }"),
    of("{ #cents = 1; #currency = 2; toJSON() { return this.#cents } }"),
  ];
  const others = [
    "return new Proxy({}, { get: () => 1 })",
    of("extends WeakMap { id = 1 }"),
    of("extends Event { id = 1; listener = () => {} }", '"click"'),
    of("{ static #all = new WeakMap(); id = 1; get n() { return C.#all.get(this) } }"),
  ];
  for (const source of [...withPrivate, ...withPrivate.map(lowered), ...others]) {
    assert.ok(isRefused(encode(build(source))), source);
  }
  const money = of("{ #cents = 1; #half() {} toJSON() { this.#half(); return this.#cents } }");
  assert.match(encode(build(lowered(money))), /^\{"!type":"\w+","value":1\}$/);
});

test("a library's toJSON() speaks for the library's fields, and for no others", (t) => {
  const root = emptyFolder(t);
  writeFiles(root, {
    "node_modules/big/index.js": `
      const text = (big) => big.digits.join("");
      module.exports = class Big {
        #cache;
        constructor(n) { this.digits = [n]; this.round = Math.round; }
        toJSON() { return text(this); }
      };`,
  });
  const Big = createRequire(`${root}/`)("big");
  class Price extends Big {
    currency = "EUR";
  }
  assert.equal(encode(new Big(1)), '{"!type":"Big","value":"1"}');
  assert.equal(
    encode(new Price(1)),
    '{"!type":"Price","value":"1","attributes":{"currency":"EUR"}}',
  );
});
