/**
 * Takes a value that JSON lacks one step toward the typed forms of `docs/shards.md`.
 *
 * Nothing here uses `instanceof`: Jest's tests have their own `Map`, `Error` and `Object`.
 */

import { types } from "node:util";
import { bytesText } from "./bytes.ts";

type Member = [key: string, value: unknown];

const TAG =
  /^!+(bytes|complex|date|datetime|decimal|duration|enum|float|fraction|map|path|set|time|type|unsupported|uuid)$/;

/** A JSON object whose keys are final. Its values are converted in their turn. */
export class Members {
  readonly list: Member[];

  constructor(...lists: Member[][]) {
    this.list = lists.flat();
  }
}

export function tagged(tag: string, value: unknown): Members {
  return new Members([[tag, value]]);
}

/** The engine refuses this with its path, unless a rule masks it. */
export function unsupported(why: string): Members {
  return tagged("!unsupported", why.toWellFormed());
}

export function instance(type: string, ...fields: Member[][]): Members {
  return new Members([["!type", type]], ...fields);
}

export function convertObject(value: object): Members {
  const prototype = Object.getPrototypeOf(value);
  const classes = classesOf(value);
  const type = classes[0]?.name || "(anonymous)";
  const isIterator = typeof Reflect.get(value, "next") === "function" && isIterable(value);
  if (isIterator) {
    return unsupported("reading an iterator would use it up: capture `[...it]`");
  }
  if (prototype === null || (Object.getPrototypeOf(prototype) === null && type === "Object")) {
    return new Members(fields(value));
  }
  if (types.isNativeError(value) || classes.some(({ name }) => name === "Error")) {
    return convertError(value as Error, type);
  }
  if (types.isDate(value)) {
    return tagged("!datetime", dateText(value));
  }
  if (types.isMap(value) || types.isSet(value)) {
    const content = tagged(types.isMap(value) ? "!map" : "!set", [...value]);
    return type === "Map" || type === "Set"
      ? content
      : withAttributes(type, "items", content, value);
  }
  if (types.isRegExp(value)) {
    return instance("RegExp", Object.entries({ source: value.source, flags: value.flags }));
  }
  if (types.isUint8Array(value)) {
    return bytes(value);
  }
  if (types.isTypedArray(value)) {
    return instance(type, [["items", [...value]]]);
  }
  if (types.isDataView(value) || types.isAnyArrayBuffer(value)) {
    return instance(type, [
      ["bytes", bytes(types.isDataView(value) ? value : new DataView(value))],
    ]);
  }
  if (types.isBoxedPrimitive(value)) {
    return instance(type, [["value", value.valueOf()]]);
  }
  if (types.isPromise(value)) {
    return unsupported("a Promise cannot be captured: `await` it first");
  }
  return convertInstance(value, type, classes);
}

/** State that cannot be seen could change with the gate open, so such an instance is refused. */
function convertInstance(value: object, type: string, classes: Class[]): Members {
  const { toJSON } = value as { toJSON?: unknown };
  if (typeof toJSON === "function") {
    return instance(type, [["value", toJSON.call(value)]]);
  }
  if (Symbol.iterator in value) {
    return withAttributes(type, "items", [...(value as Iterable<unknown>)], value);
  }
  const own = fields(value);
  if (own.length === 0 || classes.some(hasPrivateMembers)) {
    const why = own.length === 0 ? "has no fields to read" : "has private members";
    return unsupported(`this ${type} ${why}: capture what matters of it, or give it a toJSON()`);
  }
  return instance(type, own);
}

/** The stack is left out: it holds this machine's paths, and moves with every edit. */
function convertError(error: Error, type: string): Members {
  const parts = ["cause", "errors", "error", "suppressed"].filter((key) => key in error);
  const named = ["name", "message", "stack", ...parts];
  const attributes = fields(error).filter(([key]) => !named.includes(key));
  return instance(
    type,
    [["message", error.message]],
    error.name === type || error.name === "Error" ? [] : [["name", error.name]],
    attributes.length > 0 ? [["attributes", new Members(attributes)]] : [],
    parts.map((key): Member => [key, Reflect.get(error, key)]),
  );
}

function withAttributes(type: string, key: string, content: unknown, value: object): Members {
  const own = fields(value);
  return instance(type, [[key, content]], own.length > 0 ? [["attributes", new Members(own)]] : []);
}

function fields(value: object): Member[] {
  return Object.keys(value).map((key) => [TAG.test(key) ? `!${key}` : key, field(value, key)]);
}

function field(value: object, key: string): unknown {
  try {
    return Reflect.get(value, key);
  } catch (error) {
    return unsupported(`reading it threw ${error}`);
  }
}

/** As Python spells the same moment in UTC. */
function dateText(date: Date): string {
  return Number.isNaN(date.getTime())
    ? "invalid"
    : date
        .toISOString()
        .replace(/(\.\d+)Z$/, (_, ms) => `${ms === ".000" ? "" : `${ms}000`}+00:00`);
}

function bytes(view: ArrayBufferView): Members {
  return tagged("!bytes", bytesText(Buffer.from(view.buffer, view.byteOffset, view.byteLength)));
}

function isIterable(value: object): boolean {
  return Symbol.iterator in value || Symbol.asyncIterator in value;
}

type Class = { name: string };

/** From the value's own class up to `Object`. A prototype that is no class's has no name. */
function classesOf(value: object): Class[] {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === null) {
    return [];
  }
  const own = Object.hasOwn(prototype, "constructor") ? prototype.constructor : undefined;
  return [typeof own === "function" ? own : { name: "" }, ...classesOf(prototype)];
}

const privacy = new WeakMap<Class, boolean>();

/** Only the source tells. The names are those that compilers give to a lowered `this.#name`. */
function hasPrivateMembers(type: Class): boolean {
  if (typeof type === "function" && !privacy.has(type)) {
    const source = Function.prototype.toString.call(type);
    privacy.set(type, /this\.#|_(class_?private_?field|private(Get|Add))/i.test(source));
  }
  return privacy.get(type) ?? false;
}
