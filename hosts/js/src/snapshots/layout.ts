/**
 * Reads the text of a snapshot as data, so that a review can name paths.
 *
 * The text already obeys every property matcher and serializer, but its strings are not escaped.
 * So the value says what to expect, and a part becomes data only where the text is just that.
 * Any other part stays text. Different texts therefore never give the same data.
 */

import { types } from "node:util";
import { instance, type Member, type Members } from "../capture/members.ts";

export type Step = string | number;

/** Called for each part that stays text. */
export type ReadText = (text: string, value: unknown, path: Step[]) => unknown;

export const PRINTED = "Printed";

const INDENT = "  ";
const DEEPEST = 100;
const NO_MATCH = Symbol("no match");

// Taken now, because fake timers replace `Date`.
const { getTime, toISOString } = Date.prototype;

export function printed(text: string, ...more: Member[]): Members {
  const shown: Member = text.isWellFormed() ? ["text", text] : ["escaped", JSON.stringify(text)];
  return instance(PRINTED, [shown], more);
}

export function read(text: string, value: unknown, readText: ReadText): unknown {
  return new Reader(text, readText).part(value, [], 0, "");
}

class Reader {
  readonly #text: string;
  readonly #readText: ReadText;
  #at = 0;

  constructor(text: string, readText: ReadText) {
    this.#text = text;
    this.#readText = readText;
  }

  /** Reads up to and over `end`. An empty `end` is that of the whole text. */
  part(value: unknown, path: Step[], depth: number, end: string): unknown {
    const start = this.#at;
    const data = depth > DEEPEST ? NO_MATCH : this.#data(value, path, depth);
    if (data !== NO_MATCH && (end ? this.#skip(end) : this.#at === this.#text.length)) {
      return data;
    }
    const stop = this.#endOfText(start, depth, end);
    if (stop < 0) {
      return NO_MATCH;
    }
    this.#at = stop + end.length;
    return this.#readText(this.#text.slice(start, stop), value, path);
  }

  /** A text of several lines may be cut in the wrong place, which loses nothing. */
  #endOfText(start: number, depth: number, end: string): number {
    if (end !== ",\n") {
      return end ? this.#text.indexOf(end, start) : this.#text.length;
    }
    const [own, outer] = [INDENT.repeat(depth), INDENT.repeat(depth - 1)];
    const next = new RegExp(`,\\n(?:${own}(?![\\s)\\]}>]|</|/>)|${outer}[\\]}])`, "g");
    next.lastIndex = start;
    return next.exec(this.#text)?.index ?? -1;
  }

  #data(value: unknown, path: Step[], depth: number): unknown {
    if (typeof value === "string") {
      const text = value.replace(/\r\n?/g, "\n");
      const isThere = this.#skip(`"${text}"`) || this.#skip(`"${escaped(text)}"`);
      return isThere && text.isWellFormed() ? text : NO_MATCH;
    }
    if (value == null || typeof value === "number" || typeof value === "boolean") {
      return this.#skip(Object.is(value, -0) ? "-0" : String(value)) ? value : NO_MATCH;
    }
    try {
      return typeof value === "object" ? this.#object(value, path, depth) : NO_MATCH;
    } catch {
      // A getter, which a custom serializer may have had no need of.
      return NO_MATCH;
    }
  }

  #object(value: object, path: Step[], depth: number, isFromJson = false): unknown {
    if (types.isDate(value)) {
      return this.#skip(toISOString.call(value)) ? new Date(getTime.call(value)) : NO_MATCH;
    }
    if (!isFromJson && "toJSON" in value && typeof value.toJSON === "function") {
      const json: unknown = value.toJSON();
      const isObject = typeof json === "object" && json !== null;
      return isObject ? this.#object(json, path, depth, true) : this.#data(json, path, depth);
    }
    const item = (each: unknown, ...steps: Step[]) =>
      this.part(each, [...path, ...steps], depth + 1, ",\n");
    if (Array.isArray(value)) {
      this.#skip("Array ");
      return this.#list("[", "]", [...value], depth, item);
    }
    // In the snapshot's order, which the usual forms of a `Set` and a `Map` would not keep.
    if (types.isSet(value)) {
      const items = this.#list("Set {", "}", [...value], depth, (each, index) =>
        item(each, "!items", index),
      );
      return items === NO_MATCH ? items : instance("Set", [["!items", items]]);
    }
    if (types.isMap(value)) {
      const entries = this.#list("Map {", "}", [...value], depth, ([key, each], index) => {
        const readKey = this.part(key, [...path, "!entries", index, 0], depth + 1, " => ");
        const readValue = readKey === NO_MATCH ? readKey : item(each, "!entries", index, 1);
        return readValue === NO_MATCH ? readValue : [readKey, readValue];
      });
      return entries === NO_MATCH ? entries : instance("Map", [["!entries", entries]]);
    }
    return this.#record(value, depth, item);
  }

  #record(value: object, depth: number, item: (each: unknown, key: string) => unknown): unknown {
    const type = (typeof value.constructor === "function" && value.constructor.name) || "Object";
    const keys = Object.keys(value).sort();
    const isAwkward = (key: string) => key.startsWith("!") || !key.isWellFormed();
    if (type === PRINTED || keys.some(isAwkward)) {
      return NO_MATCH;
    }
    if (!this.#skip(`${type} `) && type !== "Object") {
      return NO_MATCH;
    }
    const members = this.#list("{", "}", keys, depth, (key) => {
      const isThere = this.#skip(`"${key}": `) || this.#skip(`"${escaped(key)}": `);
      const data = isThere ? item(Reflect.get(value, key), key) : NO_MATCH;
      return data === NO_MATCH ? data : [key, data];
    }) as Member[] | typeof NO_MATCH;
    if (members === NO_MATCH) {
      return members;
    }
    return type === "Object" ? Object.fromEntries(members) : instance(type, members);
  }

  #list<Item>(
    opener: string,
    closer: string,
    items: Item[],
    depth: number,
    readItem: (item: Item, index: number) => unknown,
  ): unknown[] | typeof NO_MATCH {
    if (items.length === 0) {
      return this.#skip(opener + closer) ? [] : NO_MATCH;
    }
    if (!this.#skip(`${opener}\n`)) {
      return NO_MATCH;
    }
    const read: unknown[] = [];
    for (const [index, item] of items.entries()) {
      const data = this.#skip(INDENT.repeat(depth + 1)) ? readItem(item, index) : NO_MATCH;
      if (data === NO_MATCH) {
        return data;
      }
      read.push(data);
    }
    return this.#skip(INDENT.repeat(depth) + closer) ? read : NO_MATCH;
  }

  #skip(expected: string): boolean {
    const isThere = this.#text.startsWith(expected, this.#at);
    this.#at += isThere ? expected.length : 0;
    return isThere;
  }
}

/** As with the option `escapeString`. */
function escaped(text: string): string {
  return text.replace(/["\\]/g, "\\$&");
}
