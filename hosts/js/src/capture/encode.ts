/** Writes any value as the ASCII-escaped JSON that the engine takes. */

import { convertObject, type NewlyKept } from "./convert.ts";
import { instance, Members, tagged, unsupported } from "./members.ts";

/** Just past the engine's limits, which then refuses the value in its own words. */
const DEPTH = 1001;
const CHARACTERS = 129 << 20;

const NOT_UNICODE = "text that holds a lone surrogate is not valid Unicode: was it cut in half?";

// Taken now, because tests replace it.
const { stringify } = JSON;

export function encode(value: unknown, kept: NewlyKept = new Set()): string {
  return new Writer(kept).write(value, 0);
}

class Writer {
  readonly #open = new Set<object>();
  readonly #kept: NewlyKept;
  #written = 0;

  constructor(kept: NewlyKept) {
    this.#kept = kept;
  }

  write(value: unknown, depth: number): string {
    const json = toward(value);
    if (typeof json === "string") {
      return this.#counted(json);
    }
    if (depth > DEPTH) {
      return "null";
    }
    if (this.#open.has(json)) {
      return this.write(unsupported("it contains itself, and a cycle cannot be captured"), depth);
    }
    const members = open(json, this.#kept);
    this.#open.add(json);
    // Plain loops keep the stack to one frame for each level.
    let text = "";
    if (members instanceof Members) {
      for (const [key, item] of members.list) {
        text += `${text && ","}${this.#counted(quote(key))}:${this.write(item, depth + 1)}`;
      }
    } else {
      // By index, because a subclass may have an iterator of its own.
      for (let index = 0; index < members.length; index++) {
        text += `${text && ","}${this.write(members[index], depth + 1)}`;
      }
    }
    this.#open.delete(json);
    this.#counted("[]");
    return members instanceof Members ? `{${text}}` : `[${text}]`;
  }

  /** A small graph that shares its parts can spell out to more text than memory holds. */
  #counted(text: string): string {
    this.#written += text.length;
    if (this.#written > CHARACTERS) {
      throw new RangeError("its JSON is over the limit of 128 MiB");
    }
    return text;
  }
}

/** The JSON of a scalar, or else an object that is still to be written. */
function toward(value: unknown): string | object {
  switch (typeof value) {
    case "string":
      return value.isWellFormed() ? quote(value) : unsupported(NOT_UNICODE);
    case "number":
      return numberText(value);
    case "bigint":
    case "boolean":
      return String(value);
    case "undefined":
      return instance("undefined");
    case "symbol":
      return instance("Symbol", [["description", value.description ?? null]]);
    case "function":
      return unsupported("a function cannot be captured: leave it out, or mask it with a rule");
    default:
      return value ?? "null";
  }
}

function open(value: object, kept: NewlyKept): Members | unknown[] {
  try {
    const members = value instanceof Members ? value : convertObject(value, kept);
    const isBroken =
      members instanceof Members && members.list.some(([key]) => !key.isWellFormed());
    return isBroken ? unsupported(NOT_UNICODE) : members;
  } catch (error) {
    return unsupported(`reading it threw ${error}`);
  }
}

/** A whole number is an integer as far as doubles count exactly, and a float beyond that. */
function numberText(number: number): string | Members {
  if (!Number.isFinite(number)) {
    return tagged("!float", Number.isNaN(number) ? "nan" : number > 0 ? "inf" : "-inf");
  }
  if (Object.is(number, -0)) {
    return "-0.0";
  }
  return Math.abs(number) > Number.MAX_SAFE_INTEGER ? number.toExponential() : String(number);
}

function quote(text: string): string {
  return stringify(text).replace(
    /[\x7f-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
