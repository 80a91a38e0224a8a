/** What a run's page shows of the edits: what `compare` found, and what was left in the project. */

import assert from "node:assert/strict";
import { after, type TestContext, test } from "node:test";
import { launchChromium } from "@nightward/testing/chromium";
import type { BrowserContextOptions } from "playwright-core";
import { pipeline } from "./shift-nights.ts";
import { assertOnScreen, openTask, openView, region, rowsOf, tableOf } from "./shift-page.ts";
import type { Project } from "./shift-project.ts";
import { assertAccessible, PHONE, picture, visit } from "./support/browser.ts";

const browser = await launchChromium();
after(() => browser.close());

const BUILD = { id: "build", type: "agent", agent: "coder" };

async function openRun(t: TestContext, project: Project, options: BrowserContextOptions = {}) {
  const url = `${(await project.web()).url}?run=${project.newestRun()}`;
  const { page } = await visit(browser, url, options);
  t.after(() => page.context().close());
  return page;
}

function commit(project: Project): void {
  for (const step of ["init -q", "add -A", "commit -qm Start"]) project.run(`git ${step}`);
}

test("a task shows the inputs that differ and the lines that nothing ran, on a phone too", async (t) => {
  const coder = `cp "$HOME/fees.py" "$HOME/unused.py" .; echo Done.`;
  const project = pipeline(["Tidy the fee"], { coder }, [BUILD]);
  t.after(() => project.remove());
  const fees = "def fee(cents):\n    return 0 if cents >= 5000 else 495\n";
  project.write({
    "fees.py": fees,
    "../fees.py": fees.replace(">=", ">"),
    "unused.py": "def rate():\n    return 7\n",
    "../unused.py": "def rate():\n    return 8\n",
    "test_fees.py": "from fees import fee\n\ndef test_fee():\n    assert fee(10)\n",
  });
  commit(project);
  project.run("nightshift run --all");
  const page = await openRun(t, project, PHONE);
  const task = await openTask(page, "T-1");
  assert.match(await task.locator("summary").innerText(), /1 input differs.*lines never ran/s);
  const [found] = await rowsOf(region(page, "Inputs of T-1"));
  assert.deepEqual(found?.slice(0, 3), ["fee(5000)", "0", "495"]);
  await task.getByText("unused.py:2").waitFor();
  await assertOnScreen(task.locator(".said"));
  await assertAccessible(page);
  await task.scrollIntoViewIfNeeded();
  await picture(page, "shift-inputs");
});

test("an edit that a failed task left in place is listed with the behavior that it moved", async (t) => {
  const stages = [BUILD, { id: "gate", type: "gate" }];
  const project = pipeline(["Tidy the fee"], { coder: "echo 3 > fee.txt; echo Done." }, stages);
  t.after(() => project.remove());
  project.write({
    "fee.txt": "2\n",
    "capture.sh": "nightward capture fee < fee.txt\n",
    "nightward.toml": '[[suite]]\nname = "ledger"\ncommand = ["sh", "capture.sh"]\n',
  });
  for (const step of ["init", "run", "review", "approve --all"]) project.run(`nightward ${step}`);
  commit(project);
  project.run("nightshift run --all", 1);
  const page = await openRun(t, project);
  const changes = await rowsOf(region(page, "Behavior changes that no task was allowed to make"));
  assert.deepEqual(changes, [["fee", "CHANGED", "T-1"]]);
  await (await openTask(page, "T-1")).getByText("its edit is still in the project").waitFor();
  await picture(page, "shift-unallowed");
  await page.getByRole("link", { name: "All runs" }).click();
  await region(page, "Runs").getByText("1 change not allowed").waitFor();
});

test("a dry run shows the patch that it proposes, and is unchecked", async (t) => {
  const project = pipeline(["Raise the fee"], { coder: 'cat "$HOME/fix.patch"' }, [
    { id: "write", type: "code_writer", agent: "coder" },
    { id: "apply", type: "patch_apply", mode: "dry_run" },
  ]);
  t.after(() => project.remove());
  const patch = "--- a/fee.txt\n+++ b/fee.txt\n@@ -1 +1 @@\n-2\n+3\n";
  project.write({ "fee.txt": "2\n", "../fix.patch": patch });
  project.run("nightshift run --all");
  const page = await openRun(t, project);
  const task = await openTask(page, "T-1");
  assert.match(await task.innerText(), /unchecked.*proposed, and not applied.*could not tell: \w/s);
  await task.getByRole("link", { name: "What it changed" }).click();
  assert.equal(await page.locator(".diff .added").textContent(), "+3\n");
});

test("outside git the lines are unknown, and each ending has its own word", async (t) => {
  const reviewer = `case "$NIGHTSHIFT_TASK_ID" in
    T-1) echo 'status: pass' ;; T-2) echo 'status: fail' ;; *) echo 'status: escalate' ;;
  esac; echo "reason: So says $NIGHTSHIFT_TASK_ID."`;
  const project = pipeline(
    ["Passes", "Fails", "Is parked", "Waits\n\nDependencies:\n- T-2"],
    { coder: "echo more >> work.txt; echo Done.", reviewer },
    [BUILD, { id: "review", type: "agent_review", agent: "reviewer" }],
  );
  t.after(() => project.remove());
  project.run("nightshift run --all", 1);
  const page = await openRun(t, project);
  await page.getByRole("link", { name: "All runs" }).click();
  await page.locator(".figures").getByText("1 failed, 1 parked, 1 blocked").waitFor();
  const progress = (await tableOf(page, "Progress")).map(([status]) => status);
  assert.deepEqual(progress, ["passed", "failed", "parked", "blocked"]);
  await openView(page, "Features");
  assert.equal((await rowsOf(region(page, "Table of features")))[0]?.at(-1), "unknown");
});
