// Fills dist/, wasm/ and native/. It needs bindings/web to be transpiled, and Cargo's release build.

import { chmodSync, copyFileSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { build } from "esbuild";

process.chdir(import.meta.dirname);
const GENERATED = "../../bindings/web/generated";
const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "nightward");
const RELEASE = resolve("../..", process.env.CARGO_TARGET_DIR || join(CACHE, "target"), "release");
const LIBRARY = { darwin: "libnightward_node.dylib", win32: "nightward_node.dll" };
const common = { bundle: true, platform: "node", target: "node20", logLevel: "warning" };

// jco's glue reads import.meta.url only where it is given no way to load modules.
const commonJs = {
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  define: {
    "import.meta.dirname": "__dirname",
    "import.meta.filename": "__filename",
    "import.meta.url": "undefined",
  },
};

function emptied(folder) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  return folder;
}

async function buildWasm() {
  emptied("wasm");
  for (const file of readdirSync(GENERATED).filter((name) => name.endsWith(".wasm"))) {
    copyFileSync(join(GENERATED, file), join("wasm", file));
  }
  const entryPoints = ["src/engine/wasm/component.ts"];
  await build({ ...common, ...commonJs, entryPoints, outdir: "wasm" });
}

async function buildPackage() {
  const options = {
    ...common,
    outdir: emptied("dist"),
    entryNames: "[name]",
    packages: "external",
  };
  const sources = (...names) => names.map((name) => `src/runners/${name}.ts`);
  const both = sources("vitest", "jest", "node-test");
  const modules = [...both, ...sources("vitest-reporter")];
  await build({ ...options, format: "esm", entryPoints: modules });
  const outExtension = { ".js": ".mts" };
  await build({ ...options, format: "esm", entryPoints: sources("vitest-setup"), outExtension });
  const scripts = [...both, ...sources("jest-runner"), "src/bin.ts"];
  await build({ ...options, ...commonJs, entryPoints: scripts });
  copyFileSync("../../LICENSE", "LICENSE");
}

function copyNative() {
  const folder = emptied(join("native", `${process.platform}-${process.arch}`));
  const cli = process.platform === "win32" ? "nightward.exe" : "nightward";
  const addon = LIBRARY[process.platform] ?? "libnightward_node.so";
  for (const [from, to] of [
    [cli, cli],
    [addon, "nightward.node"],
  ]) {
    copyFileSync(join(RELEASE, from), join(folder, to));
    chmodSync(join(folder, to), 0o755);
  }
}

await buildWasm();
await buildPackage();
copyNative();
