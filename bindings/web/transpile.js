// Turns the component into generated/: core modules, their JavaScript glue and its types.

import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { transpile } from "@bytecodealliance/jco-transpile";
import { COMPONENT } from "./component.js";

const outDir = fileURLToPath(new URL("generated", import.meta.url));
const options = { name: "engine", instantiation: "async", wasiShim: false, outDir };
const { files } = await transpile(COMPONENT, options);

await rm(outDir, { recursive: true, force: true });
for (const [path, bytes] of Object.entries(files)) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, bytes);
}
