/** Reads canonical text. `JSON.parse` would round large integers, and lose `1.0`. */

/** A scalar is kept as it is written. */
export type Tree = string | Tree[] | Map<string, Tree>;
export type Step = string | number;

/** Canonical text has one scalar or bracket on each line. */
export function parseCanonical(text: string): Tree {
  const top: Tree[] = [];
  const open: Exclude<Tree, string>[] = [top];
  for (const indented of text.split("\n")) {
    const line = indented.trimStart().replace(/,$/, "");
    if (line === "]" || line === "}") {
      open.pop();
      continue;
    }
    const parent = open.at(-1) ?? top;
    const key = parent instanceof Map ? line.slice(0, endOfString(line)) : undefined;
    const value = key === undefined ? line : line.slice(key.length + ": ".length);
    const node: Tree = value.startsWith("[") ? [] : value.startsWith("{") ? new Map() : value;
    if (parent instanceof Map) parent.set(JSON.parse(key ?? '""'), node);
    else parent.push(node);
    if (typeof node !== "string" && value.length === 1) open.push(node);
  }
  return top[0] ?? "";
}

function endOfString(line: string): number {
  let at = 1;
  while (at < line.length && line[at] !== '"') at += line[at] === "\\" ? 2 : 1;
  return at + 1;
}

export function childOf(tree: Tree | undefined, step: Step): Tree | undefined {
  if (tree instanceof Map) return typeof step === "string" ? tree.get(step) : undefined;
  return Array.isArray(tree) && typeof step === "number" ? tree[step] : undefined;
}

export function entriesOf(tree: Tree): [Step, Tree][] {
  return typeof tree === "string" ? [] : [...tree.entries()];
}

/** Such as `{"!decimal": "1.50"}`, which a person reads as one value. */
export function isTypedScalar(tree: Tree): boolean {
  if (!(tree instanceof Map) || tree.size !== 1) return false;
  return [...tree].every(([key, value]) => /^![a-z]/.test(key) && typeof value === "string");
}

export function oneLine(tree: Tree): string {
  if (typeof tree === "string") return tree;
  if (Array.isArray(tree)) return `[${tree.map(oneLine).join(", ")}]`;
  const [tag, text] = isTypedScalar(tree) ? ([...tree][0] as [string, string]) : [];
  // As the engine's diffs write it.
  if (tag && text) return `${tag.slice(1)}(${text.replace(/^"(.*)"$/s, "$1")})`;
  const fields = [...tree].map(([key, value]) => `${JSON.stringify(key)}: ${oneLine(value)}`);
  return `{${fields.join(", ")}}`;
}

export function pathOf(steps: Step[]): string {
  const write = (step: Step) => {
    if (typeof step === "number") return `[${step}]`;
    return /^[\p{L}_][\p{L}\p{N}_]*$/u.test(step)
      ? `.${step}`
      : `['${step.replace(/['\\]/g, "\\$&")}']`;
  };
  return `$${steps.map(write).join("")}`;
}
