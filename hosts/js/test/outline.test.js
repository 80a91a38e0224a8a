import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { outline } from "../src/outline/describe.ts";
import { emptyFolder, writeFiles } from "./projects.js";

function statements(source, path = "/src/rates.tsx") {
  const answer = outline(source, path);
  assert.equal(answer.error, undefined, source);
  return answer.statements;
}

const prints = (source, path) =>
  statements(source, path).map(({ unit, place, fingerprint }) => [unit, place, fingerprint]);

const SAME = [
  ["f('a', \"b\");", '/** Why. */ f(\n  "a", // first\n  `b`,\n)'],
  ["x = { a: 0x10, 'b': b, c: (1_000) }", "x = { 'a': 16, b, c: 1e3, };;"],
  ["const f = a => a", "const f = (a) => { return a; };"],
  ["if (a) b(); else if (c) d()", "if (a) { b() } else { if (c) { d() } }"],
  ["new A", "new A<string>()"],
  [
    "function f(a, b) { return a.c }",
    "function f<T>(this: U, a: T, b?: V): W { return (a as X)!.c }",
  ],
  ["function f(a) {}", "function f(a: 1): void; function f(a: any) {}"],
  [
    "",
    "interface A {} export type B = 1; declare const c: 1; namespace D { type E = 1 } export {}",
  ],
  ["", 'import type A from "a"; import { type B } from "b"; export type { C } from "c"'],
  ['import { a } from "a"; a()', 'import { a, type B, C } from "a"; a<B, C>()'],
  [
    "class A { x = 1; m() {} }",
    "abstract class A implements B { private readonly x: N = 1; abstract y: N; override m() {} }",
  ],
  [
    "x = <a b='c'>one two <i></i></a>",
    'x = (<a b={"c"}>\n  one\n  two{" "}\n  {/* c */}<i />\n</a>)',
  ],
];

test("comments, types, quotes and layout are no changes", () => {
  for (const [one, other] of SAME) {
    assert.deepEqual(prints(other), prints(one), other);
  }
});

const DIFFERENT = [
  ...["x = 1", "x = 1n", 'x = "1"', "x = -1", "x = 1e999", "x = null", "x = false", "x = true"],
  ...["x += 1", "x = /a/", "x = /a/g", "x = a.b", "x = a?.b", "x = a[b]", "x = a?.b.c"],
  ...["x = a?.b?.c", "x = (a?.b).c", "x = [a, b]", "x = [a, , b]", "x = [[a], b]", "x = [[a, b]]"],
  ...["x = { a: 1 }", "x = { [a]: 1 }", "x = { a() {} }", "x = { get a() {} }", "x = { b() {} }"],
  ...["x = { __proto__ }", "x = { __proto__: __proto__ }", "x = t`\\x41`", "x = t`A`"],
  ...["x = (a + b) * c", "x = a + b * c", "x = a++", "x = ++a", "let x", "var x"],
  ...["x = <a>b c</a>", "x = <a> b c</a>", "x = <a>b  c</a>", "x = <a b />", "x = <A b />"],
  ...["function f() {}", "async function f() {}", "function* f() {}", "function f(a = 1) {}"],
  ...["function f() { 'use strict' }", "export function f() {}", "const f = () => {}"],
  ...["x = function a() {}", "x = function b() {}", "x = () => {}", "'use client'; x = 1"],
  ...["if (a) { b; c }", "if (a) b; c", "if (a) b; else c", "while (a) b", "do b; while (a)"],
  ...["try { a } catch { b }", "try { a; b } catch {}", "try { a } finally { b }"],
  ...["switch (a) { case 1: b; case 2: c }", "switch (a) { case 1: case 2: b; c }"],
  ...["class A { x = 1 }", "class A { static x = 1 }", "class A { #x = 1 }", "class A { x }"],
  ...["class A { m() {} }", "class A { @d m() {} }", "class A extends B { m() {} }"],
  ...["class A { constructor(x) {} }", "class A { constructor(private x) {} }"],
  ...["enum E { A }", "enum E { A = 1 }", "namespace N { f() }", "namespace N { g() }"],
  ...['import "a"', 'import "b"', 'export * from "a"', 'export {} from "a"', "a: for (;;) b"],
  ...["a: for (;;) c", 'import { a } from "a"; a', 'import a from "a"; a'],
];

test("whatever a program can see is a change", () => {
  const seen = new Map([["[]", ""]]);
  for (const source of DIFFERENT) {
    const key = JSON.stringify(prints(source));
    assert.equal(seen.get(key), undefined, source);
    seen.set(key, source);
  }
});

test("an edit moves only its own statement", () => {
  const source = (n) => `function f(a) { if (a) return a.map((x) => { return x * ${n} }); g() }`;
  const [before, now] = [1, 2].map((n) => statements(source(n)));
  const moved = now.filter(({ fingerprint }, index) => fingerprint !== before[index].fingerprint);
  assert.deepEqual(
    moved.map(({ column }) => column),
    [source(2).indexOf("return x")],
  );
});

test("each function has its own unit, and each statement its own position", () => {
  const source = `import fee, { tax as vat } from "./fees.js";
export const LIMIT = BASE * 2;
export const add = (a) => (b) => fee(a, b);
export class Cart {
  items = [vat];
  total() { return this.items; }
  clear = () => {};
}
const api = { get(id = NONE) {} };
const ROWS = list.map((row) => row);
app.use(function () {});
exports.Cart.prototype.size = function () {};
export default { LIMIT };`;
  const shown = statements(source).map(
    ({ line, column, place, unit, defines, reads }) =>
      `${line}:${column} ${place} [${unit}] ${defines} < ${reads}`,
  );
  assert.deepEqual(shown, [
    "1:0 top [] fee,vat < fees,tax",
    "2:0 top [] LIMIT < BASE",
    "3:0 header [add] add < ",
    "3:26 body [add]  < ",
    "3:33 header [add]  < ",
    "3:33 body [add]  < a,b,fee",
    "4:0 top [] Cart < ",
    "5:2 top [Cart] Cart,items < vat",
    "6:2 header [Cart.total] total < ",
    "6:12 body [Cart.total]  < items",
    "7:2 header [Cart.clear] clear < ",
    "9:0 top [] api < ",
    "9:14 header [api.get] get < NONE",
    "10:0 top [] ROWS < ROWS callback,list,map",
    "10:22 header [ROWS callback]  < ",
    "10:31 body [ROWS callback]  < row",
    "11:0 top [] app < app,app.use callback,use",
    "11:8 header [app.use callback]  < ",
    "12:0 top [] Cart,prototype,size < Cart,exports,prototype",
    "12:30 header [Cart.size] Cart.size < ",
    "13:0 top [] rates < LIMIT",
  ]);
});

test("the built program answers each path with one line", (t) => {
  const root = emptyFolder(t);
  const files = {
    "a.cjs": "#!/usr/bin/env node\nif (a) return <b />;",
    "a.mts": "class A { constructor(@Inject() a) { await(<T>a); } }",
    "broken.js": "\nconst = 1;",
    "deep.js": "[".repeat(100_000),
    "a.vue": "",
  };
  writeFiles(root, files);
  const input = JSON.stringify([...Object.keys(files), "gone.js"].map((name) => join(root, name)));
  const program = join(import.meta.dirname, "../dist/outline.js");
  const lines = execFileSync(process.execPath, [program], { input, encoding: "utf8" }).split("\n");
  const answers = lines.slice(0, -1).map((line) => JSON.parse(line));
  assert.deepEqual(
    answers.map(({ statements, error }) => statements?.length ?? error.split(":")[0]),
    [2, 3, "line 2", "too deeply nested to parse", "not a JavaScript or TypeScript file", "ENOENT"],
  );
});
