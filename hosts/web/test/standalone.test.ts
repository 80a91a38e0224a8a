/** The build that `cargo install` runs, in a copy with only the packages that it needs. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { folderUntilExit } from "@nightward/testing/project";

const PACKAGE = path.join(import.meta.dirname, "..");
const DIST = process.env.NIGHTWARD_DIST || path.join(PACKAGE, "../../dist");

test("it gives the dashboards of the wheel, byte for byte", () => {
  const folder = folderUntilExit();
  for (const name of ["nightward.wasm", "web-bundle"]) {
    cpSync(path.join(DIST, name), path.join(folder, "dist", name), { recursive: true });
  }
  execFileSync(process.execPath, [path.join(PACKAGE, "standalone.js"), folder]);

  const [ours, theirs] = [path.join(folder, "pages"), path.join(PACKAGE, "dist")];
  const filesOf = (part: string) =>
    readdirSync(path.join(theirs, part)).map((name) => path.join(part, name));
  for (const file of ["single.html", ...filesOf("gate"), ...filesOf("shift")]) {
    const built = readFileSync(path.join(ours, file));
    assert.ok(built.equals(readFileSync(path.join(theirs, file))), file);
  }
});
