// The core modules that transpile.js wrote, for builds and tests that run in Node.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const GENERATED = join(import.meta.dirname, "generated");

/** The names of the `.wasm` files in `GENERATED`. */
export function moduleNames() {
  return readdirSync(GENERATED)
    .filter((name) => name.endsWith(".wasm"))
    .sort();
}

const compiled = new Map();

/** A `ModuleSource` that compiles each file once. */
export function modules(name) {
  if (!compiled.has(name)) {
    compiled.set(name, new WebAssembly.Module(readFileSync(join(GENERATED, name))));
  }
  return compiled.get(name);
}
