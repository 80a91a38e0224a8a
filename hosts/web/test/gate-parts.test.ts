/** The parts that need no browser. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { sideBySide } from "../src/gate/engine/side-by-side.ts";
import { tablesOf } from "../src/gate/engine/tables.ts";
import { oneLine, parseCanonical } from "../src/gate/engine/tree.ts";
import type { LocatedDifference, PathStep } from "../src/gate/engine/types.ts";
import { commandLine } from "../src/gate/page/shell.ts";

const canonical = (value: unknown) => JSON.stringify(value, null, 2);

const INSIDE_JSON: PathStep = { tag: "inside-json" };
const key = (val: string): PathStep => ({ tag: "key", val });
const index = (val: number): PathStep => ({ tag: "index", val });

/** It has no text for its path, which is for people only. */
function difference(
  steps: PathStep[],
  kind: "changed" | "removed",
  old: unknown,
): LocatedDifference {
  return {
    steps,
    moves: [],
    difference: { path: "", kind, old: canonical(old), tolerated: false },
  };
}

test("a POSIX shell gives back every word as it was", () => {
  const words = [
    ...["", "plain", "two words", "it's", 'a"b', "$(echo no)", "`echo no`", "$HOME", "a\\", "\\'"],
    ...["*", "tax[de]", "~", "#x", "a;b", "!!", "=ls", "{a,b}", "%s", "café ☕", "end\n", "\n\n"],
    ...["\u001b[201~", "a\tb\r", "\u202eevil", "\u007f1", "\u{e0041}"],
  ];
  const line = commandLine("posix", ["printf", "%s\\0", ...words]) ?? "";
  for (const shell of ["sh", "bash"]) {
    const printed = execFileSync(shell, ["-c", line], { cwd: tmpdir(), encoding: "utf8" });
    assert.deepEqual(printed.split("\0").slice(0, -1), words);
  }
  assert.doesNotMatch(line.replaceAll("\n", ""), /[\p{Cc}\p{Cf}]/u);
});

test("a name with joiners that spell it is quoted as it is", () => {
  const name = "می\u200cخواهم 👩\u200d💻";
  assert.equal(commandLine("posix", [name]), `'${name}'`);
});

test("PowerShell gets nothing that it would expand, and no quote that ends a string", () => {
  const words = ["nightward", "--all", "--", "$x", "it's", "it’s", "1e3", "@a", "a\nb"];
  assert.equal(
    commandLine("powershell", words),
    "nightward --all '--' '$x' 'it''s' 'it’’s' '1e3' '@a' ('a' + [char]::ConvertFromUtf32(10) + 'b')",
  );
});

test("there is no command for a name with a NUL, which a shell would cut to another name", () => {
  assert.equal(commandLine("posix", ["nightward", "approve", "a\0b"]), undefined);
});

test("side by side, an inserted item moves no other line", () => {
  const { rows } = sideBySide(canonical([1, 2]), canonical([0, 1, 2, 3]));
  const changed = rows.filter((row) => row.changed).map((row) => [row.old, row.new]);
  assert.deepEqual(changed, [
    [undefined, [2, "  0,"]],
    [undefined, [5, "  3"]],
  ]);
});

test("text is broken at its line feeds, but not at an escaped backslash", () => {
  const { rows } = sideBySide(undefined, canonical("a\nC:\\new"));
  assert.deepEqual(
    rows.map((row) => row.new?.[1]),
    ['"a\\n', 'C:\\\\new"'],
  );
});

test("values too different to align are still shown whole", () => {
  const numbers = (start: number) => Array.from({ length: 2000 }, (_, at) => start + at);
  const [old, fresh] = [canonical(numbers(0)), canonical([...numbers(5000), 1])];
  const { rows, byPosition } = sideBySide(old, fresh);
  assert.ok(byPosition);
  assert.equal(rows.flatMap((row) => row.old?.[1] ?? []).join("\n"), old);
  assert.equal(rows.flatMap((row) => row.new?.[1] ?? []).join("\n"), fresh);
});

test("canonical text is read with its odd keys and empty containers", () => {
  const text = canonical(JSON.parse('{"a\\": [": [[], {}, "],"], "__proto__": {"\\\\": null}}'));
  assert.deepEqual(JSON.parse(oneLine(parseCanonical(text))), JSON.parse(text));
});

test("a difference finds its cell under any key, also inside a text", () => {
  const [odd, named] = ["a'].\n", "b(json)"];
  const value = (n: number) => canonical({ é: [{ [odd]: n, [named]: n, text: `{"c": ${n}}` }] });
  const at = (...steps: PathStep[]) => difference([key("é"), index(0), ...steps], "changed", 1);
  const differences = [at(key(odd)), at(key(named)), at(key("text"), INSIDE_JSON, key("c"))];
  const [table] = tablesOf(value(1), value(2), differences);
  assert.deepEqual(table?.columns, [odd, named, "text"]);
  assert.deepEqual(table?.rows[0]?.cells, [
    { text: "2", changed: true, was: "1" },
    { text: "2", changed: true, was: "1" },
    { text: '"{\\"c\\": 2}"', changed: true, was: '"{\\"c\\": 1}"' },
  ]);
});

test("a data frame keeps its order of columns, and a dropped key keeps its cell", () => {
  const frame = (rows: object[]) =>
    canonical({ "!type": "DataFrame", columns: [{ name: "z" }, { name: "a" }], rows });
  const [table] = tablesOf(frame([{ a: 1, m: 5, z: 2 }]), frame([{ a: 1, z: 2 }]), [
    difference([key("rows"), index(0), key("m")], "removed", 5),
  ]);
  assert.deepEqual(table?.columns, ["z", "a", "m"]);
  assert.deepEqual(table?.rows[0]?.cells[2], { text: undefined, changed: true, was: "5" });
});

test("a list of scalars is no table, and a difference goes to the innermost list of rows", () => {
  assert.deepEqual(tablesOf(undefined, canonical([1, { "!decimal": "1" }]), []), []);
  const order = (qty: number) => canonical([{ lines: [{ qty }] }]);
  const steps = [index(0), key("lines"), index(0), key("qty")];
  const tables = tablesOf(order(1), order(2), [difference(steps, "changed", 1)]);
  assert.deepEqual(
    tables.map(({ path }) => path),
    ["$[0].lines"],
  );
});
