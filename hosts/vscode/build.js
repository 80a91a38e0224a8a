// Leaves the .vsix in the folder that the argument names. It needs hosts/js to be built.

import { cpSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import manifest from "./package.json" with { type: "json" };

const destination = resolve(process.argv[2] ?? "dist");
process.chdir(import.meta.dirname);
rmSync("dist", { recursive: true, force: true });
await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.cjs",
  bundle: true,
  platform: "node",
  target: "node20",
  format: "cjs",
  external: ["vscode"],
  logLevel: "warning",
});
for (const folder of ["native", "wasm"]) {
  cpSync(`../js/${folder}`, `dist/${folder}`, { recursive: true });
}
cpSync("../../LICENSE", "LICENSE");
await createVSIX({
  packagePath: resolve(destination, `nightward-gate-${manifest.version}.vsix`),
  dependencies: false,
  allowMissingRepository: true,
});
