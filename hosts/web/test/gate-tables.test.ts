/** Tables pair rows and cells as the engine does. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after, afterEach, before, test } from "node:test";
import { loadEngine, openBundle } from "@nightward/web";
import { modules } from "@nightward/web/files";
import type { Page } from "playwright-core";
import { EVERYTHING } from "../src/gate/engine/report.ts";
import { type Cell, type Row, tablesOf } from "../src/gate/engine/tables.ts";
import { picture } from "./support/browser.ts";
import { moving } from "./support/edits.ts";
import { Desk, openBehavior } from "./support/view.ts";

const desk = new Desk();
let address: string;

const rows = (...ids: number[]) => ids.map((id) => ({ id, item: `part ${id}` }));

before(async () => {
  const old = {
    cell: [
      [1, 2, 3],
      [6, 12, 18],
    ],
    leading: rows(0, 1, 2, 3, 4, 5, 6),
    moved: rows(0, 1, 2, 3),
    emptied: rows(0),
  };
  const fresh = {
    cell: [
      [1, 2, 3],
      [12, 18],
    ],
    leading: [{ id: 4, item: "gasket" }, ...rows(5, 6)],
    moved: rows(1, 2, 3, 0),
    emptied: [],
  };
  address = await desk.serve(moving(path.join(desk.folder, "tables"), old, fresh));
});
afterEach(() => desk.closePages());
after(() => desk.close());

/** Each row as one text, with `-` before what went and `+` before what came. */
async function drawn(page: Page): Promise<string[]> {
  await page.locator("table.rows").waitFor();
  return page.locator("table.rows tbody tr").evaluateAll((rows) =>
    rows.map((row) => {
      const copy = row.cloneNode(true) as Element;
      for (const edit of copy.querySelectorAll("del, ins"))
        edit.prepend(edit.matches("del") ? "-" : "+");
      return [...copy.children].map((cell) => cell.textContent).join(" | ");
    }),
  );
}

test("removed cells and rows stay in their places, and a moved row says where it was", async () => {
  const { page } = await desk.open(address);
  const tableOf = async (name: string) => {
    await openBehavior(page, name);
    await page.getByRole("button", { name: "Table" }).click();
    await picture(page, `table-${name}`);
    return drawn(page);
  };
  assert.deepEqual(await tableOf("cell"), ["0 | 1 | 2 | 3", "1 | -6 | 12 | 18"]);
  assert.deepEqual(await tableOf("leading"), [
    ...[0, 1, 2, 3].map((id) => `${id} removed | ${id} | "part ${id}"`),
    '0 | 4 | -"part 4" → +"gasket"',
    '1 | 5 | "part 5"',
    '2 | 6 | "part 6"',
  ]);
  assert.equal((await tableOf("moved")).at(-1), '3 moved from 0 | 0 | "part 0"');
  assert.deepEqual(await tableOf("emptied"), ['0 removed | 0 | "part 0"']);

  const shared = await desk.visit(page.url());
  assert.deepEqual(await drawn(shared.page), await drawn(page));
});

test("both values can be read back from the table, after any of 300 seeded edits", async () => {
  let seed = 1;
  const below = (bound: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % bound;
  };
  const word = () => `w${below(40)}`;
  const newRow = () => Array.from({ length: 1 + below(4) }, word);
  const edited = <T>(list: T[], make: () => T): T[] => {
    const [copy, kind] = [[...list], below(4)];
    const taken = kind === 0 ? [] : copy.splice(below(copy.length || 1), 1);
    if (kind !== 1) copy.splice(below(copy.length + 1), 0, ...(kind === 2 ? taken : [make()]));
    return copy;
  };
  const [old, fresh]: [Record<string, string[][]>, Record<string, string[][]>] = [{}, {}];
  for (let n = 0; n < 300; n++) {
    const list = Array.from({ length: 2 + below(7) }, newRow);
    old[`case${n}`] = list;
    const inside = list.map((row) => (below(3) === 0 ? edited(row, word) : row));
    fresh[`case${n}`] = edited(edited(inside, newRow), newRow);
  }
  const project = moving(path.join(desk.folder, "seeded"), old, fresh);
  const store = await openBundle(modules, readFileSync(desk.bundle(project)));
  const run = (await loadEngine(modules, store)).inspect.Inspection.ofBundle(false);

  /** What moved goes back to its place, and the rest keep their order around it. */
  const unmoved = <T extends { movedFrom?: number }>(all: T[]): T[] => {
    const list = all.filter(({ movedFrom }) => movedFrom === undefined);
    const moved = all.filter((item) => !list.includes(item));
    moved.sort((one, other) => Number(one.movedFrom) - Number(other.movedFrom));
    for (const item of moved) list.splice(Number(item.movedFrom), 0, item);
    return list;
  };
  const was = (cell: Cell) =>
    cell.was ?? (cell.changed && cell.movedFrom === undefined ? undefined : cell.text);
  const oldRow = ({ cells }: Row) =>
    unmoved(cells.filter(was)).map((cell) => JSON.parse(was(cell) ?? ""));
  const newCells = ({ cells }: Row) => cells.flatMap(({ text }) => (text ? JSON.parse(text) : []));
  const changes = run.changes(EVERYTHING);
  assert.ok(changes.length > 250);
  for (const { name } of changes) {
    const { approved, received } = run.sides(name);
    const [table] = tablesOf(approved, received, run.locatedDifferences(name, EVERYTHING));
    const but = (edit: Row["edit"]) => table?.rows.filter((row) => row.edit !== edit) ?? [];
    assert.deepEqual(but("removed").map(newCells), fresh[name], name);
    assert.deepEqual(unmoved(but("added")).map(oldRow), old[name], name);
  }
});
