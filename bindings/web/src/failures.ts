/** How a store refuses a call. jco reads the `payload` of what is thrown. */

import type { Failure, Tree } from "../generated/interfaces/nightward-engine-store.js";

export function failure(tag: Failure["tag"], message: string): Error {
  return Object.assign(new Error(message), { payload: { tag, val: message } });
}

export function moved(path: string): Error {
  return failure("conflict", `store file ${path} changed while nightward was working`);
}

export function inside(path: string): string {
  if (path.split("/").some((part) => part === "" || part === "." || part === "..")) {
    throw failure("unsafe-path", `${path} is not inside the store`);
  }
  return path;
}

export function requireWorking(tree: Tree, store: string): void {
  if (tree !== "working") {
    throw failure("io", `${store} has no ${tree} tree`);
  }
}
