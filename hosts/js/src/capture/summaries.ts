/** Finds the fields that an object's `toJSON()` or its iterator leaves out. */

import { types } from "node:util";
import { type Class, type Code, isCode, libraryOf, sourceOf } from "./classes.ts";
import type { Field } from "./fields.ts";

/** A private collection that holds just the items is the one thing that an iterator accounts for. */
export function notInItems(fields: Field[], items: unknown[]): Field[] {
  return fields.filter(({ kind, value }) => kind !== "private" || !holdsJust(value, items));
}

export function notInJson(fields: Field[], json: unknown, toJSON: Code, classes: Class[]): Field[] {
  const source = fields.length > 0 ? reachedSource(toJSON, classes) : "";
  const rest = fields.filter((field) => field.value !== toJSON && !isShown(field, json, source));
  if (rest.length === 0 || !libraryOf(toJSON)) {
    return rest;
  }
  // A library knows which of its fields matter. It knows nothing of those that others add.
  const code = [toJSON, ...classes.map((type) => type.code[0])];
  return rest.filter((field) =>
    field.owner ? !libraryOf(field.owner.code[0]) : !code.some((it) => isLibraryField(field, it)),
  );
}

function holdsJust(collection: unknown, items: unknown[]): boolean {
  if (!Array.isArray(collection) && !types.isSet(collection) && !types.isMap(collection)) {
    return false;
  }
  const isSame = (held: unknown, index: number) =>
    types.isMap(collection)
      ? Array.isArray(items[index]) && holdsJust(held, items[index])
      : Object.is(held, items[index]);
  const held = [...collection];
  return held.length === items.length && held.every(isSame);
}

function isShown({ key, kind, value }: Field, json: unknown, source: string): boolean {
  const isCopied = Object.hasOwn(Object(json), key) && Object.is(Object(json)[key], value);
  if (isCopied || typeof key === "symbol") {
    return isCopied;
  }
  if (kind === "private") {
    const start = key.startsWith("#") ? "" : "(?<![\\w$.])";
    return new RegExp(`${start}${escaped(key)}(?![\\w$])`).test(source);
  }
  // Of an object, `toJSON` may have read only a part, such as its length.
  return keysRead(source).includes(key) && (Object(value) !== value || isWithin(value, json));
}

function isWithin(part: unknown, json: unknown): boolean {
  const spread = (_key: string, value: unknown) =>
    types.isMap(value) ? Object.fromEntries(value) : types.isSet(value) ? [...value] : value;
  try {
    const [inner, outer] = [part, json].map((value) => JSON.stringify(value, spread));
    const forms = [inner, types.isMap(part) ? JSON.stringify([...part]) : inner];
    return forms.some((form) => form && outer?.includes(form.replace(/^\{(.+)\}$/, "$1")));
  } catch {
    return false;
  }
}

/** The source of `toJSON`, and of the methods and getters that it uses. */
function reachedSource(toJSON: Code, classes: Class[]): string {
  const reached = new Set([toJSON]);
  for (const code of reached) {
    for (const key of keysRead(sourceOf(code))) {
      const members = classes.map(({ prototype }) =>
        Reflect.getOwnPropertyDescriptor(prototype, key),
      );
      for (const member of key === "constructor" ? [] : members) {
        const used = member?.get ?? member?.value;
        if (isCode(used)) {
          reached.add(used);
        }
      }
    }
  }
  return [...reached].map(sourceOf).join("\n");
}

/** `{ password, ...rest } = this` names a field in order to leave it out, so it does not count. */
function keysRead(source: string): string[] {
  const reads = source.matchAll(/\b(?:this|super)\.([\w$]+)|\{([\w$,:\s]*)\}\s*=\s*this\b(?!\.)/g);
  return [...reads].flatMap(([, key, list]) => key ?? list?.match(/(?<=^\s*|,\s*)[\w$]+/g) ?? []);
}

const libraryFields = new WeakMap<Code, Map<string, boolean>>();

function isLibraryField({ key, kind }: Field, code: Code | undefined): boolean {
  const script = libraryOf(code);
  if (code === undefined || script === undefined) {
    return false;
  }
  // Object mappers put their own tables on the prototypes of a project's models.
  if (kind === "inherited") {
    return !script.url.startsWith("node:");
  }
  const name = escaped(typeof key === "symbol" ? (key.description ?? "") : key);
  let pattern = `\\.${name}\\s*=(?!=)|defineProperty\\(\\w+,\\s*["']${name}["']`;
  if (typeof key === "symbol") {
    pattern = `Symbol(\\.for)?\\(["']${name}["']`;
  } else if (script.url.startsWith("node:")) {
    return false;
  } else if (/^[$_]/.test(key)) {
    // A minifier puts such a key in a variable.
    pattern += `|["']${name}["']`;
  }
  const known = libraryFields.get(code) ?? new Map<string, boolean>();
  const isFound = known.get(pattern) ?? new RegExp(pattern).test(script.source());
  libraryFields.set(code, known.set(pattern, isFound));
  return isFound;
}

function escaped(text: string): string {
  return text.replace(/\W/g, "\\$&");
}
