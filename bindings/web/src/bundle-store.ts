import { type Bundle, newReader } from "../generated/bundle.js";
import type { Entry, Request, Tree } from "../generated/interfaces/nightward-engine-store.js";
import type { ModuleSource, Store } from "./engine.ts";
import { failure, inside, moved, requireWorking } from "./failures.ts";
import { sha256 } from "./memory-store.ts";

/** Why the reader did not take an archive. */
export class BundleRefusal extends Error {
  /** It is past a limit of size, and may well be a sound bundle. */
  readonly tooLarge: boolean;

  constructor(message: string, tooLarge: boolean) {
    super(message);
    this.tooLarge = tooLarge;
  }
}

/**
 * Mounts the bytes of `nightward bundle` as a read-only store, for `Inspection.ofBundle`.
 *
 * An archive that is refused rejects with a `BundleRefusal`. Each bundle has its own instance of
 * the reader, so a trap harms no other bundle, and its memory goes when the store does.
 */
export async function openBundle(
  modules: ModuleSource,
  bytes: Uint8Array,
  maxUnpackedBytes?: number,
): Promise<Store & { close(): void }> {
  const reader = newReader();
  // Not `initSync`: a browser's main thread may refuse to instantiate a module synchronously.
  await reader.default({ module_or_path: await modules("bundle_bg.wasm") });
  try {
    return new BundleStore(new reader.Bundle(bytes, maxUnpackedBytes));
  } catch (error) {
    throw error instanceof reader.Refusal
      ? new BundleRefusal(error.message, error.tooLarge)
      : error;
  }
}

class BundleStore implements Store {
  #bundle: Bundle | undefined;
  /** Of the files that were listed, so that reading one does not hash it again in JavaScript. */
  readonly #digests = new Map<string, string>();

  constructor(bundle: Bundle) {
    this.#bundle = bundle;
  }

  list(tree: Tree, folder: string, suffix: string): Entry[] {
    requireWorking(tree, "a bundle");
    const path = folder === "" ? "" : inside(folder);
    const rows: [string, number, string][] = JSON.parse(
      this.#using((bundle) => bundle.list(path, suffix)),
    );
    return rows.map(([path, size, digest]) => {
      this.#digests.set(path, digest);
      return { path, size: BigInt(size), digest };
    });
  }

  read(tree: Tree, requests: Request[]): (Uint8Array | undefined)[] {
    requireWorking(tree, "a bundle");
    return requests.map((request) => this.#readOne(request));
  }

  commit(): never {
    throw failure("io", "a bundle cannot be changed");
  }

  close(): void {
    // Nothing else refers to the reader's instance, and `free` would throw after a trap.
    this.#bundle = undefined;
    this.#digests.clear();
  }

  #readOne({ path, extent }: Request): Uint8Array | undefined {
    inside(path);
    if (extent.tag === "range") {
      const [offset, length] = extent.val;
      return this.#using((bundle) => bundle.readRange(path, Number(offset), Number(length)));
    }
    const bytes = this.#using((bundle) => bundle.read(path));
    if (bytes && extent.tag === "unchanged") {
      if ((this.#digests.get(path) ?? sha256(bytes)) !== extent.val) {
        throw moved(path);
      }
    }
    return bytes;
  }

  #using<T>(call: (bundle: Bundle) => T): T {
    if (this.#bundle === undefined) {
      throw failure("io", "the bundle is closed");
    }
    try {
      return call(this.#bundle);
    } catch (error) {
      throw failure("io", `could not read the bundle: ${(error as Error).message}`);
    }
  }
}
