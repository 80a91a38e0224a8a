/** The engine and the command line, as this extension carries and finds them. */

import path from "node:path";
import * as engine from "@nightward/engine";
import * as vscode from "vscode";
import { Problem } from "./problem.ts";
import { findProgram } from "./program.ts";

export type * from "@nightward/engine";

const native = path.join(__dirname, "native");
const wasm = path.join(__dirname, "wasm");

export function requireTrust(): void {
  if (vscode.workspace.isTrusted) return;
  throw new Problem("this workspace is not trusted", "running and deciding need trust");
}

/** `folder` is the workspace folder, whose settings apply. */
export async function programFor(root: string, folder: string): Promise<string> {
  requireTrust();
  const settings = vscode.workspace.getConfiguration("nightward", vscode.Uri.file(folder));
  return findProgram({
    setting: String(settings.get("path") ?? ""),
    root,
    folder,
    searchPath: process.env.PATH ?? "",
    carried: path.join(native, engine.PLATFORM),
  });
}

export async function openProject(root: string, folder: string, store?: string) {
  // With no addon for this platform, marks and decisions go through a program.
  const cli = engine.carriedCli(native) ?? (await programFor(root, folder).catch(() => undefined));
  return engine.openProject(root, { store, native, wasm, cli });
}
