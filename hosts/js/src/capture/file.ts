/** Like `behavior`, this imports nothing: under Jest it runs in a sandbox. */

import type { FileValue } from "../../types/behavior.cjs";

export const FILE = Symbol.for("nightward.file");

export interface FileParts {
  content: string | ArrayBufferView;
  extension: string;
}

export function file(given: string | ArrayBufferView | ArrayBuffer, extension: string): FileValue {
  // The buffer may come from another realm, where `instanceof` fails.
  const isBuffer = Object.prototype.toString.call(given) === "[object ArrayBuffer]";
  const content = isBuffer ? new Uint8Array(given as ArrayBuffer) : given;
  if (typeof content !== "string" && !ArrayBuffer.isView(content)) {
    throw new TypeError("`file` takes text or bytes\nhint: is an `await` missing?");
  }
  if (typeof extension !== "string") {
    throw new TypeError('`file` needs an extension, as in `file(page, "html")`');
  }
  const value = { extension, [FILE]: { content, extension } satisfies FileParts };
  return Object.freeze(value);
}
