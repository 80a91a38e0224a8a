// Fills dist/ with all that the .vsix runs. It needs hosts/js to be built.

import { cpSync, rmSync } from "node:fs";
import { build } from "esbuild";

process.chdir(import.meta.dirname);
rmSync("dist", { recursive: true, force: true });
await build({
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
