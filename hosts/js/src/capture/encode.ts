/** Writes any value as the ASCII-escaped JSON that the engine takes. */

import { types } from "node:util";
import { convertObject, type NewlyKept } from "./convert.ts";
import { FILE, type FileParts } from "./file.ts";
import { fileForm, maskedFileForm } from "./file-form.ts";
import { Bytes, instance, isRefusal, Members, tagged, unsupported, Verbatim } from "./members.ts";
import type { Environment } from "./secrets/credentials.ts";
import { Masked, maskLeaf, maskParts } from "./secrets/masking.ts";
import { Secrets } from "./secrets/search.ts";
import { webForm } from "./web/forms.ts";
import { functionForm, isReactElement, oldElementForm, reactForm, reactKind } from "./web/react.ts";

/** Just past the engine's limits, which then refuses the value in its own words. */
const DEPTH = 1001;
const CHARACTERS = 129 << 20;

const NOT_UNICODE = "text that holds a lone surrogate is not valid Unicode: was it cut in half?";

/** Never written: it only tells that a React element needs its new form. */
const REFUSED_BEFORE = unsupported("0.4.0 refused it");

// Taken now, because tests replace it.
const { stringify } = JSON;

/** `environment` is the test's, which under Jest is not this module's. */
export function encode(
  value: unknown,
  kept: NewlyKept = new Set(),
  environment: Environment = process.env,
): string {
  let known: Secrets | undefined;
  const secrets = () => (known ??= new Secrets(environment));
  const text = new Writer(kept, secrets).write(value, 0);
  return known?.hasNoted ? new Writer(kept, secrets).write(value, 0) : text;
}

class Writer {
  readonly #open = new Set<object>();
  readonly #secrets: () => Secrets;
  #kept: NewlyKept;
  #written = 0;
  #refusals = 0;
  /** Within a React element, the form in which it is being written. */
  #react?: "old" | "new";

  constructor(kept: NewlyKept, secrets: () => Secrets) {
    this.#kept = kept;
    this.#secrets = secrets;
  }

  write(given: unknown, depth: number): string {
    const masked = given instanceof Masked ? given : undefined;
    const leaf = masked && maskLeaf(masked, this.#secrets());
    if (leaf !== undefined) {
      return this.write(leaf, depth);
    }
    const value = masked ? masked.value : given;
    const isNamed = typeof value === "function" && this.#react === "new";
    const json = isNamed ? functionForm(value) : toward(value);
    if (typeof json === "string") {
      return this.#counted(json);
    }
    if (depth > DEPTH) {
      return "null";
    }
    if (this.#open.has(json)) {
      return this.write(unsupported("it contains itself, and a cycle cannot be captured"), depth);
    }
    if (this.#react === undefined && isReactElement(json)) {
      return this.#element(json, depth, masked !== undefined);
    }
    const members = this.#partsOf(json, masked);
    this.#refusals += members instanceof Members && isRefusal(members) ? 1 : 0;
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

  /** One that 0.4.0 could store keeps those bytes. */
  #element(element: object, depth: number, isMasked: boolean): string {
    const [kept, written, refusals] = [this.#kept, this.#written, this.#refusals];
    try {
      if (!isMasked) {
        [this.#react, this.#kept] = ["old", new Set()];
        const text = this.write(element, depth);
        if (this.#refusals === refusals) {
          for (const note of this.#kept) {
            kept.add(note);
          }
          return text;
        }
      }
      [this.#react, this.#kept, this.#written, this.#refusals] = ["new", kept, written, refusals];
      return this.write(new Masked(element), depth);
    } finally {
      [this.#react, this.#kept] = [undefined, kept];
    }
  }

  #partsOf(value: object, masked?: Masked): Members | unknown[] {
    try {
      // A proxy, such as happy-dom's form, may throw when it is asked for a symbol.
      if (!types.isProxy(value) && Object.hasOwn(value, FILE)) {
        const file: FileParts = Reflect.get(value, FILE);
        return masked ? maskedFileForm(file, masked, this.#secrets()) : fileForm(file);
      }
      const form = value instanceof Members ? undefined : this.#newForm(value);
      const members = form ?? (value instanceof Members ? value : this.#oldForm(value));
      if (members instanceof Members && members.list.some(([key]) => !key.isWellFormed())) {
        return unsupported(NOT_UNICODE);
      }
      if (masked && members instanceof Bytes) {
        const { name, isInherited } = masked;
        return maskLeaf(new Masked(members, name, isInherited), this.#secrets()) ?? members;
      }
      const outer = form ? new Masked(value) : masked;
      return outer ? maskParts(members, outer, this.#secrets()) : members;
    } catch (error) {
      return unsupported(`reading it threw ${error}`);
    }
  }

  #newForm(value: object): Members | undefined {
    const kind = this.#react === "new" ? reactKind(value) : undefined;
    const form = kind ? reactForm(value, kind) : webForm(value, this.#kept);
    return form && this.#react === "old" ? REFUSED_BEFORE : form;
  }

  #oldForm(value: object): Members | unknown[] {
    const kind = this.#react === "old" ? reactKind(value) : undefined;
    if (kind === undefined) {
      return convertObject(value, this.#kept);
    }
    return kind === "element" ? oldElementForm(value) : REFUSED_BEFORE;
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
      return value instanceof Verbatim ? value.json : (value ?? "null");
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
