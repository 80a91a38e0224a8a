/** A throwaway project, and the real `nightshift` from the PATH, serving this package's build. */

import assert from "node:assert/strict";
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";

const DIST = path.join(import.meta.dirname, "../dist");

export class Project {
  /** Holds the project, and whatever a test wants beside it. */
  readonly home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "nightshift-web-")));
  readonly root = path.join(this.home, "ledger");
  readonly #children: ChildProcess[] = [];
  readonly #options = {
    cwd: this.root,
    env: {
      PATH: process.env.PATH,
      HOME: this.home,
      XDG_CACHE_HOME: path.join(this.home, "cache"),
      GIT_CONFIG_NOSYSTEM: "1",
      NIGHTWARD_WEB: DIST,
    },
  };

  constructor(files: Record<string, string> = {}) {
    fs.mkdirSync(this.root);
    this.write({
      "../.gitconfig": "[user]\nname = Test\nemail = test@example.invalid\n",
      ...files,
    });
  }

  write(files: Record<string, string>): void {
    for (const [name, text] of Object.entries(files)) {
      const file = path.join(this.root, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, text);
    }
  }

  /** Runs a command line of plain words, and returns what it printed. */
  run(line: string, expectedStatus = 0): string {
    const [program = "", ...args] = line.split(" ");
    const ran = spawnSync(program, args, { ...this.#options, encoding: "utf8" });
    assert.equal(ran.status, expectedStatus, `${line}\n${ran.error ?? ran.stdout + ran.stderr}`);
    return ran.stdout;
  }

  /** Starts `nightshift`, which `remove` ends. */
  start(...args: string[]) {
    const child = spawn("nightshift", args, {
      ...this.#options,
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.#children.push(child);
    return child;
  }

  async web(...args: string[]): Promise<{ url: string; server: ChildProcess }> {
    const server = this.start("web", "--port", "0", ...args);
    for await (const line of createInterface(server.stdout)) {
      const url = /http:\/\/127\.0\.0\.1:\d+\//.exec(line)?.[0];
      if (url) return { url, server };
    }
    throw new Error("nightshift web ended without printing its address");
  }

  newestRun(): string {
    const id = fs.readdirSync(path.join(this.root, ".nightshift/runs")).sort().at(-1);
    assert.ok(id, "there is no run");
    return id;
  }

  /** A file of the newest run. */
  artifact(name: string): string {
    return fs.readFileSync(
      path.join(this.root, ".nightshift/runs", this.newestRun(), name),
      "utf8",
    );
  }

  /** Takes the runs from an archive that holds a folder `project`. */
  unpack(archive: string): void {
    fs.copyFileSync(archive, path.join(this.home, "night.zip"));
    this.run("python3 -m zipfile -e ../night.zip ..");
    fs.renameSync(path.join(this.home, "project/.nightshift"), path.join(this.root, ".nightshift"));
  }

  async remove(): Promise<void> {
    await Promise.all(this.#children.map(kill));
    fs.rmSync(this.home, { recursive: true, force: true });
  }
}

export async function kill(child: ChildProcess): Promise<void> {
  if (child.exitCode !== null || child.signalCode !== null) return;
  const exited = once(child, "exit");
  child.kill("SIGKILL");
  await exited;
}
