import { Refusal, tooLarge } from "./refusal.ts";

const MIB = 1024 * 1024;
/** The reader's own limit on what is unpacked. */
const LARGEST = 1024 * MIB;
/** An isolate has 128 MB for the body, the reader's copy of it, the files and the engine's work. */
const DEFAULTS = { MAX_PACKED_BYTES: 8 * MIB, MAX_UNPACKED_BYTES: 16 * MIB };

/** The deployment's variables. */
export type Settings = Partial<Record<keyof typeof DEFAULTS, string | number>>;

/** A setting that is not a number is an error, because every size would be within a NaN. */
export function limit(settings: Settings, name: keyof Settings): number {
  const bytes = Number(settings[name] ?? DEFAULTS[name]);
  if (!Number.isInteger(bytes) || bytes < 1 || bytes > LARGEST) {
    const hint = `set it to a number of bytes from 1 to ${LARGEST}`;
    throw new Refusal(500, "bad-config", `this server's ${name} is not valid`, hint);
  }
  return bytes;
}

/** Counts as it reads, because Content-Length may be absent. */
export async function readBody(request: Request, maxBytes: number): Promise<Uint8Array> {
  const requireWithin = (size: number) => {
    if (size > maxBytes) {
      throw tooLarge(`the bundle is too large: the limit is ${maxBytes} bytes packed`);
    }
  };
  requireWithin(Number(request.headers.get("Content-Length")));
  // One growing buffer: a list of chunks would cost an object for each byte of a trickled body.
  let body = new Uint8Array();
  let size = 0;
  for await (const chunk of request.body ?? []) {
    const end = size + chunk.length;
    requireWithin(end);
    if (end > body.length) {
      const grown = new Uint8Array(Math.min(2 * end, maxBytes));
      grown.set(body);
      body = grown;
    }
    body.set(chunk, size);
    size = end;
  }
  return body.subarray(0, size);
}
