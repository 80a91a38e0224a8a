/** A file as the engine takes it. The engine tells text, images and other bytes apart. */

import type { FileParts } from "./file.ts";
import { Bytes, instance, type Members, Verbatim } from "./members.ts";
import { Masked, maskLeaf } from "./secrets/masking.ts";
import type { Secrets } from "./secrets/search.ts";

export function fileForm({ content, extension }: FileParts): Members {
  if (typeof content === "string") {
    return instance("file", Object.entries({ extension, text: content }));
  }
  // Base64 needs no escapes, and looking for them in a screenshot takes long.
  const base64 = new Verbatim(`"${bytesOf(content).toString("base64")}"`);
  return instance("file", Object.entries({ extension, base64 }));
}

/** With a secret taken out, it is no longer a file. */
export function maskedFileForm(file: FileParts, { name }: Masked, secrets: Secrets): Members {
  const whole = typeof file.content === "string" ? file.content : bytesOf(file.content);
  const text = typeof whole === "string" ? whole : whole.toString("latin1");
  if (name === "" && secrets.spans(text).length === 0) {
    return fileForm(file);
  }
  const leaf = typeof whole === "string" ? whole : new Bytes(whole);
  const content = maskLeaf(new Masked(leaf, name), secrets);
  return content
    ? instance("File", Object.entries({ extension: file.extension, content }))
    : fileForm(file);
}

function bytesOf(view: ArrayBufferView): Buffer {
  return Buffer.from(view.buffer, view.byteOffset, view.byteLength);
}
