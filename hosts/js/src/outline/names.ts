/** The names that a statement outside functions binds or changes. */

import { basename, dirname } from "node:path";
import type { Node } from "@babel/types";
import { keyName, unwrapped } from "./syntax.ts";

/** Importers give a default export any name, so the name of its file stands for it. */
export function moduleName(path: string): string {
  const stem = basename(path).replace(/\.[^.]*$/, "");
  return stem === "index" ? basename(dirname(path)) : stem;
}

/** `a.b`, for `a.b[key]` and `a().b`. */
export function dottedName(node: Node): string {
  return namesIn(node).join(".");
}

/** `Cart.total`, for `exports.Cart.prototype.total`. */
export function targetName(node: Node): string {
  return dottedName(node)
    .replace(/^(module\.)?exports(\.|$)/, "")
    .replace(".prototype", "");
}

/** `module` is the name of the statement's file. */
export function defines(node: Node, module: string): string[] {
  const within = (child?: Node | null) => (child ? defines(child, module) : []);
  switch (node.type) {
    case "ExportDefaultDeclaration":
      return [module, ...within(node.declaration)];
    case "ExportNamedDeclaration":
      return [...within(node.declaration), ...node.specifiers.flatMap(within)];
    case "ExportSpecifier":
    case "ExportNamespaceSpecifier": {
      const name = keyName(node.exported) ?? "";
      return [name === "default" ? module : name];
    }
    case "ImportDeclaration":
      return node.specifiers.map((specifier) => specifier.local.name);
    case "ClassDeclaration":
    case "FunctionDeclaration":
    case "TSEnumDeclaration":
    case "TSImportEqualsDeclaration":
    case "TSModuleDeclaration":
      return node.id ? namesIn(node.id) : [];
    case "TSExportAssignment":
      return [module];
    case "VariableDeclaration":
      return node.declarations.flatMap(({ id }) => bound(id));
    case "ForInStatement":
    case "ForOfStatement":
      return within(node.left);
    case "ExpressionStatement":
      return changedBy(unwrapped(node.expression), module);
    default:
      return [];
  }
}

function changedBy(node: Node, module: string): string[] {
  switch (node.type) {
    case "AssignmentExpression": {
      const own = dottedName(node.left) === "module.exports" ? [module] : bound(node.left);
      const names = own.filter((name) => name !== "module" && name !== "exports");
      const value = unwrapped(node.right);
      return value.type === "AssignmentExpression"
        ? [...names, ...changedBy(value, module)]
        : names;
    }
    case "AwaitExpression":
      return changedBy(unwrapped(node.argument), module);
    case "UnaryExpression":
    case "UpdateExpression":
      return namesIn(node.argument);
    // A call whose result is dropped is made for its effect, most likely on its receiver.
    case "CallExpression":
    case "OptionalCallExpression": {
      const receiver = namesIn(node.callee).slice(0, -1);
      const [first] = node.arguments;
      return receiver[0] === "Object" && first ? namesIn(first) : receiver;
    }
    default:
      return [];
  }
}

function bound(node: Node): string[] {
  switch (node.type) {
    case "ArrayPattern":
      return node.elements.flatMap((element) => (element ? bound(element) : []));
    case "ObjectPattern":
      return node.properties.flatMap(bound);
    case "ObjectProperty":
      return bound(node.value);
    case "AssignmentPattern":
      return bound(node.left);
    case "RestElement":
      return bound(node.argument);
    default:
      return namesIn(node);
  }
}

function namesIn(start: Node): string[] {
  const names: string[] = [];
  for (let node = unwrapped(start); ; ) {
    if (node.type === "MemberExpression" || node.type === "OptionalMemberExpression") {
      const name = keyName(node.property, node.computed);
      names.unshift(...(name === undefined ? [] : [name]));
      node = unwrapped(node.object);
    } else if (node.type === "CallExpression" || node.type === "OptionalCallExpression") {
      node = unwrapped(node.callee);
    } else {
      return node.type === "Identifier" ? [node.name, ...names] : names;
    }
  }
}
