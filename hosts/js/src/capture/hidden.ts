/** Finds the state of an object that is in no property: in `#private` fields, or in a `WeakMap`. */

import { types } from "node:util";
import { type Class, type Code, isCode, sourceOf } from "./classes.ts";
import { Inspector } from "./inspector.ts";

export interface Hidden {
  /** `#status`, or the variable through which the class reaches the table. */
  name: string;
  value: unknown;
}

/** Gives what a table outside the object holds about it: one value, or none. */
type Table = [name: string, lookUp: (value: object) => unknown[]];

interface Places {
  /** The class's source, if it may declare private fields. */
  privateSource: string;
  tables: Table[];
}

const MAY_HAVE_PRIVATE = /\.#|#[\p{ID_Continue}$]+\s*[=;}\n]/u;
const PATH = /(?<![\w$.#])[A-Za-z_$][\w$]*(?:\.#?[\w$]+)*/g;
/** Such as `secrets.get(this)`, or `__privateGet(this, _status)` from a compiler. */
const CALL_WITH_THIS =
  /(?<![\w$.#])([\w$.#]+)\)?\(\s*((?:[\w$.]+,\s*)*(?:_?this\d*|self|that)(?:,\s*[\w$.]+)*)\s*[,)]/g;

const places = new WeakMap<Class, Places>();

/** `target` is `value`, or what stands behind it if it is a proxy. */
export function hiddenState(value: object, target: object, classes: Class[]): Hidden[] {
  const found = classes.filter(({ kind }) => kind === "other").map(placesOf);
  const source = found.map(({ privateSource }) => privateSource).join("");
  const fields = source ? Inspector.use((inspector) => inspector.privateFields(target)) : [];
  const entries = found
    .flatMap(({ tables }) => tables)
    .flatMap(([name, lookUp]) =>
      [...new Set([value, target])].flatMap(lookUp).map((value) => ({ name, value })),
    );
  // The others are those of a standard base, such as `URL`.
  const declared = fields.filter(([name]) => source.includes(name));
  return [...declared.map(([name, value]) => ({ name, value })), ...entries];
}

function placesOf(type: Class): Places {
  let known = places.get(type);
  if (known === undefined) {
    const source = type.code.map(sourceOf).join("\n");
    const tables = [...new Map(type.code.flatMap((code) => tablesOf(code, source)))];
    known = { privateSource: MAY_HAVE_PRIVATE.test(source) ? source : "", tables };
    places.set(type, known);
  }
  return known;
}

/** The tables that `code` uses with `this`, itself or through a function that it calls. */
function tablesOf(code: Code, classSource: string): Table[] {
  const calls = [...sourceOf(code).matchAll(CALL_WITH_THIS)];
  const read = calls.length > 0 ? variablesOf(code) : () => undefined;
  return calls.flatMap(([, callee = "", parameters = ""]): Table[] => {
    const owner = withoutMethod(callee);
    if (/\.#[\w$]+\.get$/.test(callee)) {
      // A table in a private field cannot be asked.
      return [[owner, () => [undefined]]];
    }
    const helper = read(callee);
    const direct = [owner, ...parameters.split(/,\s*/)].flatMap((name) =>
      asTable(name, read(name), classSource),
    );
    return isCode(helper) ? [...direct, ...helperTables(callee, helper)] : direct;
  });
}

function helperTables(name: string, helper: Code): Table[] {
  const source = sourceOf(helper);
  const owners = (source.match(PATH) ?? []).filter((path) => withoutMethod(path) !== path);
  const read = owners.length > 0 ? variablesOf(helper) : () => undefined;
  const tables = owners.map(withoutMethod).flatMap((path) => asTable(name, read(path), source));
  return tables.length > 0
    ? [[name, (key) => tables.flatMap(([, ask]) => ask(key)).slice(-1)]]
    : [];
}

function asTable(name: string, table: unknown, source: string): Table[] {
  if (types.isWeakMap(table) || types.isMap(table)) {
    return [[name, (key) => (table.has(key) ? [table.get(key)] : [])]];
  }
  // Compilers also put each instance of a class that has private methods in a set.
  if (types.isWeakSet(table) && source.includes(`${name}.has(`)) {
    return [[name, (key) => (table.has(key) ? [true] : [])]];
  }
  return [];
}

function withoutMethod(path: string): string {
  return path.replace(/\.(get|set|has|add)$/, "");
}

/** Reads a path such as `state.secrets` as `code` would. */
function variablesOf(code: Code): (path: string) => unknown {
  const scopes = Inspector.use((inspector) => inspector.scopes(code));
  return (path) => {
    const keys = path.split(".");
    try {
      const scope = scopes.find((variables) => (keys[0] as string) in variables);
      return keys.reduce<unknown>((object, key) => Object(object)[key], scope);
    } catch {
      // The variable has no value yet.
      return undefined;
    }
  };
}
