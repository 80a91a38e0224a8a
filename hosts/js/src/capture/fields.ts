/** Lists the state that an object has besides its built-in content, such as a map's entries. */

import { inspect, types } from "node:util";
import { type Class, type Code, isCode, libraryOf, sourceOf } from "./classes.ts";
import { type Member, unsupported } from "./members.ts";

export interface Field {
  key: string | symbol;
  /** `private` is out of reach of other code, so it is never stored. */
  kind: "enumerable" | "non-enumerable" | "inherited" | "private";
  value: unknown;
  /** The class that keeps a private one. */
  owner?: Class;
}

const TAG =
  /^!+(bytes|complex|date|datetime|decimal|duration|enum|float|fraction|map|path|set|time|type|unsupported|uuid)$/;

/** These say how to print or copy an object, or are the marks of Node and of test runners. */
const NOT_STATE = new Set<PropertyKey>([
  "constructor",
  "toString",
  "__esModule",
  Symbol.toStringTag,
  inspect.custom,
  Symbol.for("$$jest-protect-from-deletion"),
]);

/** Symbols that cannot be had in any other way than by their descriptions. */
const BOOKKEEPING = ["kIsNodeError", "mobx administration"];

/** Above this length, listing a key for each item of an array costs too much. */
const LONG = 1000;

export function ownFields(value: object, classes: Class[]): Field[] {
  const fields: Field[] = [];
  for (const key of keysBesidesItems(value)) {
    const isEnumerable = Object.prototype.propertyIsEnumerable.call(value, key);
    const isWorkings =
      typeof key === "symbol" &&
      (BOOKKEEPING.includes(key.description ?? "") ||
        classes.some((type) => type.workings.includes(key)));
    if ((isEnumerable && typeof key === "string") || !(isWorkings || NOT_STATE.has(key))) {
      const kind = isEnumerable ? "enumerable" : "non-enumerable";
      fields.push({ key, kind, value: read(value, key) });
    }
  }
  return fields;
}

/** Data on the project's own prototypes, and getters there that read nothing of the instance. */
export function inheritedFields(value: object, classes: Class[], stored: string[]): Field[] {
  const fields: Field[] = [];
  for (const { prototype, code } of classes.filter(({ kind }) => kind === "other")) {
    for (const key of Reflect.ownKeys(prototype)) {
      const { get, set, value: data } = Reflect.getOwnPropertyDescriptor(prototype, key) ?? {};
      const isState = get ? ignoresInstance(get) : !set && !isCode(data);
      if (isState && !NOT_STATE.has(key) && !stored.includes(key as string)) {
        const isShadowed = Object.hasOwn(value, key) || fields.some((field) => field.key === key);
        if (!isShadowed && !libraryOf(get ?? code[0])) {
          fields.push({ key, kind: "inherited", value: read(value, key) });
        }
      }
    }
  }
  return fields;
}

/** What `Object.keys` lists. */
export function isOrdinary({ key, kind }: Field): boolean {
  return kind === "enumerable" && typeof key === "string";
}

/** A key of data must not spell a tag. */
export function escapedKey(key: string): string {
  return TAG.test(key) ? `!${key}` : key;
}

/** Ordinary fields keep their keys. Any other is labelled, and numbered if its label is taken. */
export function membersOf(fields: Field[]): Member[] {
  const members = fields
    .filter(isOrdinary)
    .map(({ key, value }): Member => [escapedKey(String(key)), value]);
  for (const { key, kind, value } of fields.filter((field) => !isOrdinary(field))) {
    const label = kind === "enumerable" ? String(key) : `${String(key)} (${kind})`;
    let free = label;
    for (let number = 2; members.some(([taken]) => taken === free); number++) {
      free = `${label} [${number}]`;
    }
    const why = "it is private state: capture what matters of its object, or mask it with a rule";
    members.push([free, kind === "private" ? unsupported(why) : value]);
  }
  return members;
}

function ignoresInstance(getter: Code): boolean {
  return !/\b(this|super)\b(?!\.constructor\.(?!name\b))/.test(sourceOf(getter));
}

function keysBesidesItems(value: object): (string | symbol)[] {
  if (types.isTypedArray(value)) {
    const bare = bareView(value);
    const { length } = bare;
    return length > LONG && looksLike(value, bare) ? [] : Reflect.ownKeys(value).slice(length);
  }
  if (!Array.isArray(value) && !types.isStringObject(value)) {
    return Reflect.ownKeys(value);
  }
  // Only a proxy can list keys in another order than indices, `length`, and the rest.
  if (types.isProxy(value)) {
    return Reflect.ownKeys(value).filter((key) => !/^(0|[1-9]\d{0,8}|length)$/.test(String(key)));
  }
  if (Array.isArray(value) && value.length > LONG && looksLike(value, new Array(value.length))) {
    return [];
  }
  const keys = Reflect.ownKeys(value);
  return keys.slice(keys.lastIndexOf("length") + 1);
}

/** `inspect` is the one public function that can list keys and leave out the indices. */
function looksLike(array: object, bare: object): boolean {
  const options = { showHidden: true, maxArrayLength: 0, depth: 0, customInspect: false };
  Object.setPrototypeOf(bare, Object.getPrototypeOf(array));
  return inspect(array, options) === inspect(bare, options);
}

/** The same items, with none of the properties and methods that a subclass may have changed. */
export function bareView(array: NodeJS.TypedArray): NodeJS.TypedArray {
  const slot = (key: PropertyKey) => Reflect.get(Uint8Array.prototype, key, array);
  const type = Reflect.get(globalThis, slot(Symbol.toStringTag));
  return slot("length") === 0
    ? new type()
    : new type(...["buffer", "byteOffset", "length"].map(slot));
}

function read(value: object, key: PropertyKey): unknown {
  try {
    return Reflect.get(value, key);
  } catch (error) {
    return unsupported(`reading it threw ${error}`);
  }
}
