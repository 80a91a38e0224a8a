// Fills generated/ with the component and the bundle reader: core modules, their glue and its types.

import { copyFile, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { transpile } from "@bytecodealliance/jco-transpile";
import { transform } from "esbuild";
import { BUNDLE_READER, COMPONENT } from "./component.js";
import { GENERATED as outDir } from "./files.js";

const READER_TYPES = `export type { Bundle } from "./bundle-glue.js";
export function newReader(): typeof import("./bundle-glue.js");
`;

async function writeEngine() {
  const options = { name: "engine", instantiation: "async", wasiShim: false, outDir };
  const { files } = await transpile(COMPONENT, options);
  await rm(outDir, { recursive: true, force: true });
  for (const [path, bytes] of Object.entries(files)) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, path.endsWith(".js") ? withQuickProbes(bytes) : bytes);
  }
}

/**
 * For each export, jco tries `WebAssembly.promising` and discards the result. Where there is none,
 * as in Node 22, V8 parses the whole glue again to word each error: 0.3 s for every instance.
 */
function withQuickProbes(glue) {
  const probe = /^\t*(?=guardCannotLeave\(.*WebAssembly\.promising\()/gm;
  return new TextDecoder().decode(glue).replace(probe, "$&if (WebAssembly.promising) ");
}

/** wasm-bindgen's glue keeps one instance for ever. As the body of a function, it has one a call. */
async function writeReader() {
  const glue = await readFile(join(BUNDLE_READER, "bundle.js"), "utf8");
  const define = { "import.meta.url": "undefined" };
  const { code } = await transform(glue, { format: "iife", globalName: "reader", define });
  const factory = `export function newReader() {\n${code}return reader;\n}\n`;
  await writeFile(join(outDir, "bundle.js"), factory);
  await writeFile(join(outDir, "bundle.d.ts"), READER_TYPES);
  await copyFile(join(BUNDLE_READER, "bundle.d.ts"), join(outDir, "bundle-glue.d.ts"));
  await copyFile(join(BUNDLE_READER, "bundle_bg.wasm"), join(outDir, "bundle_bg.wasm"));
}

await writeEngine();
await writeReader();
