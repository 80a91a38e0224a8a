/** The verdict of whichever bundle the page is given, and the page as one file. */

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after, afterEach, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { assertAccessible, picture } from "./support/browser.ts";
import {
  approvedTiny,
  Desk,
  goTo,
  openBehavior,
  type Project,
  recomputed,
  region,
  runOffered,
  says,
  tiny,
} from "./support/view.ts";

const desk = new Desk();
let intact: Project;
let breached: Project;
let address: string;

function changed(name: string, value: string): Project {
  const project = approvedTiny(path.join(desk.folder, name));
  project.write("app.py", `VALUE = ${value}\n`);
  project.nightward("run");
  return project;
}

before(async () => {
  intact = approvedTiny(path.join(desk.folder, "sound"));
  breached = changed("breached", '"</script><script>window.hacked = 1</script>"');
  address = await desk.serve(intact);
});
afterEach(() => desk.closePages());
after(() => desk.close());

async function drop(page: Page, name: string, bytes: Uint8Array): Promise<void> {
  const dataTransfer = await page.evaluateHandle(
    ({ name, bytes }) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    },
    { name, bytes: [...bytes] },
  );
  await page.dispatchEvent("main", "drop", { dataTransfer });
  await page.getByText(name).waitFor();
}

/** Opens the page with its second worker, which makes the thorough pass, held back. */
async function openQuickly(url: string) {
  const { page } = await desk.visit("about:blank");
  const release = Promise.withResolvers<void>();
  let workers = 0;
  await page.context().route("**/worker.js", async (route) => {
    if (++workers > 1) await release.promise;
    await route.continue();
  });
  await page.goto(url);
  await page.getByText("now recomputing").waitFor();
  return { page, release: release.resolve };
}

test("the page does not say intact before the values agree", async () => {
  const { page, release } = await openQuickly(address);
  assert.doesNotMatch(`${await page.title()} ${await page.innerText("body")}`, /intact/i);
  release();
  await says(page, "Intact");
  await recomputed(page);
  await picture(page, "intact");
  await assertAccessible(page);
});

test("a cache that hides a change is overruled, and the page says so", async () => {
  const forged = changed("forged", "2");
  const seal = path.join(forged.store, "run", "seal");
  let bytes = readFileSync(seal, "latin1");
  for (const encoding of ["hex", "binary"] as const) {
    const fingerprint = (text: string) => createHash("sha256").update(text).digest(encoding);
    bytes = bytes.replaceAll(fingerprint("2"), () => fingerprint("1"));
  }
  writeFileSync(seal, bytes, "latin1");

  const { page, release } = await openQuickly(await desk.serve(forged));
  await says(page, "Checking…");
  release();
  await says(page, "Breached");
  await page.getByRole("alert").getByText("do not match its values").waitFor();
});

test("nothing is marked on the word of the quick pass", async () => {
  const project = changed("early", "3");
  const { page, release } = await openQuickly(await desk.serve(project));
  await openBehavior(page, "value");
  assert.equal(project.exitCode("approve", "value"), 2);
  release();
  await page.getByText("Marked as reviewed").waitFor();
  assert.equal(project.exitCode("approve", "value"), 0);
});

test("a dropped bundle replaces the verdict, and a refused one leaves none", async () => {
  const bytes = readFileSync(desk.bundle(breached));
  const escaping = Buffer.from(
    bytes.toString("latin1").replaceAll("baseline/", "../../../"),
    "latin1",
  );
  const { page } = await desk.open(address);
  for (const [name, content, why] of [
    ["truncated.zip", bytes.subarray(0, bytes.length / 2), /truncated|cut short|not a zip/i],
    ["escaping.zip", escaping, /\.\.\/\.\.\//],
  ] as const) {
    await drop(page, name, content);
    await says(page, "No verdict");
    assert.match(await page.getByRole("alert").innerText(), why);
    assert.doesNotMatch(await page.innerText("body"), /intact/i);
  }
  await picture(page, "refused");
  await assertAccessible(page);
  await drop(page, "whole.zip", bytes);
  await says(page, "Breached");
  await page.getByText("since it was packed are not seen").waitFor();
});

async function namesItselfOnEveryPage(page: Page, file: string, project: Project): Promise<void> {
  const { generated_at } = JSON.parse(project.nightward("status", "--json"));
  for (const title of ["Changes", "Evidence", "Try a rule", "Overview"]) {
    await goTo(page, title);
    const which = region(page, "Which run");
    await which
      .getByText(`Snapshot · ${file} · ${path.basename(project.root)} · verdict of`)
      .waitFor();
    assert.equal(await which.locator("time").getAttribute("datetime"), generated_at);
  }
}

test("a dropped bundle names itself, and a reload does not put another run in its place", async () => {
  const { page } = await desk.open(address);
  await drop(page, "theirs.zip", readFileSync(desk.bundle(breached)));
  await recomputed(page);
  await namesItselfOnEveryPage(page, "theirs.zip", breached);
  for (const _ of ["once", "twice"]) {
    await page.reload();
    await page.getByText("Before the reload this page showed theirs.zip, the verdict of").waitFor();
    await says(page, "No verdict");
  }
  await page.getByRole("button", { name: "Show this page's own run" }).click();
  await says(page, "Intact");
  await page.reload();
  await says(page, "Intact");
});

test("a single file names itself, and says so if it is another run after a reload", async () => {
  const project = changed("rewritten", "2");
  const { page } = await desk.open(pathToFileURL(desk.singleFile(project)).href);
  await namesItselfOnEveryPage(page, "rewritten.html", project);
  await page.reload();
  await recomputed(page);
  assert.equal(await page.getByRole("alert").count(), 0);

  project.write("app.py", "VALUE = 1\n");
  project.nightward("run");
  desk.singleFile(project);
  await page.reload();
  await page.getByRole("alert").getByText("not what the page showed before the reload").waitFor();
});

test("a single file's commands act on the store that it shows", async () => {
  const project = changed("two-stores", "2");
  const dir = ["--dir", ".other"];
  for (const verb of ["init", "run"]) project.nightward(verb, ...dir);
  const { page } = await desk.open(pathToFileURL(desk.singleFile(project, ...dir)).href);
  await openBehavior(page, "value");
  await runOffered(page, project, "review first");
  await runOffered(page, project, "approve");
  assert.deepEqual(JSON.parse(project.nightward("status", "--json", ...dir)).changes, []);
  assert.deepEqual(project.unapproved(), ["value"]);
});

test("a bundle of 0.4.0, which does not say where it is from, still opens", async () => {
  const old = path.join(import.meta.dirname, "../../../tests/fixtures/0.4.0/breached.zip");
  const { page } = await desk.open(address);
  await drop(page, "old.zip", readFileSync(old));
  await says(page, "Breached");
  await page.getByText("Snapshot · old.zip · verdict of").waitFor();
});

test("a file past the limit is refused unread", async () => {
  const { page } = await desk.open(address);
  await page.locator("main").evaluate((main) => {
    const dataTransfer = new DataTransfer();
    const mebibyte = new Blob([new Uint8Array(2 ** 20)]);
    dataTransfer.items.add(new File(Array(257).fill(mebibyte), "huge.zip"));
    main.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  });
  await page.getByRole("alert").getByText("256 MiB").waitFor();
});

test("a stale, an incomplete and an unknown verdict each give the reason", async () => {
  const project = tiny(path.join(desk.folder, "ailing"));
  const { page } = await desk.open(address);
  const shows = async (verdict: string, reason: RegExp) => {
    assert.equal(JSON.parse(project.nightward("status", "--json")).boundary, verdict.toLowerCase());
    await drop(page, `${verdict}.zip`, readFileSync(desk.bundle(project)));
    await recomputed(page);
    await says(page, verdict);
    assert.match(await region(page, "The verdict").getByRole("list").innerText(), reason);
    await picture(page, verdict);
  };
  project.nightward("init");
  await shows("Unknown", /run/);
  project.approved().write("test_more.py", "def test_more():\n    assert False\n");
  await shows("Stale", /test_more\.py/);
  project.exitCode("run");
  await shows("Incomplete", /fail/);
});

test("the single file opens from disk, asks for nothing and marks nothing", async () => {
  const url = pathToFileURL(desk.singleFile(breached)).href;
  const { page, errors, requests } = await desk.open(url);
  await says(page, "Breached");
  await openBehavior(page, "value");
  assert.match(await region(page, "Differences").innerText(), /<script>window\.hacked/);
  await page.getByText("nightward review value").waitFor();
  assert.equal(breached.exitCode("approve", "value"), 2);
  assert.deepEqual(errors, []);
  assert.deepEqual(
    requests.filter((request) => request !== url && !/^(blob|data):/.test(request)),
    [],
  );
});

test("the page's own policy stops a script that got in, with no header to help", async () => {
  const single = await desk.open(pathToFileURL(desk.singleFile(intact)).href);
  const site = await desk.visit("about:blank");
  await site.page.route(address, async (route) => {
    const body = intact.read("nightward-site/index.html");
    await route.fulfill({ body, contentType: "text/html" });
  });
  await site.page.goto(address);
  for (const { page } of [single, site]) {
    const ran = await page.evaluate(() => {
      const script = document.createElement("script");
      script.text = "window.hacked = 1";
      document.body.append(script);
      return "hacked" in window;
    });
    assert.equal(ran, false);
  }
});
