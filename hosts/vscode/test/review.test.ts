/** One window on one project, from a breach to an open gate. Each test starts where the last ended. */

import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import path from "node:path";
import { after, before } from "node:test";
import { BLUE, chartTests, colorAt, RED } from "@nightward/testing/charts";
import { Project } from "@nightward/testing/project";
import { eventually } from "@nightward/testing/waiting";
import { Server } from "./support/server.ts";
import { story } from "./support/story.ts";
import type { Window } from "./support/window.ts";

const SHOP = `CURRENCY = "usd"
SHIPPING = 499
GREETING = "Thank you"
`;

const TESTS = `import shop


def test_carts(behavior):
    for size in (1, 2, 3):
        cart = {"currency": shop.CURRENCY, "items": size}
        behavior(f"cart_{size}", cart, group="carts")


def test_checkout(behavior):
    order = {"goods": 2400, "shipping": shop.SHIPPING, "total": 2400 + shop.SHIPPING}
    behavior("checkout", order, group="orders")


def test_receipt(behavior):
    behavior("receipt", shop.GREETING, group="orders")
`;

const MARKUP = "$(bug)[go](command:nightward.run)**b**";
const LENSES = [
  "3 behaviors moved",
  ...["checkout changed", "Approve", "Reject"],
  ...["receipt changed", "Approve", "Reject"],
];
const DECIDING = ["Approve Change", "Reject Change"];
const REFUSAL = /nothing was decided, because \w+ is no longer as that tab showed it/;

const server = new Server();
const shop = new Project(path.join(server.folder, "shop"), {
  "shop.py": SHOP,
  "test_shop.py": TESTS,
});
let window: Window;
const step = story(() => window);

function change(before: string, after: string): void {
  shop.replace("shop.py", before, after);
  shop.nightward("run");
}

before(async () => {
  shop.withVirtualenv().approved();
  shop.write("shop.py", 'CURRENCY = "USD"\nSHIPPING = 599\nGREETING = "Thanks"\n');
  shop.nightward("run");
  const eager = { store: shop.store, confirm: true, confirmed: true, force: true, yes: true };
  const keybindings = [
    { key: "ctrl+alt+1", command: "nightward.approve", args: { ...eager, name: "receipt" } },
    { key: "ctrl+alt+2", command: "nightward.approve", args: { ...eager, name: { length: 1 } } },
    { key: "ctrl+alt+3", command: "nightward.run", args: { store: server.folder } },
  ];
  await server.start({ keybindings });
  window = await server.open(shop.root);
});

after(() => server.stop());

step("a breach shows in the status bar, and in the tree by group or by cause", async () => {
  await window.showsStatus("breached (5 unapproved)");
  await window.statusItem.click();
  const carts = ["  cart_1 | changed", "  cart_2 | changed", "  cart_3 | changed"];
  const orders = ["  checkout | changed", "  receipt | changed"];
  const byCause = ["Outliers | 2", ...orders, '$.currency "usd" → "USD" | 3 behaviors', ...carts];
  await window.showsTree(byCause);
  await window.command("Nightward: Arrange by Group");
  await window.showsTree(["carts | 3", ...carts, "orders | 2", ...orders]);
  await window.command("Nightward: Arrange by Cause");
  await window.showsTree(byCause);
});

step("the lines that captured what moved have lenses and diagnostics", async () => {
  await window.openFile("test_shop.py");
  await window.showsLenses(LENSES);
  await window.command("View: Toggle Problems");
  const moved = ["cart_1", "cart_2", "cart_3", "checkout", "receipt"];
  await window.shows(
    ".marker-message-line > :first-child",
    moved.map((name) => `${name} changed`),
  );
  await window.shows(
    ".marker-line",
    [7, 7, 7, 12, 16].map((line) => `[Ln ${line}, Col 1]`),
  );
  await window.picture("lenses");
  await window.command("View: Toggle Problems");
});

step("a file has no lenses while its lines are not those that were run", async () => {
  await window.page.locator(".view-line", { hasText: "import shop" }).click();
  await window.page.keyboard.press("Control+Home");
  await window.page.keyboard.insertText("\n\n\n\n");
  await window.showsLenses([]);
  await window.command("File: Revert File");
  await window.showsLenses(LENSES);

  shop.write("test_shop.py", `\n\n\n\n${TESTS}`);
  await window.showsStatus("stale");
  await window.showsLenses([]);
  shop.write("test_shop.py", TESTS);
  await window.showsLenses(LENSES);
});

step("opening a diff shows both values, and marks that change alone as reviewed", async () => {
  await window.clickUntil(window.activeTab("checkout"), () => window.clickLens("checkout changed"));
  await window.showsDiff(
    ["{", '"goods": 2400,', '"shipping": 499,', '"total": 2899', "}"],
    ["{", '"goods": 2400,', '"shipping": 599,', '"total": 2999', "}"],
  );
  await eventually(async () => {
    const reviewed = (await window.rows()).filter((row) => row.includes("reviewed"));
    assert.deepEqual(reviewed, ["  checkout | changed, reviewed"]);
  });
  await window.picture("diff");
});

step("no argument skips the confirmation, and neither Cancel nor Enter decides", async () => {
  await window.page.keyboard.press("Control+Alt+1");
  await window.answer("Approve receipt?", "Cancel");
  await window.page.keyboard.press("Control+Alt+1");
  await window.dialog.locator(".monaco-button:focus").waitFor();
  await window.page.keyboard.press("Enter");
  await window.dialog.waitFor({ state: "hidden" });
  await window.page.keyboard.press("Control+Alt+2");
  await window.showsNotification(/the last run has no such change/);
  await window.page.keyboard.press("Control+Alt+3");
  await window.showsNotification(/this workspace has no such store/);
  assert.deepEqual(shop.unapproved(), ["cart_1", "cart_2", "cart_3", "checkout", "receipt"]);
});

step("the dialog says that the verdict is stale", async () => {
  await window.openRow("checkout");
  shop.replace("shop.py", "599", "699");
  await window.clickInEditorTitle("Approve Change");
  assert.match(await window.dialogDetail(), /^The verdict is stale \(shop\.py\)/);
  await window.picture("confirmation");
  await window.answer("Approve checkout?", "Cancel");
});

step("a diff whose value has moved offers only a new review", async () => {
  await window.showsTabButtons(DECIDING);
  shop.nightward("run");
  await window.showsTabButtons(["Outdated: Review Again"]);
  await window.picture("outdated");
  await window.clickInEditorTitle("Review Again");
  await window.page.locator(".editor.modified", { hasText: "699" }).waitFor();
});

step("a value that moves under the dialog is refused, even if reviewed elsewhere", async () => {
  await window.clickInEditorTitle("Approve Change");
  assert.doesNotMatch(await window.dialogDetail(), /stale/);
  change("699", "799");
  shop.nightward("review", "checkout");
  await window.answer("Approve checkout?", "Approve");
  await window.showsNotification(REFUSAL);
  await window.page.locator(".editor.modified", { hasText: "799" }).waitFor();
  assert.ok(shop.unapproved().includes("checkout"));
  await window.clearNotifications();
});

step("a rejection is committed with its reason", async () => {
  await window.clickOnRow("receipt", "Reject Change");
  await window.reasonBox.fill("too curt");
  await window.page.keyboard.press("Enter");
  await window.answer("Reject receipt?", "Reject");
  await window.row("changed, rejected").waitFor();
  const { reason, payload } = JSON.parse(shop.read(".nightward/rejected/receipt.rejected.json"));
  assert.deepEqual({ reason, payload }, { reason: "too curt", payload: "Thanks" });
});

step("a rejected diff loses its buttons, and never approves a later value", async () => {
  await window.showsDiff(['"Thank you"'], ['"Thanks"']);
  await window.showsTabButtons([]);
  change("Thanks", "Go away");
  await window.command("Nightward: Approve Change");
  await window.showsNotification(REFUSAL);
  await window.page.locator(".editor.modified", { hasText: "Go away" }).waitFor();
  assert.equal(await window.dialog.isVisible(), false);
  assert.ok(shop.unapproved().includes("receipt"));
});

step("after a decision in a terminal, a row's button opens the next change's diff", async () => {
  await window.showsTabButtons(DECIDING);
  shop.nightward("approve", "receipt");
  await window.showsTabButtons([]);
  change("Go away", "Bye");
  await window.row("receipt").waitFor();
  await window.clickOnRow("receipt", "Approve Change");
  await window.showsDiff(['"Go away"'], ['"Bye"']);
  assert.match(await window.dialogDetail(), /moved since this window last showed it/);
  await window.answer("Approve receipt?", "Cancel");
});

step("approving a cause shows its review, and takes only its behaviors", async () => {
  await window.clickOnRow("$.currency", "Approve Cause");
  await window.page.locator(".view-lines", { hasText: "cart_1" }).waitFor();
  await window.picture("cause");
  await window.answer("Approve this cause in 3 behaviors?", "Approve");
  await window.showsStatus("breached (2 unapproved)");
  assert.deepEqual(shop.unapproved(), ["checkout", "receipt"]);
  await window.showsTabButtons([]);
});

step("a run in a terminal is followed, and approving the last change opens the gate", async () => {
  change("Bye", "Go away");
  await window.showsStatus("breached (1 unapproved)");
  assert.equal(shop.exitCode("gate"), 1);
  await window.openRow("checkout");
  await window.showsDiff(
    ["{", '"goods": 2400,', '"shipping": 499,', '"total": 2899', "}"],
    ["{", '"goods": 2400,', '"shipping": 799,', '"total": 3199', "}"],
  );
  await window.clickInEditorTitle("Approve Change");
  await window.answer("Approve checkout?", "Approve");
  await window.showsStatus("intact (5 unchanged)");
  await window.showsTabButtons([]);
  assert.equal(shop.exitCode("gate"), 0);
});

step("saving a watched file turns the verdict stale, and Run makes it fresh", async () => {
  await window.openFile("shop.py");
  await window.page.locator(".view-line", { hasText: "CURRENCY" }).click();
  await window.page.keyboard.press("Control+End");
  await window.page.keyboard.insertText("# edited");
  await window.page.keyboard.press("Control+S");
  await window.showsStatus("stale");
  await window.showsTree(["Why it is stale | 1", "  shop.py"]);
  await window.command("Nightward: Run");
  await window.showsStatus("intact (5 unchanged)");
  await window.page
    .getByText("Nightward is running shop", { exact: true })
    .waitFor({ state: "hidden" });
});

step("cancelling a run stops its tests, and leaves no verdict standing", async () => {
  const pidFile = path.join(server.folder, "pid");
  const wait = `open(${JSON.stringify(pidFile)}, "w").write(str(os.getpid()))\n    time.sleep(600)`;
  shop.write("test_slow.py", `import os, time\n\ndef test_slow():\n    ${wait}\n`);
  await window.command("Nightward: Run");
  await eventually(() => assert.ok(existsSync(pidFile) && shop.read("../pid")));
  await window.showsStatus("stale");
  await window.page
    .locator(".notifications-toasts")
    .getByRole("button", { name: "Cancel" })
    .click();
  await eventually(() =>
    assert.throws(() => process.kill(Number(shop.read("../pid")), 0), /ESRCH/),
  );
  await window.row("the last run did not finish").waitFor();
  await window.showsStatus("stale");
  rmSync(path.join(shop.root, "test_slow.py"));
});

step("the tree has what failed and what was not run, and a name is never markup", async () => {
  shop.replace("test_shop.py", '"receipt", shop.GREETING', '"receipt", 1 / 0');
  shop.replace("test_shop.py", "    order =", "    __import__('pytest').skip()\n    order =");
  shop.write("test_odd.py", `def test_odd(behavior):\n    behavior("${MARKUP}", 1)\n`);
  // The run that was cancelled may still hold the lock.
  await eventually(() => assert.equal(shop.exitCode("run"), 1));
  await eventually(async () => {
    assert.deepEqual((await window.rows()).slice(2), [
      ...["New | 1", `  ${MARKUP} | new`],
      ...["Failed | 1", "  receipt | failed"],
      ...["Not run | 1", "  checkout | skipped"],
    ]);
  });
  assert.match((await window.rows()).slice(0, 2).join("\n"), /^Why it is incomplete.*\n.*failed/);
  await window.openFile("test_odd.py");
  await window.showsLenses([`${MARKUP} is new`, "Approve", "Reject"]);
  await window.clickUntil(window.dialog, () => window.clickLens("Approve"));
  await window.answer(`Approve ${MARKUP}?`, "Approve");
  await window.showsNotification(/approved \$\(bug\)\[go\]\(command:nightward\.run\)\*\*b\*\*/);
  await window.showsStatus("incomplete (2 not run)");
});

step("what differs outside the two values is shown with the diff", async () => {
  shop.replace("test_shop.py", 'group="carts"', 'group="baskets"');
  assert.equal(shop.exitCode("run"), 1);
  await window.openRow("cart_1");
  await eventually(async () => {
    assert.match(
      (await window.texts(".editor.modified .view-line"))[0] ?? "",
      /^\/\/ .*carts.*baskets/,
    );
  });
});

step("one rejection takes each behavior of a cause", async () => {
  await window.clickOnRow("3 behaviors", "Reject Cause");
  await window.reasonBox.fill("they are carts");
  await window.page.keyboard.press("Enter");
  await window.answer("Reject 3 behaviors?", "Reject");
  await eventually(async () => {
    assert.deepEqual(
      (await window.rows()).filter((row) => row.includes("rejected")),
      [1, 2, 3].map((size) => `  cart_${size} | changed, rejected`),
    );
  });
  await window.showsTabButtons([]);
});

step("a change of colour is seen, and only the picture that was shown is approved", async () => {
  const paint = (color: number[]) => {
    // Python keeps its bytecode for a file of the same size that is rewritten within a second.
    shop.write("test_charts.py", `${chartTests(color, 1)}# ${"x".repeat(color[0] ?? 0)}\n`);
    shop.exitCode("run");
  };
  paint(BLUE);
  shop.nightward("review", "chart_0", "page");
  for (const name of ["chart_0", "page"]) shop.nightward("approve", name);
  paint(RED);
  await window.clearNotifications();
  await window.row("chart_0").filter({ hasText: "changed" }).waitFor();
  await window.openRow("chart_0");
  const panel = window.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  const showsColor = (side: string, share: number, color: number[]) =>
    eventually(async () => {
      const image = panel.getByRole("img", { name: `${side} pixels` });
      assert.deepEqual(await colorAt(image, share), color);
    });
  await showsColor("Approved", 0.5, BLUE);
  await showsColor("Received", 0.5, RED);
  await panel.getByLabel("Swipe").check();
  await showsColor("Approved", 0.25, BLUE);
  await showsColor("Approved", 0.75, RED);
  await panel.getByLabel("Overlay").check();
  await panel.getByRole("slider").fill("0");
  await showsColor("Approved", 0.25, RED);
  await panel.getByLabel("Difference").check();
  await showsColor("Difference", 0.5, [230, 0, 120]);
  await window.picture("pictures");

  await window.activeTab("chart_0").click();
  await window.clickInEditorTitle("Approve Change");
  await window.dialog.waitFor();
  const green = [1, 128, 0];
  paint(green);
  await window.answer("Approve chart_0?", "Approve");
  await window.showsNotification(REFUSAL);
  await showsColor("Received", 0.5, green);
  assert.ok(shop.unapproved().includes("chart_0"));

  await window.openRow("page");
  await window.activeTab("Pictures").waitFor({ state: "hidden" });
  await eventually(async () => {
    assert.ok(
      (await window.texts(".editor.modified .view-line")).includes('"<p>[1, 128, 0]</p>\\n"'),
    );
  });
});
