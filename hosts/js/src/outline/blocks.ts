/** What a statement holds: blocks of further statements, or just one function. */

import type { Function as FunctionNode, Node } from "@babel/types";
import { partsOf } from "./parts.ts";
import { isFunction, unwrapped } from "./syntax.ts";

export interface Block {
  /** Part of the fingerprint of each statement in it. */
  kind: string;
  /** A list, or one statement, which may be a list in braces. */
  body: Node[] | Node;
}

export function blocksOf(node: Node): Block[] {
  switch (node.type) {
    case "IfStatement":
      return present({ if: node.consequent, [elseKind(node.alternate)]: node.alternate });
    case "TryStatement":
      return present({ try: node.block, catch: node.handler?.body, finally: node.finalizer });
    case "SwitchStatement":
      // With its label, since statements can move between cases and keep their order.
      return node.cases.map(({ test, consequent }) => ({
        kind: JSON.stringify(["case", test && partsOf(test).tokens]),
        body: consequent,
      }));
    case "DoWhileStatement":
    case "ForInStatement":
    case "ForOfStatement":
    case "ForStatement":
    case "WhileStatement":
    case "WithStatement":
      return [{ kind: "loop", body: node.body }];
    case "BlockStatement":
    case "StaticBlock":
    case "TSModuleBlock":
      return [{ kind: "block", body: node.body }];
    // A label must stay right before its loop, so the two are one statement.
    case "LabeledStatement":
    case "TSModuleDeclaration":
      return node.body ? blocksOf(node.body) : [];
    case "ExportNamedDeclaration":
      return node.declaration ? blocksOf(node.declaration) : [];
    default:
      return [];
  }
}

/** The branches of a chain are all at one depth, so a new `else if` moves no later one. */
export function inside(outer: string[], { kind }: Block): string[] {
  const isBranch = kind === "if" || kind === "else" || kind === "else if";
  return [...(isBranch && outer.at(-1) === "else if" ? outer.slice(0, -1) : outer), kind];
}

/** The function that `node` does nothing but define, as `export const f = () => {}` does. */
export function soleFunction(start: Node): FunctionNode | undefined {
  const node = unwrapped(start);
  switch (node.type) {
    case "ExportDefaultDeclaration":
    case "ExportNamedDeclaration":
      return node.declaration ? soleFunction(node.declaration) : undefined;
    case "VariableDeclaration": {
      const [first, second] = node.declarations;
      return first?.init && !second ? soleFunction(first.init) : undefined;
    }
    case "ClassAccessorProperty":
    case "ClassPrivateProperty":
    case "ClassProperty":
      return node.value ? soleFunction(node.value) : undefined;
    default:
      return isFunction(node) ? node : undefined;
  }
}

function elseKind(body?: Node | null): string {
  const sole = body?.type === "BlockStatement" && body.body.length === 1 ? body.body[0] : body;
  return sole?.type === "IfStatement" ? "else if" : "else";
}

function present(bodies: Record<string, Node | null | undefined>): Block[] {
  return Object.entries(bodies).flatMap(([kind, body]) => (body ? [{ kind, body }] : []));
}
