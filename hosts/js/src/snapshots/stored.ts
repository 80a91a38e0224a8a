/** Decides what is stored for one snapshot, and which parts of that the snapshot does not show. */

import { types } from "node:util";
import { encode } from "../capture/encode.ts";
import { Masked } from "../capture/secrets/masking.ts";
import { unlessFailing } from "../engine/wasm/layout.ts";
import { printed, read, type Step } from "./layout.ts";

export interface Stored {
  value: unknown;
  /** False where a default mask could hide something that the snapshot compared. */
  scrub: boolean;
  leftOut: string[];
}

/** Wider than the default masks. */
const MASKABLE = /\p{Nd}{4}-\p{Nd}{2}-\p{Nd}{2}T|[\da-f]{8}-[\da-f]{4}-/iu;

/** `text` is what the runner's serializer made of `received`. */
export function fromSerialized(text: string, received: unknown): Stored {
  const scrub = !MASKABLE.test(text);
  const leftOut = new Set<string>();
  const value = read(text, received, (part, original, path) => {
    // With masks off, nothing could be done about noise in the hidden parts.
    const hidden = scrub ? hiddenKeys(part, original) : [];
    for (const key of hidden) {
      leftOut.add(spelled([...path, "value", key]));
    }
    // Nobody chose to commit those parts, so their secrets are masked.
    return hidden.length > 0 ? printed(part, ["value", new Masked(original)]) : printed(part);
  });
  return { value, scrub, leftOut: [...leftOut] };
}

/** For a text that is compared with a file as it is. */
export function fromRaw(text: string): Stored {
  return {
    value: text.isWellFormed() ? text : printed(text),
    scrub: !MASKABLE.test(text),
    leftOut: [],
  };
}

/** What an error holds besides `[Error: message]`. Other text is some serializer's own choice. */
function hiddenKeys(text: string, value: unknown): string[] {
  if (!types.isNativeError(value) || text !== `[${Error.prototype.toString.call(value)}]`) {
    return [];
  }
  const json = unlessFailing(() => encode(new Masked(value)));
  // The engine refuses keys that a mask makes equal.
  if (json === undefined || json.includes('"!unsupported"') || MASKABLE.test(json)) {
    return [];
  }
  const form = JSON.parse(json);
  const isShown = (key: string) =>
    key === "message" || (["!type", "name"].includes(key) && form[key] === value.name);
  return Object.keys(form).filter((key) => !isShown(key));
}

function spelled(path: Step[]): string {
  const step = (each: Step) => {
    if (typeof each === "number") {
      return `[${each}]`;
    }
    const escaped = JSON.stringify(each).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'");
    return /^[A-Za-z_]\w*$/.test(each) ? `.${each}` : `['${escaped}']`;
  };
  return `$${path.map(step).join("")}`;
}
