/**
 * Answers a posted bundle with the object of `status --json`.
 *
 * Invariant: only compiled code outlives a request. Each has its own reader and engine, so neither
 * a bundle's contents nor a trap can reach the next.
 */

import { BundleRefusal, loadEngine, type ModuleSource, openBundle } from "@nightward/web";
import { limit, readBody, type Settings } from "./limits.ts";
import { Refusal, tooLarge } from "./refusal.ts";

const HOW_TO_ASK = "POST the file that `nightward bundle -o FILE.zip` writes, as the whole body";

export async function handle(
  modules: ModuleSource,
  request: Request,
  settings: Settings,
): Promise<Response> {
  try {
    if (request.method !== "POST") {
      throw new Refusal(405, "bad-request", `${request.method} is not served here`, HOW_TO_ASK);
    }
    const maxUnpacked = limit(settings, "MAX_UNPACKED_BYTES");
    const bytes = await readBody(request, limit(settings, "MAX_PACKED_BYTES"));
    return answer(200, await statusOf(modules, bytes, maxUnpacked));
  } catch (error) {
    const refusal = refusalFor(error);
    return answer(refusal.status, JSON.stringify(refusal));
  }
}

async function statusOf(modules: ModuleSource, bytes: Uint8Array, maxUnpacked: number) {
  const store = await openBundle(modules, bytes, maxUnpacked);
  try {
    const { inspect } = await loadEngine(modules, store);
    // The sender made the run's cached fingerprints, so they count for nothing.
    return inspect.Inspection.ofBundle(true).statusJson();
  } finally {
    store.close();
  }
}

function refusalFor(error: unknown): Refusal {
  if (error instanceof Refusal) {
    return error;
  }
  if (error instanceof BundleRefusal) {
    return error.tooLarge
      ? tooLarge(error.message)
      : new Refusal(400, "bad-request", error.message, HOW_TO_ASK);
  }
  const { kind, message, hint } = error as { kind?: string; message: string; hint?: string };
  if (kind !== undefined) {
    return new Refusal(422, kind, message, hint);
  }
  const advice = "it may need more memory than there is here: try `nightward gate --bundle`";
  return new Refusal(500, "io", `the bundle could not be judged: ${message}`, advice);
}

function answer(status: number, json: string): Response {
  const headers = {
    "Content-Type": "application/json",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    Allow: "POST",
  };
  return new Response(`${json.trimEnd()}\n`, { status, headers });
}
