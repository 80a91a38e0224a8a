/** Puts probes into a source file before any compiler sees it. No line moves. */

import type { Node } from "@babel/types";
import MagicString from "magic-string";
import { type Site, statementsOf } from "../outline/statements.ts";
import { NOT_COVERED, PROBE, type RequestedFile } from "./protocol.ts";

const COVERAGE_HINT = /^\s*(istanbul|[cv]8|node:coverage)\s+ignore\s/;

/** Throws if the source cannot be parsed, or has no statement at a requested position. */
export function withProbes(source: string, { path, positions, first }: RequestedFile) {
  const numbers = new Map(positions.map((position, index) => [String(position), first + index]));
  const missing = new Set(positions.filter(Array.isArray).map(String));
  const calls = new Map<Site, string[]>();
  for (const { line, column, site } of statementsOf(source, path)) {
    missing.delete(`${line},${column}`);
    for (const number of [numbers.get(`${line},${column}`), numbers.get(`${line}`)]) {
      if (number !== undefined) {
        // Optional, since code may also run where no test does, as in `globalSetup`.
        calls.set(site, [...(calls.get(site) ?? []), `globalThis.${PROBE}?.(${number})`]);
      }
    }
  }
  if (missing.size > 0) {
    throw new Error(`${path} has no statement at ${[...missing].join(" ")}`);
  }
  const text = new MagicString(source);
  for (const [site, list] of calls) {
    insert(text, site, list.join(", "));
  }
  return { code: text.toString(), map: text.generateMap({ hires: true, source: path }) };
}

/** Outer statements come first, so what closes an inner one goes before what is already there. */
function insert(text: MagicString, { kind, node }: Site, call: string): void {
  const [start, end] = [node.start ?? 0, node.end ?? 0];
  const statement = `${NOT_COVERED} ${call};`;
  const operand = kind === "alone" ? operandOf(node) : undefined;
  if (operand) {
    prefix(text, operand.start ?? 0, `${call}, `);
  } else if (kind === "value") {
    prefix(text, start, `(${call}, `).prependLeft(end, ")");
  } else if (kind === "alone") {
    text.appendRight(start, `{${statement}`).prependLeft(end, "}");
  } else if (kind === "empty") {
    const hasDirective = node.type === "BlockStatement" && node.directives.length > 0;
    text.appendRight(end - 1, hasDirective ? `;${statement}` : statement);
  } else {
    // A hint must stay with its statement, and may follow one that has no semicolon.
    const hint = node.leadingComments?.find((comment) => COVERAGE_HINT.test(comment.value));
    text.appendRight(hint?.start ?? start, hint ? `;${statement}` : statement);
  }
}

/** The longer expression maps to where the original starts, which is where coverage counts it. */
function prefix(text: MagicString, start: number, code: string): MagicString {
  return text.update(start, start + 1, code + text.original[start]);
}

/** The expression that a statement starts by evaluating, if a comma may come before it. */
function operandOf(node: Node): Node | null | undefined {
  switch (node.type) {
    case "ReturnStatement":
    case "ThrowStatement":
      return node.argument;
    case "ExpressionStatement":
      return node;
    case "IfStatement":
      return node.test;
    default:
      return undefined;
  }
}
