/** Walks the statements of a file, so that the outline and the probes mean the same ones. */

import type { Function as FunctionNode, Node, Program } from "@babel/types";
import { blocksOf, inside, soleFunction } from "./blocks.ts";
import { defines, dottedName, moduleName } from "./names.ts";
import { type Nested, partsOf } from "./parts.ts";
import { isOnlyType, isTypeScript, keyName, parseFile, textOf } from "./syntax.ts";

/** Where code can be put that runs when a statement does. */
export interface Site {
  /**
   * `list`: before `node`, one of a list of statements. `alone`: `node` is a branch with no braces.
   * `value`: `node` is what an arrow returns. `empty`: `node` is a body with no statements.
   */
  kind: "list" | "alone" | "value" | "empty";
  node: Node;
}

export interface Statement {
  unit: string;
  place: "top" | "header" | "body";
  line: number;
  column: number;
  /** The kinds of block that it is in, and its own tokens. */
  content: [string[], unknown[]];
  defines: Set<string>;
  reads: Set<string>;
  site: Site;
}

interface Context {
  /** The outermost function, or outside functions the class. */
  unit: string;
  blocks: string[];
  inFunction: boolean;
  /** The statements outside functions that it is part of. They define what it defines. */
  around: Statement[];
}

/** In source order. Throws if the file cannot be parsed. */
export function statementsOf(source: string, path: string): Statement[] {
  const program = parseFile(source, path);
  const statements = new Walk(path).through(program);
  if (isTypeScript(path) && dropUnreadImports(program, statements)) {
    return new Walk(path).through(program);
  }
  return statements;
}

/** As the compiler does. A type needs no `import type`. False if there are none. */
function dropUnreadImports(program: Program, statements: Statement[]): boolean {
  const reads = new Set(statements.flatMap((statement) => [...statement.reads]));
  const unread = program.body
    .flatMap((node) => (node.type === "ImportDeclaration" ? node.specifiers : []))
    .filter((specifier) => !reads.has(specifier.local.name));
  for (const specifier of unread) {
    Object.assign(specifier, { importKind: "type" });
  }
  return unread.length > 0;
}

class Walk {
  readonly #module: string;
  readonly #statements: Statement[] = [];
  readonly #taken = new Set<Node["start"]>();

  constructor(path: string) {
    this.#module = moduleName(path);
  }

  through(program: Program): Statement[] {
    const context = { unit: "", blocks: [], inFunction: false, around: [] };
    const [first] = program.body;
    for (const directive of first ? program.directives : []) {
      this.#statement(directive, { kind: "list", node: first ?? program }, context);
    }
    this.#block(program.body, context);
    return this.#statements.sort((a, b) => a.line - b.line || a.column - b.column);
  }

  #block(body: Node[] | Node, context: Context): void {
    const kind = Array.isArray(body) ? "list" : "alone";
    for (const node of [body].flat()) {
      if (node.type === "BlockStatement") {
        this.#block(node.body, context);
      } else if (node.type !== "EmptyStatement" && !isOnlyType(node)) {
        this.#statement(node, { kind, node }, context);
      }
    }
  }

  /** `member` is the name of a member of a class. */
  #statement(node: Node, site: Site, context: Context, member?: string): void {
    const names = member === undefined ? defines(node, this.#module) : [member];
    const sole = soleFunction(node);
    if (sole !== undefined) {
      const unit = [context.unit, names.at(-1)].filter(Boolean).join(".");
      this.#function(node, sole, unit, names, context);
      return;
    }
    const { tokens, reads, nested } = partsOf(node);
    const place = context.inFunction ? "body" : "top";
    const statement = this.#add(node, place, tokens, reads, site, context);
    let { around } = context;
    if (place === "top") {
      // Whoever uses the class can see a public field, but a field is not what the class defines.
      const isPublicField = member !== undefined && !member.startsWith("#");
      around = member === undefined ? [...around, statement] : [statement];
      define(around, isPublicField ? [...names, ...context.unit.split(".").slice(-1)] : names);
      this.#readDefaultImport(node, statement);
    }
    for (const block of blocksOf(node)) {
      this.#block(block.body, { ...context, around, blocks: inside(context.blocks, block) });
    }
    for (const inner of nested) {
      const path = member === undefined ? inner.names : [member, ...inner.names];
      this.#nested({ ...inner, names: path }, statement, context);
    }
  }

  #nested({ node, names, isCallback }: Nested, holder: Statement, context: Context): void {
    const path = [context.unit, ...(names.length > 0 ? names : [this.#module])].filter(Boolean);
    if (node.type.startsWith("Class") || node.type === "StaticBlock") {
      const key = "key" in node ? node.key : undefined;
      const isComputed = "computed" in node && node.computed;
      const member = key ? (keyName(key, isComputed) ?? `[${dottedName(key)}]`) : "static";
      const unit = context.inFunction ? context.unit : path.join(".");
      // No code fits between the members of a class, so a field runs with its class.
      this.#statement(node, holder.site, { ...context, unit }, member);
      return;
    }
    const unit = path.join(".") + (isCallback ? " callback" : "");
    if (isCallback && holder.place === "top") {
      // It may run on import, and then it bears on what the statement defines.
      holder.reads.add(unit);
    }
    this.#function(node, node as FunctionNode, unit, isCallback ? [] : names.slice(-1), context);
  }

  /** `header` is `node`, or a statement that does nothing but define it. */
  #function(header: Node, node: FunctionNode, unit: string, names: string[], at: Context): void {
    const context = at.inFunction ? at : { ...at, unit, blocks: [] };
    const { tokens, reads, nested } = partsOf(header, node);
    const { body } = node;
    let site: Site = { kind: "value", node: body };
    if (body.type === "BlockStatement") {
      site = body.body[0] ? { kind: "list", node: body.body[0] } : { kind: "empty", node: body };
    }
    // In `a => b => c`, the statement that returns the inner function starts where that does.
    const start = this.#taken.has(header.start) ? body : header;
    const statement = this.#add(start, "header", tokens, reads, site, context);
    if (!at.inFunction) {
      define([statement], names);
    }
    const blocks = at.inFunction ? [...at.blocks, "function"] : [];
    const inner = { unit: context.unit, blocks, inFunction: true, around: [] };
    for (const parameter of nested) {
      this.#nested(parameter, statement, inner);
    }
    if (body.type === "BlockStatement") {
      this.#block(body.body, inner);
    } else {
      const { start, end, loc } = body;
      this.#statement({ type: "ReturnStatement", argument: body, start, end, loc }, site, inner);
    }
  }

  #add(
    start: Node,
    place: Statement["place"],
    tokens: unknown[],
    reads: Set<string>,
    site: Site,
    { unit, blocks }: Context,
  ): Statement {
    const { line = 1, column = 0 } = start.loc?.start ?? {};
    const content: Statement["content"] = [blocks, tokens];
    const statement = {
      unit,
      place,
      line,
      column,
      content,
      defines: new Set<string>(),
      reads,
      site,
    };
    this.#taken.add(start.start);
    this.#statements.push(statement);
    return statement;
  }

  /** `import x from "./rates"` and `const x = require("./rates")` read `rates`. */
  #readDefaultImport(node: Node, { reads }: Statement): void {
    const sources: (Node | undefined)[] = [];
    if (node.type === "ImportDeclaration") {
      const isDefault = node.specifiers.some(({ type }) => type === "ImportDefaultSpecifier");
      sources.push(isDefault ? node.source : undefined);
    } else if (node.type === "VariableDeclaration") {
      for (const { init } of node.declarations) {
        const isRequire = init?.type === "CallExpression" && keyName(init.callee) === "require";
        sources.push(isRequire ? init.arguments[0] : undefined);
      }
    }
    for (const source of sources) {
      const path = source && textOf(source);
      if (path?.includes("/")) {
        reads.add(moduleName(path));
      }
    }
  }
}

function define(statements: Statement[], names: string[]): void {
  for (const statement of statements) {
    statement.defines = new Set([...statement.defines, ...names]);
  }
}
