import { sha256 as hash } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type {
  Change,
  Entry,
  Request,
  Tree,
} from "../generated/interfaces/nightward-engine-store.js";
import type { Store } from "./engine.ts";
import { inside, moved, requireWorking } from "./failures.ts";

/** In lower-case hex. WebCrypto will not do, because the engine calls its store synchronously. */
export function sha256(bytes: Uint8Array): string {
  return bytesToHex(hash(bytes));
}

/** A working tree held in memory. It has no history, so asking for another tree fails. */
export class MemoryStore implements Store {
  readonly #files = new Map<string, { bytes: Uint8Array; digest: string }>();

  list(tree: Tree, folder: string, suffix: string): Entry[] {
    requireWorking(tree, "a store in memory");
    const prefix = folder === "" ? "" : `${inside(folder)}/`;
    return [...this.#files]
      .filter(([path]) => path.startsWith(prefix) && !path.includes("/", prefix.length))
      .filter(([path]) => path.endsWith(suffix))
      .map(([path, { bytes, digest }]) => ({ path, size: BigInt(bytes.length), digest }));
  }

  read(tree: Tree, requests: Request[]): (Uint8Array | undefined)[] {
    requireWorking(tree, "a store in memory");
    return requests.map(({ path, extent }) => {
      const file = this.#files.get(inside(path));
      if (file && extent.tag === "unchanged" && extent.val !== file.digest) {
        throw moved(path);
      }
      if (extent.tag === "range") {
        const [offset, length] = extent.val;
        return file?.bytes.slice(Number(offset), Number(offset + length));
      }
      return file?.bytes.slice();
    });
  }

  commit(changes: Change[]): void {
    for (const { path, expected } of changes) {
      const found = this.#files.get(inside(path))?.digest;
      const wanted = expected.tag === "digest" ? expected.val : undefined;
      if (expected.tag !== "anything" && found !== wanted) {
        throw moved(path);
      }
    }
    for (const { path, content } of changes) {
      this.write(path, content);
    }
  }

  /** Replaces one file whatever it holds, or deletes it if there is no `content`. */
  write(path: string, content: Uint8Array | undefined): void {
    if (content === undefined) {
      this.#files.delete(inside(path));
    } else {
      this.#files.set(inside(path), { bytes: new Uint8Array(content), digest: sha256(content) });
    }
  }
}
