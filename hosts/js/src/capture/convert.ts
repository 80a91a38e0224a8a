/**
 * Takes an object one step toward the typed forms of `docs/formats.md`.
 *
 * Invariant: a base class decides only how its own content is spelled. Whatever else the object
 * holds is stored beside that, or refused. `docs/values.md` lists the exceptions.
 */

import { types } from "node:util";
import { type Class, classesOf, isCode, isNative, libraryOf } from "./classes.ts";
import {
  bareView,
  type Field,
  inheritedFields,
  isOrdinary,
  membersOf,
  ownFields,
} from "./fields.ts";
import { hiddenFields } from "./hidden.ts";
import { Inspector } from "./inspector.ts";
import { Bytes, instance, type Member, Members, tagged, unsupported } from "./members.ts";
import { notInItems, notInJson } from "./summaries.ts";

/** What a built-in type holds. */
interface Content {
  members: Member[];
  /** The form when the object holds nothing else, if that is not the usual one. */
  alone?: Members | unknown[];
}

/** Collects texts that complete "nightward now also stores", for state that 0.4.0 dropped. */
export type NewlyKept = Set<string>;

const ERROR_PARTS = ["cause", "errors", "error", "suppressed"];
/** The stack is left out: it holds this machine's paths, and moves with every edit. */
const ERROR_KEYS = ["name", "message", "stack", ...ERROR_PARTS];

// Taken now, because fake timers replace `Date`.
const { getTime, toISOString } = Date.prototype;

export function convertObject(value: object, kept: NewlyKept): Members | unknown[] {
  const target = types.isProxy(value) ? behind(value) : value;
  if (target === undefined) {
    return unsupported("this Proxy may answer keys that it does not list: capture `{ ...it }`");
  }
  const isIterable = Symbol.iterator in value || Symbol.asyncIterator in value;
  if (isIterable && !Array.isArray(value) && isCode(Reflect.get(value, "next"))) {
    return unsupported("reading an iterator would use it up: capture `[...it]`");
  }
  if (types.isPromise(target)) {
    return unsupported("a Promise cannot be captured: `await` it first");
  }
  return new Conversion(value, target, kept).form();
}

class Conversion {
  readonly #value: object;
  readonly #target: object;
  readonly #kept: NewlyKept;
  readonly #classes: Class[];
  readonly #type: string;

  constructor(value: object, target: object, kept: NewlyKept) {
    this.#value = value;
    this.#target = target;
    this.#kept = kept;
    this.#classes = classesOf(value);
    this.#type = this.#classes[0]?.name || "(anonymous)";
  }

  form(): Members | unknown[] {
    const [value, classes, type] = [this.#value, this.#classes, this.#type];
    const content = builtInContent(value, type);
    if (content !== undefined) {
      return this.#builtIn(content);
    }
    if (types.isNativeError(value) || classes.some(({ name }) => name === "Error")) {
      return this.#error(value as Error);
    }
    const isPlain = classes.length === 0 || (classes.length === 1 && type === "Object");
    return isPlain ? new Members(this.#members(this.#fields())) : this.#instance();
  }

  #builtIn({ members, alone }: Content): Members | unknown[] {
    const value = this.#value;
    const isRewound = ({ key, value: index }: Field) => key === "lastIndex" && index === 0;
    const fields = this.#fields().filter((field) => !(types.isRegExp(value) && isRewound(field)));
    const isCollection = types.isMap(value) || types.isSet(value);
    if (fields.length > 0 && !(isCollection && alone === undefined)) {
      this.#kept.add("the properties of an array, a date or another built-in object");
    }
    if (this.#classes.some(overridesReading)) {
      this.#kept.add("what a built-in object holds, in place of what its subclass shows");
    }
    if (fields.length === 0 && alone !== undefined) {
      return alone;
    }
    const isArray = Array.isArray(value);
    const items: Member[] = isArray ? [["items", [...Array.prototype.values.call(value)]]] : [];
    return instance(this.#type, members, items, this.#attributes(fields));
  }

  #error(error: Error): Members {
    const type = this.#type;
    const isStoredBelow = ({ key, kind }: Field) =>
      kind !== "private" && ERROR_KEYS.includes(key as string);
    // As Zod does, a library may put its methods and its workings on each of its errors.
    const isWorkings = ({ key, kind, value }: Field) =>
      kind === "non-enumerable" &&
      (isCode(value) || (String(key).startsWith("_") && typeof value === "object")) &&
      libraryOf(this.#classes[0]?.code[0]) !== undefined;
    const fields = this.#fields(ERROR_KEYS).filter((it) => !isStoredBelow(it) && !isWorkings(it));
    return instance(
      type,
      [["message", error.message]],
      error.name === type || error.name === "Error" ? [] : [["name", error.name]],
      this.#attributes(fields),
      ERROR_PARTS.filter((key) => key in error).map(
        (key): Member => [key, Reflect.get(error, key)],
      ),
    );
  }

  #instance(): Members {
    const [value, type] = [this.#value, this.#type];
    const { toJSON } = value as { toJSON?: unknown };
    const base = this.#classes.find(({ kind, name }) => kind === "native" && name !== "Object");
    const isReadBy = (key: PropertyKey) =>
      base === undefined ||
      (key in base.prototype &&
        Reflect.get(base.prototype, key) === Reflect.get(Object.getPrototypeOf(value), key));
    if (isCode(toJSON) && isReadBy("toJSON")) {
      const json = toJSON.call(value);
      const fields = notInJson(this.#fields(), json, toJSON, this.#classes);
      if (fields.length > 0) {
        this.#kept.add("the fields that an object's toJSON() leaves out");
      }
      return instance(type, [["value", json]], this.#attributes(fields));
    }
    if (Symbol.iterator in value && isReadBy(Symbol.iterator)) {
      const items = [...(value as Iterable<unknown>)];
      return instance(
        type,
        [["items", items]],
        this.#attributes(notInItems(this.#fields(), items)),
      );
    }
    if (base !== undefined) {
      return unsupported(`what a ${base.name} holds cannot be read: capture what matters of it`);
    }
    const fields = this.#fields();
    const isPrivate = fields.some(({ kind }) => kind === "private");
    if (isPrivate || !fields.some(isOrdinary)) {
      const why = isPrivate ? "has private members" : "has no fields to read";
      return unsupported(`this ${type} ${why}: capture what matters of it, or give it a toJSON()`);
    }
    return instance(type, this.#members(fields));
  }

  /** `stored` are inherited keys that the caller reads itself. */
  #fields(stored: string[] = []): Field[] {
    const [value, classes] = [this.#value, this.#classes];
    const own = ownFields(value, classes);
    if (classes.every(({ kind }) => kind !== "other")) {
      return own;
    }
    const hidden = hiddenFields(value, this.#target, classes);
    return [...own, ...inheritedFields(value, classes, stored), ...hidden];
  }

  #attributes(fields: Field[]): Member[] {
    return fields.length > 0 ? [["attributes", new Members(this.#members(fields))]] : [];
  }

  #members(fields: Field[]): Member[] {
    for (const { kind } of fields.filter((field) => !isOrdinary(field))) {
      this.#kept.add(kind === "enumerable" ? "properties with symbol keys" : `${kind} properties`);
    }
    return membersOf(fields);
  }
}

/** Read with the base's own methods, since a subclass may have changed what it shows. */
function builtInContent(value: object, type: string): Content | undefined {
  if (Array.isArray(value)) {
    return { members: [], alone: value };
  }
  if (types.isDate(value)) {
    return bare("value", tagged("!datetime", dateText(value)));
  }
  if (types.isMap(value) || types.isSet(value)) {
    const items = types.isMap(value)
      ? tagged("!map", [...Map.prototype.entries.call(value)])
      : tagged("!set", [...Set.prototype.values.call(value)]);
    return type === "Map" || type === "Set"
      ? bare("items", items)
      : { members: [["items", items]] };
  }
  if (types.isRegExp(value)) {
    const { source, flags } = new RegExp(value);
    const members = Object.entries({ source, flags });
    return { members, alone: instance("RegExp", members) };
  }
  if (types.isUint8Array(value)) {
    return bare("bytes", bytes(bareView(value)));
  }
  if (types.isTypedArray(value)) {
    return { members: [["items", [...bareView(value)]]] };
  }
  if (types.isDataView(value) || types.isAnyArrayBuffer(value)) {
    const view = types.isDataView(value) ? value : new DataView(value);
    const [buffer, start, length] = ["buffer", "byteOffset", "byteLength"].map((key) =>
      Reflect.get(DataView.prototype, key, view),
    );
    return { members: [["bytes", bytes(new Uint8Array(buffer, start, length))]] };
  }
  return types.isBoxedPrimitive(value) ? { members: [["value", unboxed(value)]] } : undefined;
}

function bare(key: string, form: Members): Content {
  return { members: [[key, form]], alone: form };
}

function overridesReading({ kind, prototype }: Class): boolean {
  const keys = [Symbol.iterator, "valueOf", "toISOString", "source", "flags"];
  return kind === "other" && keys.some((key) => Object.hasOwn(prototype, key));
}

function unboxed(value: object): unknown {
  const boxes = [
    [types.isNumberObject, Number],
    [types.isStringObject, String],
    [types.isBooleanObject, Boolean],
    [types.isSymbolObject, Symbol],
  ] as const;
  const [, box] = boxes.find(([isBox]) => isBox(value)) ?? [undefined, BigInt];
  return Reflect.apply(box.prototype.valueOf, value, []);
}

/** What a proxy stands for. None, if it makes up answers but leaves the list of keys as it is. */
function behind(proxy: object): object | undefined {
  const { target, handler } = Inspector.use((inspector) => inspector.proxyParts(proxy));
  const { get, ownKeys } = handler as Record<string, unknown>;
  if (isCode(get) && !isNative(get) && ownKeys === undefined) {
    // Libraries such as Vue wrap an object that has content in order to watch it.
    const hasContent = Symbol.iterator in target || Reflect.ownKeys(target).length > 0;
    if (!hasContent || !libraryOf(get)) {
      return undefined;
    }
  }
  return types.isProxy(target) ? behind(target) : target;
}

/** As Python spells the same moment in UTC. */
function dateText(date: Date): string {
  return Number.isNaN(getTime.call(date))
    ? "invalid"
    : toISOString
        .call(date)
        .replace(/(\.\d+)Z$/, (_, ms) => `${ms === ".000" ? "" : `${ms}000`}+00:00`);
}

function bytes(view: ArrayBufferView): Members {
  return new Bytes(Buffer.from(view.buffer, view.byteOffset, view.byteLength));
}
