/** What counts as reviewed, and what the server refuses. Approving is the test of a mark. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer, type IncomingMessage, request } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { after, afterEach, before, test } from "node:test";
import { ENVIRONMENT } from "@nightward/testing/project";
import type { Page } from "playwright-core";
import { HOSTILE_NAME, shop } from "./support/shop.ts";
import { Desk, openBehavior, type Project, recomputed, region, tiny } from "./support/view.ts";

const desk = new Desk();
const stranger = createServer((_, response) => {
  response.setHeader("Content-Type", "text/html").end("<title>Another origin</title>");
});
let project: Project;
/** The same shop, in which no other test marks anything. */
let unreviewed: Project;
let address: string;
let strangerAddress: string;

before(async () => {
  project = shop(desk.folder);
  unreviewed = project.copyTo(path.join(desk.folder, "deciding"));
  address = await desk.serve(project);
  await once(stranger.listen(0, "127.0.0.1"), "listening");
  strangerAddress = `http://127.0.0.1:${(stranger.address() as AddressInfo).port}/`;
});
afterEach(() => desk.closePages());
after(async () => {
  await desk.close();
  stranger.close();
});

function isMarked(name: string): boolean {
  const marks = JSON.parse(project.read(".nightward/run/reviewed.json"));
  return marks[name]?.token === receiptOf(name).token;
}

function receiptOf(name: string): { name: string; token: string } {
  const { blast_radius } = JSON.parse(project.read(".nightward/report.json"));
  const changes = Object.values<{ name: string; token: string }[]>(blast_radius).flat();
  return {
    name,
    token: changes.find((change) => change.name === name)?.token ?? assert.fail(name),
  };
}

/** Sends the path and the headers as they are given, which `fetch` would not. */
async function ask(target: string, headers: Record<string, string> = {}, body?: unknown) {
  const method = body === undefined ? "GET" : "POST";
  const sent = request(address, { path: target, headers, method, agent: false });
  sent.end(JSON.stringify(body));
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

async function paste(page: Page, where: Project, verb: string): Promise<void> {
  await page.getByRole("button", { name: `Copy the command to ${verb}` }).click();
  await page.getByText("Copied").waitFor();
  const command = await page.evaluate(() => navigator.clipboard.readText());
  execFileSync("sh", ["-c", command], { cwd: where.root, env: ENVIRONMENT });
}

const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };

test("another origin can neither read the token nor post a mark", async () => {
  const receipts = [receiptOf("receipt")];
  const { token } = JSON.parse((await ask("/session.json")).body);
  const { page } = await desk.visit(strangerAddress);
  const outcomes = await page.evaluate(
    async ({ address, token, body }) => {
      const headers = { "X-Nightward-Token": token };
      const attempts = await Promise.allSettled([
        fetch(`${address}session.json`),
        fetch(`${address}bundle.zip`),
        fetch(`${address}mark`, { method: "POST", body, headers }),
      ]);
      await fetch(`${address}mark`, { method: "POST", body, mode: "no-cors" }).catch(() => {});
      return attempts.map(({ status }) => status);
    },
    { address, token, body: JSON.stringify(receipts) },
  );
  assert.deepEqual(outcomes, ["rejected", "rejected", "rejected"]);

  const own = { Origin: new URL(address).origin, "X-Nightward-Token": token };
  const foreign = { ...own, Origin: new URL(strangerAddress).origin };
  assert.equal((await ask("/mark", foreign, receipts)).status, 403);
  assert.equal((await ask("/mark", { ...own, "X-Nightward-Token": "x" }, receipts)).status, 403);
  assert.equal(isMarked("receipt"), false);
  assert.equal((await ask("/mark", own, receipts)).status, 204);
  assert.equal(isMarked("receipt"), true);
});

test("a link that another origin opens marks nothing until the user acts in the page", async () => {
  const { page: opener } = await desk.visit(strangerAddress);
  const link = (name: string) => `${address}#changes?behavior=${name}`;
  const opening = opener.context().waitForEvent("page");
  await opener.evaluate((url) => void open(url), link("stock"));
  const page = await opening;
  const button = page.getByRole("button", { name: "Mark as reviewed" });
  await button.waitFor();
  assert.equal(isMarked("stock"), false);
  await button.click();
  await page.getByText("Marked as reviewed").waitFor();
  assert.equal(isMarked("stock"), true);

  // Having acted once must not let a later change of address ride on it.
  await openBehavior(page, "price[00]");
  await page.goto(link("passkeys"));
  await page.getByRole("heading", { name: "passkeys" }).waitFor();
  await button.waitFor();
  assert.equal(isMarked("passkeys"), false);
});

test("another origin cannot frame the page", async () => {
  const { page } = await desk.visit(strangerAddress);
  await page.setContent(`<iframe src="${address}"></iframe>`);
  assert.equal(await page.frames()[1]?.locator("#app").count(), 0);
});

test("a diff that is only partly on the page is not marked", async () => {
  const deep = tiny(path.join(desk.folder, "deep"));
  deep.write("nightward.toml", 'review.default = "exhaustive"\n');
  deep.write("app.py", "VALUE = {f'k{n}': n for n in range(500)}\n");
  for (const words of ["init", "run", "review", "approve value"])
    deep.nightward(...words.split(" "));
  deep.write("app.py", "VALUE = {f'k{n}': n * n + 1 for n in range(500)}\n");
  deep.nightward("run");
  const { page } = await desk.open(await desk.serve(deep));
  await openBehavior(page, "value");
  await page.getByText("once all of it is shown").waitFor();
  assert.equal(deep.exitCode("approve", "value"), 2);
  await region(page, "Differences").getByRole("button", { name: "more" }).click();
  await page.getByText("Marked as reviewed").waitFor();
  assert.equal(deep.exitCode("approve", "value"), 0);
});

test("a bundle that was opened in the served page marks nothing", async () => {
  const { page, requests } = await desk.open(address);
  await page.locator("input[type=file]").setInputFiles(desk.bundle(project));
  await page.getByText("shop.zip").first().waitFor();
  await recomputed(page);
  await openBehavior(page, "legacy login");
  await page.getByText("nightward review 'legacy login'").waitFor();
  assert.ok(!requests.includes(`${address}mark`));
});

test("the server answers only to its own host name", async () => {
  const { port } = new URL(address);
  for (const target of ["/", "/session.json", "/bundle.zip"]) {
    assert.equal((await ask(target, { Host: `rebound.invalid:${port}` })).status, 421, target);
    assert.equal((await ask(target)).status, 200, target);
  }
  assert.match(String((await ask("/")).headers["content-security-policy"]), /default-src 'none'/);
});

test("the server serves nothing outside the site", async () => {
  project.write("private.txt", "not for the site");
  const outside = path.join(project.root, "private.txt");
  symlinkSync(outside, path.join(project.root, "nightward-site", "link.txt"));
  for (const target of [
    "/../private.txt",
    "/%2e%2e/private.txt",
    "/..%2fprivate.txt",
    "/..\\private.txt",
    `/${outside}`,
    "/link.txt",
  ]) {
    const { status = 0, body } = await ask(target);
    assert.ok(status >= 400 && !body.includes("not for the site"), `${target} gave ${status}`);
  }
});

test("opening a diff or a cause is what lets its copied command decide", async () => {
  const own = unreviewed;
  const { page } = await desk.open(await desk.serve(own), CLIPBOARD);
  assert.equal(own.exitCode("approve", HOSTILE_NAME), 2);
  await openBehavior(page, HOSTILE_NAME);
  await page.getByRole("option").getByText("✓ reviewed").waitFor();
  await paste(page, own, "approve");
  assert.ok(!own.unapproved().includes(HOSTILE_NAME));
  await page.getByText("has not changed").waitFor();

  await page.keyboard.press("1");
  await page.getByRole("link", { name: "$.currency" }).click();
  await page.getByText("24 changes marked as reviewed").waitFor();
  await paste(page, own, "approve");
  const invoices = own.unapproved().filter((name) => name.startsWith("invoice"));
  assert.deepEqual(invoices, ["invoice[07]"]);
  await page.getByText("No change that awaits approval").waitFor();

  await openBehavior(page, "invoice[07]");
  await page.getByLabel("Reason for rejecting").fill("-4 isn't a fee");
  await paste(page, own, "reject");
  assert.match(own.nightward("status", "--json"), /"rejected_reason": "-4 isn't a fee"/);
  await region(page, "Differences").getByText("isn't a fee").waitFor();

  await openBehavior(page, "legacy login");
  await page.getByText("Marked as reviewed").waitFor();
  await paste(page, own, "accept the removal");
  assert.ok(!own.unapproved().includes("legacy login"));
});

test("a change of policy is reviewed too, and commands name the store that is shown", async () => {
  const own = tiny(path.join(desk.folder, "elsewhere"));
  const dir = ["--dir", "other store"];
  for (const words of ["init", "run", "review", "approve --all"]) {
    own.nightward(...words.split(" "), ...dir);
  }
  own.write("nightward.toml", "[[rule]]\ntolerance = { abs = 0.5 }\n");
  own.nightward("run", ...dir);
  const { page } = await desk.open(await desk.serve(own, ...dir), CLIPBOARD);
  await page.getByRole("link", { name: "The policy changed" }).click();
  await page.getByText("Marked as reviewed").waitFor();
  await paste(page, own, "approve");
  assert.equal(own.exitCode("gate", ...dir), 0);
});

test("the page says so when a mark did not reach the server", async () => {
  const { page } = await desk.open(address);
  await desk.stopServers();
  await openBehavior(page, "price[03]");
  await page.getByRole("alert").getByText("Not marked").waitFor();
  assert.equal(await region(page, "Detail").getByText("✓").count(), 0);
});
