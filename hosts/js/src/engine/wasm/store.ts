/**
 * The `store` import, for reading only. It follows `bindings/rust/src/disk/mod.rs`.
 *
 * Invariant: every path goes through `#resolve`, so nothing in the store can lead out of it.
 */

import { createHash } from "node:crypto";
import {
  closeSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
} from "node:fs";
import { join, sep } from "node:path";
import type { Store } from "@nightward/web";
import type { Entry, Failure, Request, Tree } from "@nightward/web/store";

export class ReadOnlyStore implements Store {
  readonly #root: string;
  readonly #realFolders = new Set<string>();

  constructor(root: string) {
    this.#root = root;
  }

  list(tree: Tree, folder: string, suffix: string): Entry[] {
    requireWorking(tree);
    const full = this.#resolve(folder);
    const items = unlessMissing(full, () => readdirSync(full, { withFileTypes: true })) ?? [];
    return items
      .filter(({ name }) => name.endsWith(suffix))
      .flatMap((item) => {
        const file = join(full, item.name);
        if (!item.isFile()) {
          throw notPlain(file);
        }
        const path = folder === "" ? item.name : `${folder}/${item.name}`;
        return unlessMissing(file, () => ({ path, ...hashFile(file) })) ?? [];
      });
  }

  read(tree: Tree, requests: Request[]): (Uint8Array | undefined)[] {
    requireWorking(tree);
    return requests.map((request) => this.#readOne(request));
  }

  commit(): never {
    throw failure("io", "the WebAssembly backend does not write to the store");
  }

  #readOne({ path, extent }: Request): Uint8Array | undefined {
    const file = this.#resolve(path);
    const bytes = unlessMissing(file, () =>
      extent.tag === "range" ? readRange(file, ...extent.val) : readFileSync(file),
    );
    if (bytes && extent.tag === "unchanged") {
      if (createHash("sha256").update(bytes).digest("hex") !== extent.val) {
        throw failure("conflict", `store file ${path} changed while nightward was working`);
      }
    }
    return bytes;
  }

  #resolve(path: string): string {
    let full = this.#root;
    for (const part of path === "" ? [] : path.split("/")) {
      if (["", ".", ".."].includes(part) || part.includes(sep)) {
        throw failure("unsafe-path", `${path} is not inside the store`);
      }
      full = join(full, part);
      if (this.#realFolders.has(full)) {
        continue;
      }
      const stats = unlessMissing(full, () => lstatSync(full, { throwIfNoEntry: false }));
      if (stats?.isDirectory()) {
        this.#realFolders.add(full);
      } else if (stats && !stats.isFile()) {
        throw notPlain(full);
      }
    }
    return full;
  }
}

const chunk = Buffer.allocUnsafe(1 << 16);

export function hashFile(path: string): { size: bigint; digest: string } {
  return withFile(path, (file) => {
    const hash = createHash("sha256");
    let size = 0;
    for (let count = readSync(file, chunk); count > 0; count = readSync(file, chunk)) {
      hash.update(chunk.subarray(0, count));
      size += count;
    }
    return { size: BigInt(size), digest: hash.digest("hex") };
  });
}

export function readRange(path: string, offset: bigint, length: bigint): Uint8Array {
  return withFile(path, (file) => {
    const start = Number(offset);
    const bytes = Buffer.alloc(Math.max(0, Math.min(Number(length), fstatSync(file).size - start)));
    let filled = 0;
    for (let count = 1; count > 0 && filled < bytes.length; filled += count) {
      count = readSync(file, bytes, filled, bytes.length - filled, start + filled);
    }
    return bytes.subarray(0, filled);
  });
}

function withFile<T>(path: string, use: (file: number) => T): T {
  const file = openSync(path, "r");
  try {
    return use(file);
  } finally {
    closeSync(file);
  }
}

function unlessMissing<T>(path: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") {
      return undefined;
    }
    throw failure("io", `could not read ${path}: ${message}`);
  }
}

function requireWorking(tree: Tree): void {
  if (tree !== "working") {
    throw failure("io", `the WebAssembly backend has no ${tree} tree`);
  }
}

function notPlain(path: string): Error {
  return failure("unsafe-path", `${path} is a link or a special file, which a store must not hold`);
}

function failure(tag: Failure["tag"], message: string): Error {
  return Object.assign(new Error(message), { payload: { tag, val: message } });
}
