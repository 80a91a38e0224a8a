/** Writes to the store through the command line, which has the lock and the atomic commit. */

import { execFile } from "node:child_process";
import { engineError, type Problem } from "../errors.ts";
import type { Decision } from "../types.ts";
import { type Layout, unlessFailing } from "./layout.ts";

/** Returns what the command printed. */
export function runCli(cli: string, layout: Layout, args: string[], input = ""): Promise<string> {
  const env = { ...process.env, NIGHTWARD_JSON_ERRORS: "1", NO_COLOR: "1", CLICOLOR_FORCE: "" };
  const options = { cwd: layout.root, env, maxBuffer: Infinity, windowsHide: true };
  return new Promise((resolve, reject) => {
    const child = execFile(cli, [`--dir=${layout.store}`, ...args], options, (error, out, err) => {
      if (!error) {
        resolve(out);
      } else if (typeof error.code === "string") {
        const hint = "install the `nightward` command, and put it on the PATH";
        reject(engineError({ kind: "io", message: `could not run ${cli}: ${error.code}`, hint }));
      } else {
        reject(engineError(refusal(out, err)));
      }
    });
    // A command that stops before it has read its input says why in its exit code.
    child.stdin?.on("error", () => {}).end(input);
  });
}

export function decisionArguments(decision: Decision): string[] {
  switch (decision.tag) {
    case "approve-one":
      return ["approve", "--", decision.val];
    case "approve-names":
      // To the command line a lone name means `approve-one`, which would override a rejection.
      return ["approve", "--", ...decision.val, ...(decision.val.length === 1 ? decision.val : [])];
    case "approve-groups":
      return ["approve", ...decision.val.map((group) => `--group=${group}`)];
    case "approve-causes":
      return ["approve", ...decision.val.map((cause) => `--cause=${cause}`)];
    case "remove-names":
      return ["approve", "--remove", "--", ...decision.val];
    case "reject": {
      const [names, reason] = decision.val;
      return ["reject", ...(reason === undefined ? [] : [`--reason=${reason}`]), "--", ...names];
    }
  }
}

function refusal(stdout: string, stderr: string): Problem {
  const error = unlessFailing(() => JSON.parse(stdout.trimEnd().split("\n").at(-1) ?? "").error);
  return error
    ? { kind: error.kind, message: error.message, hint: error.hint ?? undefined }
    : { kind: "io", message: stderr.trim().replace(/^error: /, "") || "nightward was stopped" };
}
