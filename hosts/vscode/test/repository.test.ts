/** One window on one folder of a git repository, from no store to a signed approval of an edit. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import path from "node:path";
import { after, before } from "node:test";
import { openProject } from "@nightward/engine";
import { ENVIRONMENT, Project } from "@nightward/testing/project";
import { eventually } from "@nightward/testing/waiting";
import { outermost } from "../src/places.ts";
import { readSnapshot } from "../src/snapshot.ts";
import { Server } from "./support/server.ts";
import { story } from "./support/story.ts";
import type { Window } from "./support/window.ts";

const BILLING = `def invoice(net):
    tax = net * 10 // 100
    return {"net": net, "tax": tax, "total": net + tax}


def shipping(cents):
    return 0 if cents >= 5000 else 495


def letter():
    lines = [f"Clause {number} of the terms." for number in range(1, 16)]
    return "\\n".join([*lines, "Pay within thirty days.", "Thank you."])


FOOTER = "Small print. " * 400 + "Valid until May."
`;

const TESTS = `import billing


def test_invoices(behavior):
    for number in range(1, 31):
        behavior(f"invoice_{number:02}", billing.invoice(number * 1000))


def test_letter(behavior):
    behavior("letter", {"body": billing.letter(), "footer": billing.FOOTER})


def test_shipping():
    assert billing.shipping(100) == 495
`;

const INTACT = "intact (31 unchanged)";

const server = new Server();
const key = path.join(server.folder, "key");
const mono = new Project(path.join(server.folder, "mono"), {
  ".gitignore": ".venv\n__pycache__\n",
  "web/src/cart.ts": "export const items = 1;\n",
});
const api = new Project(path.join(mono.root, "api"), {
  ".vscode/settings.json": JSON.stringify({ "files.watcherExclude": { "**/vendor/**": true } }),
  "vendor/rates.py": "RATE = 1\n",
  "billing.py": BILLING,
  "test_billing.py": TESTS,
});
let window: Window;
const step = story(() => window);

function execute(program: string, ...words: string[]): void {
  execFileSync(program, words, { cwd: api.root, env: ENVIRONMENT });
}

function commit(): void {
  execute("git", "add", "--all", mono.root);
  execute("git", "commit", "--quiet", "--message", "Work");
}

/** The numbers of the lines that have our sign in the gutter. */
function showsGutter(lines: string[]): Promise<void> {
  return eventually(async () => {
    const marked = await window.page.evaluate(() => {
      const top = (element: Element) => Math.round(element.getBoundingClientRect().top);
      const signs = [...document.querySelectorAll(".glyph-margin-widgets > *")].filter((sign) =>
        getComputedStyle(sign).backgroundImage.includes("unreached"),
      );
      return [...document.querySelectorAll(".line-numbers")]
        .filter((number) => signs.some((sign) => top(sign) === top(number)))
        .map((number) => number.textContent);
    });
    assert.deepEqual(marked, lines);
  });
}

before(async () => {
  execute("git", "init", "--quiet", mono.root);
  execute("git", "config", "user.name", "Reviewer");
  execute("git", "config", "user.email", "reviewer@example.com");
  commit();
  await server.start({ env: { VIRTUAL_ENV: path.join(api.root, ".venv") } });
  window = await server.open(api.root);
});

after(() => server.stop());

step("a run with no wheel in the project says where to install it", async () => {
  await window.openView();
  await window.sidebar.getByRole("button", { name: "Create a Store" }).click();
  await window.showsStatus("unknown");
  execute("python3", "-m", "venv", "--without-pip", ".venv");
  api.withVirtualenv();
  await window.command("Nightward: Run");
  await window.showsNotification(/install nightward-gate in \S*api\/\.venv\/bin\/python/i);
  await window.picture("no-wheel");
  await window.clearNotifications();
  rmSync(path.join(api.root, ".venv"), { recursive: true });
  api.withVirtualenv();
});

step("a store that the editor made follows a run in a terminal", async () => {
  api.nightward("run");
  await window.showsStatus("breached (31 unapproved)");
});

step("a first baseline takes one review and one decision", async () => {
  await window.clickOnRow("New", "Approve All");
  await window.page.locator(".view-lines", { hasText: "30 new behaviors" }).waitFor();
  await window.picture("baseline");
  await window.answer("Approve 31 changes?", "Approve");
  await window.showsStatus(INTACT);
  await window.showsTabButtons([]);
  assert.equal(api.exitCode("gate"), 0);
});

step("the folders of tracked sources outside the open one are among those to watch", async () => {
  const built = (folder: string) => path.join(import.meta.dirname, "../../js", folder);
  const project = openProject(api.root, { native: built("native"), wasm: built("wasm") });
  const inspection = await project.inspect();
  const { watchedRoots } = await readSnapshot(inspection, api.root);
  inspection.close();
  assert.deepEqual(outermost(watchedRoots, [api.root]), [path.join(mono.root, "web")]);
});

for (const [where, file] of [
  ["outside the open folder", "web/src/cart.ts"],
  ["that VS Code is told not to watch", "api/vendor/rates.py"],
] as const) {
  step(`an edit to a source ${where} turns the verdict stale`, async () => {
    const text = mono.read(file);
    mono.write(file, text.replace("1", "2"));
    await window.showsStatus("stale");
    mono.write(file, text);
    await window.showsStatus(INTACT);
  });
}

step("causes that move the same behaviors are one row, with the edit behind them", async () => {
  execute("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key);
  api.write(".nightward/allowed_signers", `reviewer@example.com ${mono.read("../key.pub")}`);
  commit();
  api.replace("billing.py", "* 10 //", "* 21 //");
  api.nightward("run");
  await window.showsTree([
    "$.tax, $.total | 30 behaviors",
    "  $.tax multiplied by 2.1",
    "  $.total multiplied by 1.1",
    "  billing.py:2 | invoice",
    "  30 behaviors",
  ]);
  await window.clearNotifications();
  await window.openRow("billing.py");
  const lens = "Can explain $.tax, $.total in 30 behaviors";
  await window.showsLenses([lens]);
  await window.picture("hunk");
  await window.clickUntil(window.activeTab("Cause"), () => window.clickLens(lens));
});

step("where signers are listed, a decision that cannot be signed is not made", async () => {
  await window.clickInEditorTitle("Approve Cause");
  assert.match(await window.dialogDetail(), /billing\.py:2 invoice/);
  await window.picture("joined");
  await window.answer("Approve these 2 causes in 30 behaviors?", "Approve and Sign");
  await window.showsNotification(/no key to sign with.*user\.signingkey/);
  assert.equal(api.unapproved().length, 30);
});

step("one signed decision takes the joined causes", async () => {
  execute("git", "config", "user.signingkey", key);
  await window.clickInEditorTitle("Approve Cause");
  await window.answer("Approve these 2 causes in 30 behaviors?", "Approve and Sign");
  await window.showsStatus(INTACT);
  assert.match(api.nightward("verify", "--base", "HEAD"), /signed by reviewer@example\.com/);
  commit();
  await window.clearNotifications();
});

step("a text of many lines gets a line diff, with the change in sight", async () => {
  api.replace("billing.py", "thirty", "ninety");
  api.nightward("run");
  await window.showsTree(["Outliers | 1", "  letter | changed", "    billing.py:12 | letter"]);
  await window.openRow("letter");
  for (const [side, word] of [
    ["original", "thirty"],
    ["modified", "ninety"],
  ]) {
    await eventually(async () => {
      const lines = await window.texts(`.editor.${side} .view-line`);
      assert.ok(lines.includes(`"Pay within ${word} days.\\n"`), lines.join("\n"));
    });
  }
  await window.picture("text");
  api.replace("billing.py", "ninety", "thirty");
});

step("a change at the end of a very long line is in sight too", async () => {
  api.replace("billing.py", "May", "June");
  api.nightward("run");
  await window.clickInEditorTitle("Review Again");
  // VS Code draws only the lines that are on the screen.
  await window.page.locator(".editor.modified .view-line", { hasText: "June" }).waitFor();
  await window.picture("long-line");
  api.replace("billing.py", "June", "May");
});

step("a changed line that no capture ran has a sign in the gutter", async () => {
  api.replace("billing.py", ">= 5000", "> 5000");
  api.nightward("run");
  await window.showsStatus(`${INTACT}, but 1 changed line ran in no capture`);
  await window.openRow("billing.py");
  await showsGutter(["7"]);
});

step("the input that a comparison found is on the edit's line, and in the tree", async () => {
  await window.command("Nightward: Compare");
  const lens = "billing.shipping(5000): 0 → 495";
  await window.showsLenses([lens]);
  assert.deepEqual((await window.rows()).slice(-3), [
    "  billing.shipping(5000) | billing.py:7 shipping",
    "    0 | before",
    "    495 | now",
  ]);
  await window.clearNotifications();
  await window.picture("compare");
  await window.clickUntil(window.activeTab("Compare"), () => window.clickLens(lens));
  await window.page.locator(".view-line", { hasText: "import" }).waitFor();
});

step("the sign and the input go when the code moves on", async () => {
  await window.openRow("billing.py");
  await showsGutter(["7"]);
  api.write("billing.py", `\n\n${BILLING}`);
  await window.showsStatus("stale");
  await showsGutter([]);
  await window.showsLenses([]);
  await eventually(async () => assert.doesNotMatch((await window.rows()).join(), /Compare/));
});
