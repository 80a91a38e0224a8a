/** The edge handler as it is built, in real workerd. */

import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, type TestContext, test } from "node:test";
import { type Packed, Packer } from "./edge-bundles.ts";
import { EDGE, type Edge, startEdge } from "./edge-server.ts";

const MIB = 1024 * 1024;
const project = new Packer();
const bundles = {} as Record<"intact" | "breached" | "stale" | "forged" | "heavy", Packed>;
let edge: Edge;

before(async () => {
  const runId = () => readdirSync(join(project.root, ".nightward/run/shards")).join();
  project.run({ cents: 1 });
  project.nightward("review");
  project.nightward("approve", "--all");
  bundles.intact = project.pack();
  const [seal, sealed] = [readFileSync(join(project.root, ".nightward/run/seal")), runId()];
  project.write("total.json", "2");
  bundles.stale = project.pack();
  project.run({ cents: 2, note: "도서 \u{10000}" });
  bundles.breached = project.pack();
  seal.write(runId(), seal.indexOf(sealed));
  project.write(".nightward/run/seal", seal);
  bundles.forged = project.pack();
  project.run(Array(1_000_000).fill(0));
  bundles.heavy = project.pack();
  edge = await startEdge();
});

after(async () => {
  project.remove();
  await edge?.stop();
});

async function another(t: TestContext, ...options: Parameters<typeof startEdge>): Promise<Edge> {
  const started = await startEdge(...options);
  t.after(started.stop);
  return started;
}

async function post({ url }: Edge, body: BodyInit) {
  const response = await fetch(url, { method: "POST", body, duplex: "half" } as RequestInit);
  assert.equal(response.headers.get("Content-Type"), "application/json");
  return { code: response.status, body: await response.json() };
}

/** A stream is sent with no Content-Length. */
function inPieces(bytes: Uint8Array): ReadableStream {
  return new ReadableStream({
    start(controller) {
      for (let start = 0; start < bytes.length; start += 100) {
        controller.enqueue(bytes.slice(start, start + 100));
      }
      controller.close();
    },
  });
}

async function assertJudged(server: Edge, { bytes, status }: Packed): Promise<void> {
  assert.deepEqual(await post(server, bytes), { code: 200, body: status });
}

async function assertRefused(server: Edge, sent: BodyInit, code: number, words: RegExp) {
  const answer = await post(server, sent);
  assert.deepEqual([answer.code, answer.body.boundary], [code, "unknown"]);
  assert.match(`${answer.body.error.kind}: ${answer.body.error.message}`, words);
}

test("a bundle is answered with the status that the command line gives it", async () => {
  for (const boundary of ["intact", "breached", "stale"] as const) {
    assert.equal(bundles[boundary].status.boundary, boundary);
    await assertJudged(edge, bundles[boundary]);
  }
  assert.equal((await post(edge, bundles.intact.bytes)).body.freshness, "unchecked");
});

test("the verdict comes from the values, whatever the seal says", async () => {
  assert.equal((await post(edge, bundles.forged.bytes)).body.boundary, "breached");
});

test("requests at the same time do not mix", async () => {
  const kinds = [bundles.intact, bundles.breached, bundles.stale];
  const sent = Array.from({ length: 8 }, () => kinds).flat();
  const answers = await Promise.all(sent.map(({ bytes }) => post(edge, inPieces(bytes))));
  assert.deepEqual(
    answers.map(({ body }) => body),
    sent.map(({ status }) => status),
  );
});

test("only POST is served", async () => {
  const response = await fetch(edge.url);
  assert.deepEqual([response.status, response.headers.get("Allow")], [405, "POST"]);
  assert.match((await response.json()).error.hint, /nightward bundle/);
});

test("what is not a whole bundle is refused, and the next request is served", async () => {
  const { bytes } = bundles.intact;
  for (const body of ["", "not a zip", bytes.slice(0, -30), bytes.slice(0, 200)]) {
    await assertRefused(edge, body, 400, /bundle/);
    await assertJudged(edge, bundles.breached);
  }
});

test("a zip that the engine cannot read is answered with the engine's error", async () => {
  const renamed = Buffer.from(bundles.intact.bytes)
    .toString("latin1")
    .replaceAll("bundle.json", "bundle.text");
  await assertRefused(edge, Buffer.from(renamed, "latin1"), 422, /bundle\.json/);
});

test("the size limit is exact, with and without a Content-Length", async (t) => {
  const { bytes, status } = bundles.intact;
  const limited = await another(t, { MAX_PACKED_BYTES: String(bytes.length) });
  const longer = new Uint8Array([...bytes, 0]);
  await assertJudged(limited, bundles.intact);
  assert.deepEqual((await post(limited, inPieces(bytes))).body, status);
  await assertRefused(limited, longer, 413, /over-limit/);
  await assertRefused(limited, inPieces(longer), 413, /over-limit/);
});

test("by default a body is at most 8 MiB", async () => {
  const zeros = (length: number) => new Blob([new Uint8Array(length)]).stream();
  await assertRefused(edge, zeros(8 * MIB), 400, /bundle/);
  await assertRefused(edge, zeros(8 * MIB + 1), 413, /over-limit/);
});

test("a small bundle that unpacks to more than the limit is refused", async (t) => {
  const limited = await another(t, { MAX_UNPACKED_BYTES: String(MIB) });
  assert.ok(bundles.heavy.bytes.length < MIB / 10);
  await assertRefused(limited, bundles.heavy.bytes, 413, /over-limit/);
  await assertJudged(limited, bundles.intact);
});

test("a limit that is not a number does not lift the limit", async (t) => {
  const misconfigured = await another(t, { MAX_PACKED_BYTES: "8 MB" });
  await assertRefused(misconfigured, bundles.intact.bytes, 500, /MAX_PACKED_BYTES/);
});

test("an engine that runs out of memory gives an error, and the next request is served", async (t) => {
  const folder = join(project.root, "edge");
  cpSync(EDGE, folder, { recursive: true });
  const config = readFileSync(join(EDGE, "workerd.capnp"), "utf8");
  const flag = 'v8Flags = ["--wasm-max-mem-pages=256"],';
  project.write("edge/workerd.capnp", config.replace("services =", `${flag} services =`));
  const small = await another(t, {}, folder);
  for (const next of [bundles.intact, bundles.breached]) {
    await assertRefused(small, bundles.heavy.bytes, 500, /could not be judged/);
    await assertJudged(small, next);
  }
});
