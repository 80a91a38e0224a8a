/** The real `nightward view`, over the pages that were last built, and a browser to read them. */

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { launchChromium } from "@nightward/testing/chromium";
import { ENVIRONMENT, type Project } from "@nightward/testing/project";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { type Visit, visit } from "./browser.ts";

export { approvedTiny, Project, tiny } from "@nightward/testing/project";

const env = { ...ENVIRONMENT, NIGHTWARD_WEB: path.join(import.meta.dirname, "../../dist") };

/** Owns a scratch folder, the servers and the browser, until `close`. */
export class Desk {
  readonly folder = realpathSync(mkdtempSync(path.join(tmpdir(), "nightward-view-")));
  readonly #servers: ChildProcess[] = [];
  #browser: Promise<Browser> | undefined;

  /** Gives the address that the server prints. */
  serve(project: Project, ...flags: string[]): Promise<string> {
    const port = flags.includes("--port") ? [] : ["--port", "0"];
    const words = ["view", ...port, "--no-open", ...flags];
    const server = spawn("nightward", words, { cwd: project.root, env });
    this.#servers.push(server);
    return new Promise((resolve, reject) => {
      let log = "";
      const read = (chunk: Buffer) => {
        log += chunk;
        const address = /http:\/\/127\.0\.0\.1:\d+\//.exec(log)?.[0];
        if (address) resolve(address);
      };
      server.stdout.on("data", read);
      server.stderr.on("data", read);
      server.on("error", reject).on("close", () => reject(new Error(`view ended:\n${log}`)));
    });
  }

  singleFile(project: Project, ...flags: string[]): string {
    const file = path.join(this.folder, `${path.basename(project.root)}.html`);
    const words = ["view", "--no-open", "--single-file", file, ...flags];
    const options = { cwd: project.root, env, timeout: 600_000 };
    const { status, stderr } = spawnSync("nightward", words, options);
    assert.equal(status, 0, String(stderr));
    return file;
  }

  bundle(project: Project): string {
    const file = path.join(this.folder, `${path.basename(project.root)}.zip`);
    project.nightward("bundle", "-o", file);
    return file;
  }

  async visit(url: string, options?: BrowserContextOptions): Promise<Visit> {
    this.#browser ??= launchChromium();
    return visit(await this.#browser, url, options);
  }

  /** Opens the overview, and waits for the thorough pass. */
  async open(url: string, options?: BrowserContextOptions): Promise<Visit> {
    const opened = await this.visit(url, options);
    await recomputed(opened.page);
    return opened;
  }

  async closePages(): Promise<void> {
    for (const context of (await this.#browser)?.contexts() ?? []) await context.close();
  }

  async stopServers(): Promise<void> {
    for (const server of this.#servers.splice(0)) {
      if (server.exitCode === null && server.kill()) await once(server, "exit");
    }
  }

  async close(): Promise<void> {
    await (await this.#browser)?.close();
    await this.stopServers();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
  }
}

export function recomputed(page: Page): Promise<void> {
  return page.getByText("Recomputed in this page").waitFor();
}

export function region(page: Page, name: string | RegExp) {
  return page.getByRole("region", { name, exact: true });
}

export function goTo(page: Page, title: string): Promise<void> {
  return page.getByRole("navigation").getByRole("link", { name: title }).click();
}

/** Finds a behavior as a person would, and waits for its diff. */
export async function openBehavior(page: Page, name: string): Promise<void> {
  await goTo(page, "Changes");
  await page.getByRole("searchbox").fill(name);
  await page.getByRole("listbox").getByText(name, { exact: true }).click();
  await page.getByRole("heading", { name, exact: true }).waitFor();
  await region(page, "Differences").locator(".lines").waitFor();
}

export function says(page: Page, verdict: string): Promise<void> {
  return page.getByRole("heading", { level: 1, name: verdict }).waitFor();
}

/** Runs the command that the page offers for `what`, as it is drawn, in a shell. */
export async function runOffered(page: Page, project: Project, what: string): Promise<string> {
  const button = page.getByRole("button", { name: `Copy the command to ${what}`, exact: true });
  const command = await page.locator(".copyable", { has: button }).locator("pre").innerText();
  execFileSync("sh", ["-c", command], { cwd: project.root, env: ENVIRONMENT });
  return command;
}

export function listed(page: Page): Promise<string[]> {
  return page.getByRole("listbox", { name: "Behaviors" }).locator(".name").allTextContents();
}
