/** Parses a source file, and sees through what does not run: types, quotes and layout. */

import { extname } from "node:path";
import { type ParserPlugin, parse } from "@babel/parser";
import type { Function as FunctionNode, JSXElement, Node, Program } from "@babel/types";
import { isScript } from "./endings.ts";

const FUNCTIONS = new Set([
  "ArrowFunctionExpression",
  "ClassMethod",
  "ClassPrivateMethod",
  "FunctionDeclaration",
  "FunctionExpression",
  "ObjectMethod",
]);
const TYPES = new Set([
  "TSDeclareFunction",
  "TSDeclareMethod",
  "TSIndexSignature",
  "TSInterfaceDeclaration",
  "TSNamespaceExportDeclaration",
  "TSTypeAliasDeclaration",
]);

export function isTypeScript(path: string): boolean {
  return extname(path).includes("ts");
}

/** Throws a `SyntaxError` that has a `loc`. */
export function parseFile(source: string, path: string): Program {
  if (!isScript(path)) {
    throw new Error("not a JavaScript or TypeScript file");
  }
  const plugins: ParserPlugin[] = ["decorators", "decoratorAutoAccessors"];
  if (isTypeScript(path)) {
    plugins.push(["typescript", { dts: /\.d\.[cm]?ts$/.test(path) }]);
  }
  // In the others, `<T>x` is a cast.
  if (!isTypeScript(path) || path.endsWith("x")) {
    plugins.push("jsx");
  }
  // Recovery lets through what depends on the compiler's options, such as a parameter's decorator.
  return parse(source, { sourceType: "unambiguous", errorRecovery: true, plugins }).program;
}

export function isNode(value: unknown): value is Node {
  return typeof value === "object" && value !== null && "type" in value;
}

export function isFunction(node: Node): node is FunctionNode {
  return FUNCTIONS.has(node.type);
}

/** Whether the compiler drops all of `node`. */
export function isOnlyType(node: Node): boolean {
  const flags = node as { declare?: boolean; importKind?: string; exportKind?: string };
  if (flags.declare || flags.importKind === "type" || flags.exportKind === "type") {
    return true;
  }
  switch (node.type) {
    case "ImportDeclaration":
      return node.specifiers.length > 0 && node.specifiers.every(isOnlyType);
    case "ExportNamedDeclaration":
      if (node.source && node.specifiers.length === 0) {
        return false;
      }
      return node.declaration ? isOnlyType(node.declaration) : node.specifiers.every(isOnlyType);
    case "ExportDefaultDeclaration":
      return isOnlyType(node.declaration);
    case "TSModuleDeclaration":
      return !node.body || isOnlyType(node.body);
    case "TSModuleBlock":
      return node.body.every(isOnlyType);
    case "ClassProperty":
    case "ClassAccessorProperty":
      return Boolean(node.abstract);
    case "Identifier":
      return node.name === "this";
    default:
      return TYPES.has(node.type);
  }
}

/** `x`, for `x as T`, `x!` and the `{x}` of JSX. */
export function unwrapped(node: Node): Node {
  switch (node.type) {
    case "JSXExpressionContainer":
    case "TSAsExpression":
    case "TSInstantiationExpression":
    case "TSNonNullExpression":
    case "TSSatisfiesExpression":
    case "TSTypeAssertion":
      return unwrapped(node.expression);
    default:
      return node;
  }
}

/** The text of a string, in any quotes. */
export function textOf(node: Node): string | undefined {
  if (node.type === "TemplateLiteral" && node.expressions.length === 0) {
    return node.quasis[0]?.value.cooked;
  }
  return node.type === "StringLiteral" ? node.value : undefined;
}

/** The name that a key spells, however it is quoted. */
export function keyName(key: Node, isComputed = false): string | undefined {
  if (key.type === "PrivateName") {
    return `#${key.id.name}`;
  }
  if (key.type === "Identifier" && !isComputed) {
    return key.name;
  }
  return key.type === "NumericLiteral" ? String(key.value) : textOf(key);
}

/** With text as the compiler joins it, so that wrapping lines and `{" "}` change nothing. */
export function jsxChildren(children: JSXElement["children"]): (Node | string)[] {
  const joined: (Node | string)[] = [];
  for (const child of children.map(unwrapped)) {
    const text = child.type === "JSXText" ? jsxText(child.value) : textOf(child);
    if (text === "" || child.type === "JSXEmptyExpression") {
      continue;
    }
    const continuesText = text !== undefined && typeof joined.at(-1) === "string";
    joined.push(continuesText ? `${joined.pop()}${text}` : (text ?? child));
  }
  return joined;
}

function jsxText(text: string): string {
  const lines = text.split(/[ \t]*[\r\n][ \t\r\n]*/);
  return lines.filter((line) => line !== "").join(" ");
}
