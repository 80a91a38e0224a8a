/** Finds the `nightward` program for a project. */

import { access, constants, stat } from "node:fs/promises";
import path from "node:path";
import { PLATFORM } from "@nightward/engine";
import { within } from "./places.ts";
import { Problem } from "./problem.ts";

const IS_WINDOWS = process.platform === "win32";
const PROGRAM = IS_WINDOWS ? "nightward.exe" : "nightward";
const SCRIPTS = IS_WINDOWS ? "Scripts" : "bin";
const INSTALLED_IN = [
  `.venv/${SCRIPTS}`,
  `venv/${SCRIPTS}`,
  "node_modules/.bin",
  // On Windows npm links only a .cmd, which does not start without a shell.
  `node_modules/nightward-gate/native/${PLATFORM}`,
];

export interface Search {
  /** The value of `nightward.path`. */
  setting: string;
  root: string;
  /** The workspace folder. */
  folder: string;
  /** The value of `PATH`. */
  searchPath: string;
  /** The folder of the program in this extension. */
  carried: string;
}

export async function findProgram(search: Search): Promise<string> {
  if (search.setting) {
    const named = path.resolve(search.folder, search.setting);
    const chosen = IS_WINDOWS ? named.replace(/(\.exe)?$/i, ".exe") : named;
    if (await isProgram(chosen)) return chosen;
    throw new Problem(`${chosen} is not a program`, "correct or clear the setting nightward.path");
  }
  const folders = [
    ...upwards(search).flatMap((folder) => INSTALLED_IN.map((bin) => path.join(folder, bin))),
    ...search.searchPath.split(path.delimiter).filter((folder) => path.isAbsolute(folder)),
    search.carried,
  ];
  for (const folder of folders) {
    if (await isProgram(path.join(folder, PROGRAM))) return path.join(folder, PROGRAM);
  }
  throw new Problem(
    "the nightward program was not found",
    "install nightward-gate in the project, or set nightward.path",
  );
}

/** From the project's root to the workspace folder, as a monorepo installs its tools at the top. */
function upwards({ root, folder }: Search): string[] {
  const steps = within(folder, root)?.split("/").filter(Boolean) ?? [];
  return [root, ...steps.map((_, index) => path.join(root, "../".repeat(index + 1)))];
}

async function isProgram(file: string): Promise<boolean> {
  try {
    await access(file, constants.X_OK);
    return (await stat(file)).isFile();
  } catch {
    return false;
  }
}
