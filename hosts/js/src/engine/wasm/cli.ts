/** Writes to the store through the command line, which has the lock and the atomic commit. */

import { execFile } from "node:child_process";
import { engineError, type Problem } from "../errors.ts";
import { type Layout, unlessFailing } from "./layout.ts";

/** Gives the command `input` as JSON, and returns what it printed. */
export function runCli(
  cli: string,
  layout: Layout,
  command: "mark" | "decide",
  input: unknown,
): Promise<string> {
  const env = { ...process.env, NIGHTWARD_JSON_ERRORS: "1", NO_COLOR: "1", CLICOLOR_FORCE: "" };
  const options = { cwd: layout.root, env, maxBuffer: Infinity, windowsHide: true };
  return new Promise((resolve, reject) => {
    const child = execFile(cli, [`--dir=${layout.store}`, command], options, (error, out, err) => {
      if (!error) {
        resolve(out);
      } else if (typeof error.code === "string") {
        const hint = "install the `nightward` command, and put it on the PATH";
        reject(engineError({ kind: "io", message: `could not run ${cli}: ${error.code}`, hint }));
      } else {
        reject(engineError(refusal(cli, out, err)));
      }
    });
    // A command that stops before it has read its input says why in its exit code.
    child.stdin?.on("error", () => {}).end(JSON.stringify(input, wellFormed));
  });
}

/** Half a surrogate pair becomes U+FFFD, as it does on its way into the addon. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}

function refusal(cli: string, stdout: string, stderr: string): Problem {
  const error = unlessFailing(() => JSON.parse(stdout.trimEnd().split("\n").at(-1) ?? "").error);
  if (error) {
    return { kind: error.kind, message: error.message, hint: error.hint ?? undefined };
  }
  const message = `${cli} failed: ${stderr.trim() || "it was stopped"}`;
  return { kind: "io", message, hint: "if that command is an older version, upgrade it" };
}
