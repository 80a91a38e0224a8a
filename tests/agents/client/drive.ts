// Drives `nightward mcp` with the official client, in the project that is the working directory.
// Usage: drive.ts PROGRAM REVISION fix|timeout|cancel. It prints what it saw as one line of JSON,
// and keeps the server up until its own input closes, so that the caller can look at processes.

import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type CallToolRequestOptions, Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command = "", revision = "", scenario = ""] = process.argv.slice(2);
const client = new Client(
  { name: "tests", version: "1" },
  { versionNegotiation: { mode: revision < "2026" ? "legacy" : "auto" } },
);

function call(tool: string, args = {}, options: CallToolRequestOptions = {}) {
  const request = { name: `nightward_${tool}`, arguments: args };
  return client.callTool(request, { timeout: 300_000, ...options });
}

const scenarios: Record<string, () => Promise<object>> = {
  async fix() {
    writeFileSync("pricing.py", "TOTAL = 11\n");
    const breach = await call("run");
    const diff = await call("diff", { name: "total" });
    writeFileSync("pricing.py", "TOTAL = 10\n");
    return { breach, diff, edited: await call("status"), fixed: await call("run") };
  },

  async timeout() {
    // On a busy machine a limit may pass before the test has started its processes.
    for (let timeout = 2; ; timeout *= 4) {
      const run = await call("run", { timeout });
      if (existsSync("../pids") || timeout > 100) return { run };
    }
  },

  async cancel() {
    const controller = new AbortController();
    let reports = 0;
    const run = call("run", {}, { signal: controller.signal, onprogress: () => reports++ });
    while (reports === 0 || !existsSync("../pids")) await sleep(10);
    controller.abort();
    const [{ status }] = await Promise.allSettled([run]);
    return { status };
  },
};

const env = process.env as Record<string, string>;
await client.connect(new StdioClientTransport({ command, args: ["mcp"], env }));
// The client checks results against the output schemas that it has listed.
await client.listTools();
const seen = await scenarios[scenario]?.();
console.log(JSON.stringify({ revision: client.getNegotiatedProtocolVersion(), ...seen }));
await once(process.stdin.resume(), "end");
await client.close();
