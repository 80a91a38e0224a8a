/** Prints the longest time that the extension host's event loop stands still, step by step. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { Project } from "@nightward/testing/project";
import { eventually } from "@nightward/testing/waiting";
import { Server } from "./support/server.ts";

const TARGET_MS = 100;
const BEHAVIORS = 10_000;
const CHANGES = 1000;

const TESTS = `import app


def test_many(behavior):
    for index in range(${BEHAVIORS}):
        lines = [{"sku": f"item-{index}-{line}", "cents": index + line} for line in range(20)]
        currency = app.CURRENCY if index < ${CHANGES} else "usd"
        behavior(f"order_{index}", {"currency": currency, "lines": lines}, group=f"g{index % 20}")
`;

interface Gap {
  at: number;
  ms: number;
  starvedMs: number;
}

const server = new Server();
const log = path.join(server.folder, "gaps.jsonl");
let longest = 0;

function gapsSince(start: number): Gap[] {
  const lines = readFileSync(log, "utf8").split("\n").slice(0, -1);
  return lines.map((line): Gap => JSON.parse(line)).filter(({ at }) => at >= start);
}

function print(title: string, ...columns: string[]): void {
  console.log(title.padEnd(36) + columns.map((column) => column.padStart(24)).join(""));
}

async function measure(title: string, work: () => Promise<unknown>): Promise<number> {
  const start = Date.now();
  await work();
  const end = Date.now();
  await eventually(() => assert.ok(gapsSince(end).length > 0));
  const gaps = gapsSince(start);
  const blocked = Math.max(...gaps.map(({ ms }) => ms));
  const own = Math.max(...gaps.map(({ ms, starvedMs }) => ms - starvedMs));
  print(title, `${blocked} ms`, `${Math.round(own)} ms`, `${((end - start) / 1000).toFixed(1)} s`);
  return blocked;
}

async function step(title: string, work: () => Promise<unknown>): Promise<void> {
  longest = Math.max(longest, await measure(title, work));
}

try {
  const files = { "app.py": 'CURRENCY = "usd"\n', "test_many.py": TESTS };
  const project = new Project(path.join(server.folder, "large"), files).withVirtualenv().approved();
  project.write("app.py", 'CURRENCY = "USD"\n');
  project.nightward("run");
  // The store joins a window that has finished starting, so that VS Code's own start is told apart.
  const top = new Project(server.folder, { "empty/notes.txt": "" });
  const openFolders = (...folders: string[]) =>
    top.write(
      "bench.code-workspace",
      JSON.stringify({ folders: folders.map((path) => ({ path })) }),
    );
  openFolders("empty");
  const companion = path.join(import.meta.dirname, "probe");
  await server.start({ companion, env: { NIGHTWARD_PROBE_LOG: log } });
  const window = await server.open(path.join(server.folder, "bench.code-workspace"));

  console.log(`${BEHAVIORS} behaviors, ${CHANGES} changes`);
  print("step", "longest block", "less waiting for a core", "whole step");
  await measure("(VS Code starts, with no store)", async () => {
    await window.openView();
    await window.sidebar.getByRole("button", { name: "Create a Store" }).waitFor();
    await window.openFile("notes.txt");
  });
  await step("read the store", async () => {
    openFolders("empty", "large");
    await window.showsStatus("breached (1,000 unapproved)");
  });
  await step("expand the tree, open a diff", async () => {
    await window.row("$.currency").click();
    await window.row("1 to 200").click();
    await window.openRow("order_0");
    await window.row("reviewed").waitFor();
  });
  await step("show the lens", async () => {
    await window.openFile("test_many.py");
    await window.showsLenses(["1,000 behaviors moved"]);
  });
  await step("edit a file, see stale", async () => {
    project.write("app.py", 'CURRENCY = "USD"  # edited\n');
    await window.showsStatus("stale");
  });
  await step("run", async () => {
    await window.command("Nightward: Run");
    await window.showsStatus("breached (1,000 unapproved)");
  });
  await step("review and approve the cause", async () => {
    await window.clickOnRow("$.currency", "Approve Cause");
    await window.answer("Approve this cause in 1,000 behaviors?", "Approve");
    await window.showsStatus("intact (10,000 unchanged)");
  });
  console.log(`longest block: ${longest} ms (target: ${TARGET_MS} ms)`);
} finally {
  await server.stop();
}
