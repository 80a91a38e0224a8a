#!/usr/bin/env node
/** Starts the carried command line, and passes on signals and its exit code. */

import { spawn } from "node:child_process";
import { constants } from "node:os";
import { join } from "node:path";
import { isatty } from "node:tty";
import { carriedCli, PLATFORM } from "./engine/platform.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** What the command line exits with when it has no answer. */
const TROUBLE = 2;

function giveUp(problem: string): never {
  console.error(`error: ${problem}`);
  console.error(
    "hint: build the `nightward` command from source and run that; capture still works",
  );
  process.exit(TROUBLE);
}

const cli =
  carriedCli(join(import.meta.dirname, "..", "native")) ??
  giveUp(`this nightward-gate package has no command line for ${PLATFORM}`);

for (const signal of SIGNALS) {
  // A terminal sends Ctrl-C to the child too, and a second one would cut its clean-up short.
  // On Windows every signal comes from the console, and `kill` would allow no clean-up at all.
  const isShared = process.platform === "win32" || (signal === "SIGINT" && [0, 1, 2].some(isatty));
  process.on(signal, () => isShared || child.kill(signal));
}

const child = spawn(cli, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) =>
  giveUp(`the command line for ${PLATFORM} does not start: ${error.message}`),
);
child.on("exit", (code, signal) => {
  process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? TROUBLE);
  if (signal) {
    process.removeAllListeners(signal).kill(process.pid, signal);
  }
});
