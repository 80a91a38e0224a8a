/** Keeps probes out of `toString()`, since pages and workers are built from the text of functions. */

import { Script } from "node:vm";
import { NOT_COVERED, PROBE } from "./protocol.ts";

const CALLS = `(?:globalThis\\.${PROBE}\\?\\.\\(\\d+\\)[,;]\\s*)+`;
const PROBES = new RegExp(`(?:${NOT_COVERED.replaceAll("*", "\\*")}\\s*)?${CALLS}`, "g");
const ARROW_PROBES = new RegExp(`(?<==>[\\s(]*)\\(${CALLS}`, "g");
const HIDES = Symbol.for("nightward.hidesProbes");

export function hideProbes({ prototype }: FunctionConstructor): void {
  // Without isolation, each test file of a worker comes here.
  if (Reflect.get(prototype.toString, HIDES) === undefined) {
    prototype.toString = new Proxy(prototype.toString, {
      get: (target, key) => key === HIDES || Reflect.get(target, key),
      apply: (target, self) => withoutProbes(Reflect.apply(target, self, [])),
    });
  }
}

export function withoutProbes(source: string): string {
  if (!source.includes(PROBE)) {
    return source;
  }
  let text = source;
  for (const { index, 0: opening } of [...source.matchAll(ARROW_PROBES)].reverse()) {
    const [before, rest] = [text.slice(0, index), text.slice(index + opening.length)];
    const needsParentheses = rest.startsWith("{") && !before.trimEnd().endsWith("(");
    const end = needsParentheses ? undefined : endOfExpression(rest);
    if (end !== undefined) {
      text = before + rest.slice(0, end) + rest.slice(end + 1);
    }
  }
  return text.replace(PROBES, "");
}

/** The `)` after the one expression that `text` starts with. The text is compiled, and never run. */
function endOfExpression(text: string): number | undefined {
  for (const { index } of text.matchAll(/\)/g)) {
    const privates = [...new Set(text.match(/(?<=\.)#[\w$]+/g))].join(";");
    try {
      new Script(`class A { ${privates}; async m() { ({ [${text.slice(0, index)}]: 0 }) } }`);
      return index;
    } catch {}
  }
  return undefined;
}
