/** A throwaway pytest project, driven through the installed `nightward`. */

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import path from "node:path";

const LEAKING = /^(NIGHTWARD_|PYTEST_|GIT_|VSCODE_|CODE_SERVER_|NODE_TEST_)/;

export const ENVIRONMENT = {
  ...Object.fromEntries(Object.entries(process.env).filter(([key]) => !LEAKING.test(key))),
  PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1",
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
};

export class Project {
  readonly root: string;
  readonly store: string;

  constructor(root: string, files: Record<string, string> = {}) {
    this.root = root;
    this.store = path.join(root, ".nightward");
    mkdirSync(root, { recursive: true });
    for (const [file, text] of Object.entries(files)) this.write(file, text);
  }

  write(file: string, text: string, mode?: number): void {
    mkdirSync(path.dirname(path.join(this.root, file)), { recursive: true });
    writeFileSync(path.join(this.root, file), text, { mode });
  }

  read(file: string): string {
    return readFileSync(path.join(this.root, file), "utf8");
  }

  replace(file: string, before: string, after: string): void {
    assert.ok(this.read(file).includes(before), `${file} has no ${before}`);
    this.write(file, this.read(file).replace(before, after));
  }

  exitCode(...words: string[]): number | null {
    return this.#spawn(words).status;
  }

  nightward(...words: string[]): string {
    const { status, stdout, stderr, error } = this.#spawn(words);
    assert.equal(status, 0, `nightward ${words.join(" ")}\n${error ?? stdout + stderr}`);
    return stdout;
  }

  /** VS Code takes its PATH from a login shell, so Run must find the program in the project. */
  withVirtualenv(): this {
    const program = execFileSync("sh", ["-c", "command -v nightward"], { encoding: "utf8" }).trim();
    this.write(".venv/bin/nightward", `#!/bin/sh\nexec '${program}' "$@"\n`, 0o755);
    return this;
  }

  /** Makes what the code does now the baseline. */
  approved(): this {
    for (const words of ["init", "run", "review", "approve --all"]) {
      this.nightward(...words.split(" "));
    }
    return this;
  }

  /** The copy has the same store and the same last run. */
  copyTo(root: string): Project {
    // Python would take cached bytecode for a file that is rewritten within the same second.
    const filter = (file: string) => path.basename(file) !== "__pycache__";
    cpSync(this.root, root, { recursive: true, filter });
    return new Project(root);
  }

  unapproved(): string[] {
    const { changes } = JSON.parse(this.nightward("status", "--json"));
    return changes.map(({ name }: { name: string }) => name).sort();
  }

  #spawn(words: string[]) {
    const options = { cwd: this.root, env: ENVIRONMENT, maxBuffer: 1 << 28, timeout: 600_000 };
    return spawnSync("nightward", words, { ...options, encoding: "utf8" });
  }
}

/** A project with the one behavior `value`, which `app.py` sets. */
export function tiny(root: string): Project {
  return new Project(root, {
    "app.py": "VALUE = 1\n",
    "pytest.ini": "[pytest]\nnorecursedirs = nested\n",
    "test_app.py": 'import app\n\n\ndef test_app(behavior):\n    behavior("value", app.VALUE)\n',
  });
}

let original: Project | undefined;

/** A `tiny` project that is intact. Only the first of a process is run and approved; the rest are copies. */
export function approvedTiny(root: string): Project {
  original ??= tiny(folderUntilExit()).approved();
  return original.copyTo(root);
}

/** A scratch folder for what several tests of one process share. */
export function folderUntilExit(): string {
  const folder = mkdtempSync(path.join(tmpdir(), "nightward-shared-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));
  return folder;
}
