/** Finds the native files that were built for this machine. */

import { existsSync } from "node:fs";
import { resolve } from "node:path";

export const PLATFORM = `${process.platform}-${process.arch}`;

function carried(native: string, file: string): string | undefined {
  const path = resolve(native, PLATFORM, file);
  return existsSync(path) ? path : undefined;
}

export function carriedAddon(native: string): string | undefined {
  return carried(native, "nightward.node");
}

export function carriedCli(native: string): string | undefined {
  return carried(native, process.platform === "win32" ? "nightward.exe" : "nightward");
}
