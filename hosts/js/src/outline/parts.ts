/** Takes one statement apart: its own tokens, the names that it reads, and what is nested in it. */

import type { Node } from "@babel/types";
import { dottedName, targetName } from "./names.ts";
import {
  isFunction,
  isNode,
  isOnlyType,
  jsxChildren,
  keyName,
  textOf,
  unwrapped,
} from "./syntax.ts";

/** A function or a class's member, which has statements of its own. */
export interface Nested {
  node: Node;
  /** What leads to it, as `api` and `get` do in `const api = { get() {} }`. */
  names: string[];
  isCallback: boolean;
}

export interface Parts {
  tokens: unknown[];
  reads: Set<string>;
  nested: Nested[];
}

interface Pending {
  value: unknown;
  names: string[];
  /** The function that it is passed to. */
  callee?: string;
  /** It is declared or assigned here, so it is not read. */
  isTarget?: boolean;
}

const NOT_RUN = new Set([
  ...["type", "start", "end", "loc", "range", "extra", "shorthand", "method"],
  ...["leadingComments", "innerComments", "trailingComments"],
  ...["closingElement", "closingFragment", "selfClosing"],
  ...["typeAnnotation", "returnType", "typeParameters", "typeArguments", "superTypeParameters"],
  ...["implements", "accessibility", "readonly", "override", "abstract", "definite", "declare"],
  ...["importKind", "exportKind"],
]);
const TARGETS = new Set(["id", "params", "param", "local", "exported", "label", "imported"]);
/** The fields that hold statements, or a function's body. */
const BLOCKS: Partial<Record<Node["type"], string[]>> = {
  CatchClause: ["body"],
  DoWhileStatement: ["body"],
  ForInStatement: ["body"],
  ForOfStatement: ["body"],
  ForStatement: ["body"],
  IfStatement: ["consequent", "alternate"],
  StaticBlock: ["body"],
  BlockStatement: ["body"],
  SwitchCase: ["consequent"],
  TryStatement: ["block", "finalizer"],
  TSModuleBlock: ["body"],
  WhileStatement: ["body"],
  WithStatement: ["body"],
};

/** `own` is the function whose header `root` is. Any other function is nested. */
export function partsOf(root: Node, own?: Node): Parts {
  const parts: Parts = { tokens: [], reads: new Set(), nested: [] };
  // No recursion, because a long sum is as deep as it is long.
  const pending: Pending[] = [{ value: root, names: [] }];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    for (const child of visit(next, own, parts).reverse()) {
      pending.push(child);
    }
  }
  return parts;
}

function visit(at: Pending, own: Node | undefined, parts: Parts): Pending[] {
  const { value, names, callee } = at;
  if (Array.isArray(value)) {
    const items = value.filter((item) => !(isNode(item) && isOnlyType(item)));
    parts.tokens.push([items.length]);
    return items.map((item) => ({ ...at, value: item }));
  }
  if (!isNode(value)) {
    parts.tokens.push(typeof value === "number" ? ["number", String(value)] : value);
    return [];
  }
  const node = unwrapped(value);
  const text = textOf(node);
  if (text !== undefined) {
    parts.tokens.push(["text", text]);
    return [];
  }
  parts.tokens.push([node.type]);
  if (isFunction(node) && node !== own) {
    const path = withName(names, node);
    const isCallback = callee !== undefined && node.type !== "ObjectMethod";
    parts.nested.push({ node, names: path.length > 0 ? path : [callee ?? "function"], isCallback });
    return [];
  }
  if (node.type === "ClassBody") {
    for (const member of node.body.filter((member) => !isOnlyType(member))) {
      parts.nested.push({ node: member, names, isCallback: false });
    }
    return [];
  }
  if ((node.type === "Identifier" || node.type === "JSXIdentifier") && !at.isTarget) {
    parts.reads.add(node.name);
  }
  return fieldsOf(node, at, parts);
}

function fieldsOf(node: Node, at: Pending, parts: Parts): Pending[] {
  const fields = ownFields(node);
  if ("key" in node) {
    const name = keyName(node.key, "computed" in node && node.computed);
    if (name !== undefined) {
      fields.key = name;
      fields.computed = false;
      if (at.isTarget) {
        parts.reads.add(name);
      }
    }
  }
  if (node.type === "MemberExpression" || node.type === "OptionalMemberExpression") {
    const name = keyName(node.property, node.computed);
    if (name !== undefined && !at.isTarget) {
      parts.reads.add(name);
    }
  }
  const names = withName(at.names, node);
  let { callee } = at;
  if (node.type === "CallExpression" || node.type === "NewExpression") {
    callee = dottedName(node.callee) || "function";
  } else if (node.type === "ObjectProperty") {
    callee = undefined;
  }
  const children: Pending[] = [];
  // A field that the parser fills for some syntax only must not differ from one that it omits.
  for (const field of Object.keys(fields).sort()) {
    const value = fields[field];
    if (value !== undefined && value !== null && (value !== false || field === "value")) {
      children.push({ value: field, names });
      children.push({ value, names, callee, isTarget: isTarget(node, field, at) });
    }
  }
  children.push({ value: null, names });
  return children;
}

function ownFields(node: Node): Record<string, unknown> {
  const blocks = isFunction(node) ? ["body", "expression"] : (BLOCKS[node.type] ?? []);
  const entries = Object.entries(node).filter(
    ([key]) => !NOT_RUN.has(key) && !blocks.includes(key),
  );
  const fields: Record<string, unknown> = Object.fromEntries(entries);
  if (!node.type.startsWith("Optional")) {
    fields.optional = undefined;
  }
  if (node.type === "JSXElement" || node.type === "JSXFragment") {
    fields.children = jsxChildren(node.children);
  } else if (node.type === "TaggedTemplateExpression") {
    fields.raw = node.quasi.quasis.map((quasi) => quasi.value.raw);
  } else if (node.type === "ObjectProperty" && keyName(node.key, node.computed) === "__proto__") {
    // Only one spelling of this key sets the prototype.
    fields.setsPrototype = !node.shorthand && !node.computed;
  } else if (node.type === "TemplateElement") {
    fields.value = node.value.cooked;
  } else if (isFunction(node) && node.body.type === "BlockStatement") {
    fields.directives = node.body.directives.length > 0 ? node.body.directives : undefined;
  }
  return fields;
}

function isTarget(node: Node, field: string, at: Pending): boolean {
  switch (node.type) {
    case "AssignmentExpression":
      return field === "left" && node.operator === "=";
    case "AssignmentPattern":
      return field === "left";
    case "MemberExpression":
      return field === "property" && !node.computed && Boolean(at.isTarget);
    case "JSXAttribute":
      return field === "name";
    case "ImportSpecifier":
      // Otherwise nothing leads from a changed name to the code that uses its alias.
      return field === "local" || keyName(node.imported) === node.local.name;
    default:
      return TARGETS.has(field) || (Boolean(at.isTarget) && !["key", "decorators"].includes(field));
  }
}

/** `names`, and the name that `node` gives to what it holds. */
function withName(names: string[], node: Node): string[] {
  switch (node.type) {
    case "VariableDeclarator":
      return node.id.type === "Identifier" ? [node.id.name] : names;
    case "AssignmentExpression":
      return targetName(node.left) ? [targetName(node.left)] : names;
    case "ClassDeclaration":
    case "ClassExpression":
    case "FunctionExpression":
      return names.length === 0 && node.id ? [node.id.name] : names;
    case "ObjectProperty":
    case "ObjectMethod":
      return [...names, keyName(node.key, node.computed) ?? `[${dottedName(node.key)}]`];
    default:
      return names;
  }
}
