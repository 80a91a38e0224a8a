import { type ImportObject, instantiate, type Root } from "../generated/engine.js";

/** What `wit/store.wit` describes. A method fails by throwing an error whose `payload` is a `failure`. */
export type Store = ImportObject["nightward:engine/store@0.1.0"];

/** The interfaces of `wit/`. A call that fails throws the `error` record itself; a trap is an `Error`. */
export type Engine = Pick<Root, "capture" | "inspect" | "decide">;

/**
 * Gives the compiled form of a `.wasm` file in `generated/`. It is the caller's job, because edge
 * runtimes accept only modules that were compiled ahead of time.
 */
export type ModuleSource = (file: string) => WebAssembly.Module | Promise<WebAssembly.Module>;

/** Starts an instance over `store`. After a trap, load another. */
export async function loadEngine(modules: ModuleSource, store: Store): Promise<Engine> {
  // The glue takes the functions off the object, so they must not depend on `this`.
  const imported: Store = {
    list: (tree, folder, suffix) => store.list(tree, folder, suffix),
    read: (tree, requests) => store.read(tree, requests),
    commit: (changes) => store.commit(changes),
  };
  // jco's types name the import with its version, and its code looks it up without.
  const imports = { "nightward:engine/store@0.1.0": imported, "nightward:engine/store": imported };
  const { capture, inspect, decide } = await instantiate(async (file) => modules(file), imports);
  return { capture, inspect, decide };
}
