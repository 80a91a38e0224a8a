import { readFileSync } from "node:fs";

const compiled = new Map();

export function modules(file) {
  if (!compiled.has(file)) {
    const bytes = readFileSync(new URL(`../generated/${file}`, import.meta.url));
    compiled.set(file, WebAssembly.compile(bytes));
  }
  return compiled.get(file);
}

export const encode = (text) => new TextEncoder().encode(text);
