/** Runs dist/edge in workerd, on a free port of the loopback interface. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";

export const EDGE = join(import.meta.dirname, "../dist/edge");
const WORKERD: string = createRequire(import.meta.url)("workerd").default;

export interface Edge {
  url: string;
  stop(): Promise<void>;
}

export async function startEdge(env: Record<string, string> = {}, folder = EDGE): Promise<Edge> {
  const config = join(folder, "workerd.capnp");
  const args = ["serve", config, "--socket-addr=http=127.0.0.1:0", "--control-fd=3"];
  const child = spawn(WORKERD, args, { env, stdio: ["ignore", "ignore", "inherit", "pipe"] });
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  for await (const line of createInterface(child.stdio[3] as Readable)) {
    const { event, port } = JSON.parse(line);
    if (event === "listen") {
      return { url: `http://127.0.0.1:${port}/`, stop };
    }
  }
  throw new Error(`workerd exited with ${await exited} before it listened`);
}
