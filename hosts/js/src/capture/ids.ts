/** Gives each test its id: `<file>::<describe>::<title>`. */

import { withoutRoot } from "./project.ts";

/** How to read a runner's tree of suites and tests. */
export interface Tree<Node> {
  /** None for the top. */
  parent(node: Node): Node | undefined;
  /** In the order of declaration. More may be added while tests run. */
  children(node: Node): readonly Node[];
  title(node: Node): string;
  /** The file that holds a child of the top, from the project root. */
  file(node: Node): string;
}

/** A title that its siblings already have is numbered, as in `adds[2]`, whichever runs first. */
export class Ids<Node extends object> {
  readonly #tree: Tree<Node>;
  readonly #ids = new WeakMap<Node, string>();
  readonly #families = new WeakMap<Node, { named: number; uses: Map<string, number> }>();

  constructor(tree: Tree<Node>) {
    this.#tree = tree;
  }

  of(node: Node): string {
    const parent = this.#tree.parent(node);
    if (parent !== undefined && !this.#ids.has(node)) {
      this.#nameChildren(parent);
    }
    return this.#ids.get(node) ?? this.#tree.file(node);
  }

  /** Everything below `node`, each before its children. */
  *below(node: Node): Generator<Node> {
    for (const child of this.#tree.children(node)) {
      yield child;
      yield* this.below(child);
    }
  }

  /** `node`, then the suites around it, then the top. */
  lineage(node: Node): Node[] {
    const parent = this.#tree.parent(node);
    return parent === undefined ? [node] : [node, ...this.lineage(parent)];
  }

  #nameChildren(parent: Node): void {
    const family = this.#families.get(parent) ?? { named: 0, uses: new Map<string, number>() };
    this.#families.set(parent, family);
    const isTop = this.#tree.parent(parent) === undefined;
    for (const child of this.#tree.children(parent).slice(family.named)) {
      const prefix = isTop ? this.#tree.file(child) : this.of(parent);
      const plain = `${prefix}::${withoutRoot(this.#tree.title(child))}`.toWellFormed();
      let [id, uses] = [plain, family.uses.get(plain) ?? 1];
      while (family.uses.has(id)) {
        id = `${plain}[${++uses}]`;
      }
      family.uses.set(id, 1).set(plain, uses);
      family.named += 1;
      this.#ids.set(child, id);
    }
  }
}
