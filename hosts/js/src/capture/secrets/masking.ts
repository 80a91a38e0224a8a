/** Takes the secrets out of each part of a value, as the writer comes to it. */

import { Bytes, instance, type Member, Members, tagged } from "../members.ts";
import {
  credentialWhat,
  isCredential,
  isCredentialHeader,
  isCredentialName,
  looksRandom,
} from "./credentials.ts";
import type { Secrets } from "./search.ts";

/** These are tags only where secrets are masked. Elsewhere they keep the bytes of 0.4.0. */
const NEW_TAG = /^!+(secret|id|ref|columns)$/;
/** The text under these says what a value is, and is none of its data. */
const OWN_TEXT = /^!(type|unsupported|float|datetime|decimal)$/;
/** Whatever these hold is a credential. */
const COLLECTION = /(cookies|keys|passwords|secrets|tokens)$/i;

/** A part of a value in which secrets are masked. The writer takes what is not marked as it is. */
export class Masked {
  readonly value: unknown;
  /** The credential that it is named like, if any. */
  readonly name: string;
  /** Only a list around it has that name, and the list may hold the errors of a form's field. */
  readonly isInherited: boolean;

  constructor(value: unknown, name = "", isInherited = false) {
    this.value = value;
    this.name = name;
    this.isInherited = isInherited;
  }
}

/** Text that is a secret whatever it goes by. */
export class Secret {
  readonly text: string;
  readonly what: string;

  constructor(text: string, what: string) {
    this.text = text;
    this.what = what;
  }
}

/** What to write in place of text or bytes. None, if they hold no secret. */
export function maskLeaf(
  { value, name, isInherited }: Masked,
  secrets: Secrets,
): Members | undefined {
  if (value instanceof Secret) {
    secrets.note(value.text, value.what);
    return tagged("!secret", value.what);
  }
  const isPin = ["number", "bigint"].includes(typeof value) && /passw(or)?d$/i.test(name);
  const isBytes = value instanceof Bytes;
  if (typeof value !== "string" && !isPin && !isBytes) {
    return undefined;
  }
  const text = isBytes ? value.bytes.toString("latin1") : String(value);
  if (isCredential(name, text) && (!isInherited || looksRandom(text))) {
    return maskLeaf(new Masked(new Secret(text, credentialWhat(name, text))), secrets);
  }
  const parts: unknown[] = [];
  const spell = (part: string) => (isBytes ? new Bytes(Buffer.from(part, "latin1")) : part);
  let position = 0;
  for (const [start, end, what] of secrets.spans(text)) {
    parts.push(...(start > position ? [spell(text.slice(position, start))] : []));
    parts.push(tagged("!secret", what));
    position = end;
  }
  if (parts.length === 0) {
    return undefined;
  }
  parts.push(...(position < text.length ? [spell(text.slice(position))] : []));
  return parts.length === 1
    ? (parts[0] as Members)
    : instance(isBytes ? "bytes" : "str", [["parts", parts]]);
}

/** The same members or items, each with the name that it goes by. */
export function maskParts(
  parts: Members | unknown[],
  outer: Masked,
  secrets: Secrets,
): Members | unknown[] {
  if (!(parts instanceof Members)) {
    return maskItems([...Array.prototype.values.call(parts)], outer);
  }
  const isList = (key: string) =>
    key === "!map" || (key === "items" && parts.list[0]?.[0] === "!type");
  const members = parts.list.map(([key, value]): Member => {
    if (OWN_TEXT.test(key)) {
      return [key, value];
    }
    if (isList(key) && Array.isArray(value)) {
      const mask = (item: unknown) =>
        isEntry(item) ? maskEntry(item, outer) : new Masked(item, outer.name, true);
      return [key, value.map(mask)];
    }
    const part = key === "!set" ? new Masked(value, outer.name) : named(key, value, outer);
    return [NEW_TAG.test(key) ? `!${key}` : key, part];
  });
  if (members.every(([key]) => secrets.spans(key).length === 0)) {
    return new Members(members);
  }
  // Only a pair can have a masked key.
  const pairs = members.map(([key, value]) => [new Masked(key), value]);
  return tagged("!map", pairs);
}

function maskItems(items: unknown[], outer: Masked): unknown[] {
  const isOwn = COLLECTION.test(outer.name) || isCredentialHeader(outer.name);
  return items.map((item) =>
    isEntry(item) && isCredentialHeader(item[0])
      ? maskEntry(item, outer)
      : new Masked(item, outer.name, outer.isInherited || !isOwn),
  );
}

/** As a `Map` has them, or an iterable such as `Headers`. */
function isEntry(item: unknown): item is [string, unknown] {
  const isPair = Array.isArray(item) && item.length === 2 && Reflect.ownKeys(item).length === 3;
  return isPair && typeof item[0] === "string";
}

function maskEntry([key, value]: [string, unknown], outer: Masked): Masked[] {
  return [new Masked(key), named(key, value, outer)];
}

function named(key: string, value: unknown, outer: Masked): Masked {
  if (isCredentialName(key)) {
    return new Masked(value, key);
  }
  if (COLLECTION.test(outer.name)) {
    return new Masked(value, outer.name, outer.isInherited);
  }
  return /credentials$/i.test(outer.name) ? new Masked(value, outer.name, true) : new Masked(value);
}
