/** Finds the state of an object that is in no property: in `#private` fields, or in a `WeakMap`. */

import { types } from "node:util";
import { type Class, type Code, isCode, sourceOf } from "./classes.ts";
import type { Field } from "./fields.ts";
import { Inspector } from "./inspector.ts";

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

/**
 * Each is named `#status`, or by the variable through which the class reaches the table.
 * `target` is `value`, or what stands behind it if it is a proxy.
 */
export function hiddenFields(value: object, target: object, classes: Class[]): Field[] {
  const others = classes.filter(({ kind }) => kind === "other");
  const mayHavePrivate = others.some((type) => placesOf(type).privateSource);
  const fields = mayHavePrivate ? Inspector.use((it) => it.privateFields(target)) : [];
  return others.flatMap((owner) => {
    const { privateSource, tables } = placesOf(owner);
    const entries = tables.flatMap(([name, lookUp]) =>
      [...new Set([value, target])].flatMap(lookUp).map((held) => [name, held] as const),
    );
    const declared = fields.filter(([name]) => privateSource.includes(name));
    return [...declared, ...entries].map(
      ([key, held]): Field => ({ key, kind: "private", value: held, owner }),
    );
  });
}

function placesOf(type: Class): Places {
  let known = places.get(type);
  if (known === undefined) {
    const source = type.code.map(sourceOf).join("\n");
    const tables = [...new Map(type.code.flatMap((code) => tablesOf(code, type, source)))];
    known = { privateSource: MAY_HAVE_PRIVATE.test(source) ? source : "", tables };
    places.set(type, known);
  }
  return known;
}

/** The tables that `code` uses with `this`, itself or through a function that it calls. */
function tablesOf(code: Code, type: Class, classSource: string): Table[] {
  const calls = [...sourceOf(code).matchAll(CALL_WITH_THIS)];
  const read = calls.length > 0 ? variablesOf(code, type) : () => undefined;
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
function variablesOf(code: Code, type?: Class): (path: string) => unknown {
  const scopes = [{ this: type?.prototype }, ...Inspector.use((it) => it.scopes(code))];
  return (path) => {
    // Of `this`, only the way to the class is followed: getters must not run on a prototype.
    const keys = /^this\.(?!constructor\.)/.test(path) ? ["this"] : path.split(".");
    try {
      const scope = scopes.find((variables) => Object.hasOwn(variables, keys[0] as string));
      return keys.reduce<unknown>((object, key) => Object(object)[key], scope);
    } catch {
      // The variable has no value yet.
      return undefined;
    }
  };
}
