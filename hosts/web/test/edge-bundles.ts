/** Real bundles, made by the installed `nightward`. */

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const CONFIG = `[[suite]]
name = "app"
command = ["sh", "-c", "nightward capture total < total.json"]
`;

export interface Packed {
  bytes: Uint8Array<ArrayBuffer>;
  /** What the command line says of these bytes. */
  status: { boundary: string };
}

export class Packer {
  readonly root = mkdtempSync(join(tmpdir(), "nightward-"));

  constructor() {
    this.write("nightward.toml", CONFIG);
  }

  write(path: string, content: string | Uint8Array): void {
    writeFileSync(join(this.root, path), content);
  }

  run(value: unknown): void {
    this.write("total.json", JSON.stringify(value));
    this.nightward("run");
  }

  pack(): Packed {
    this.nightward("bundle", "-o", "bundle.zip");
    const status = JSON.parse(this.nightward("status", "--json", "--bundle", "bundle.zip"));
    return { bytes: new Uint8Array(readFileSync(join(this.root, "bundle.zip"))), status };
  }

  nightward(...args: string[]): string {
    return execFileSync("nightward", args, { cwd: this.root, encoding: "utf8", stdio: "pipe" });
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true });
  }
}
