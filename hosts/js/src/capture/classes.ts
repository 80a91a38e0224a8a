/** What a value's prototypes tell about it. Nothing here uses `instanceof`: Jest has its own realm. */

import { EventEmitter } from "node:events";
import { Inspector, type Script } from "./inspector.ts";

export type Code = (...parameters: unknown[]) => unknown;

export interface Class {
  /** Empty for a prototype that is no class's. */
  name: string;
  prototype: object;
  /**
   * `native` keeps its state in V8. `standard` is written in JavaScript, but its stored form is
   * known to be complete. The state of any `other` has to be looked for.
   */
  kind: "native" | "standard" | "other";
  /** The constructor, then the methods and accessors. */
  code: Code[];
  /** The keys under which a `standard` class keeps its workings in each instance. */
  workings: PropertyKey[];
}

/** With the arguments that make an empty one. jsdom and the like have their own of these. */
const STANDARD = new Map<string, unknown[]>([
  ["URL", ["a:"]],
  ["URLSearchParams", []],
  ["Headers", []],
  ["FormData", []],
  ["DOMException", []],
  ["EventEmitter", []],
]);

const classes = new WeakMap<object, Class>();
const sources = new WeakMap<Code, string>();
const origins = new WeakMap<Code, Script | undefined>();

/** From the value's own class up to `Object`. */
export function classesOf(value: object): Class[] {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === null) {
    return [];
  }
  const known = classes.get(prototype) ?? describe(prototype);
  classes.set(prototype, known);
  return [known, ...classesOf(prototype)];
}

export function sourceOf(code: Code): string {
  const source = sources.get(code) ?? Function.prototype.toString.call(code);
  sources.set(code, source);
  return source;
}

/** The script that holds `code`, if that is part of Node or of an installed package. */
export function libraryOf(code: Code | undefined): Script | undefined {
  if (code !== undefined && !origins.has(code)) {
    const script = Inspector.use((inspector) => inspector.scriptOf(code));
    origins.set(code, /^node:|[\\/]node_modules[\\/]/.test(script?.url ?? "") ? script : undefined);
  }
  return code && origins.get(code);
}

export function isNative(code: Code): boolean {
  // A bound function has no name here.
  return /^function [^(]+\(\) \{ \[native code\] \}$/.test(sourceOf(code));
}

function describe(prototype: object): Class {
  const own: unknown = Object.hasOwn(prototype, "constructor") ? prototype.constructor : undefined;
  const type = isCode(own) ? own : undefined;
  const bare = { name: type?.name ?? "", prototype, code: [], workings: [] };
  if (type !== undefined && isNative(type)) {
    return { ...bare, kind: "native" };
  }
  if (own === Buffer) {
    return { ...bare, kind: "standard" };
  }
  const empty = STANDARD.get(bare.name);
  if (type && empty && (own === EventEmitter || libraryOf(type))) {
    const keys = Reflect.ownKeys(Reflect.construct(type, empty));
    return { ...bare, kind: "standard", workings: keys.filter((key) => typeof key === "symbol") };
  }
  const members = Reflect.ownKeys(prototype).flatMap((key) =>
    Object.values(Reflect.getOwnPropertyDescriptor(prototype, key) ?? {}),
  );
  return { ...bare, kind: "other", code: [...new Set([type, ...members].filter(isCode))] };
}

export function isCode(value: unknown): value is Code {
  return typeof value === "function";
}
