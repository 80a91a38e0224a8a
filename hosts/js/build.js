// Fills dist/, wasm/ and native/. It needs bindings/web to be transpiled, and Cargo's release build.

import { chmodSync, copyFileSync, cpSync, existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { build } from "esbuild";

process.chdir(import.meta.dirname);
const GENERATED = "../../bindings/web/generated";
const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "nightward");
const RELEASE = resolve("../..", process.env.CARGO_TARGET_DIR || join(CACHE, "target"), "release");
const LIBRARY = { darwin: "libnightward_node.dylib", win32: "nightward_node.dll" };
const common = { bundle: true, platform: "node", target: "node20", logLevel: "warning" };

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
  await build({ ...common, entryPoints, format: "cjs", outfile: "wasm/component.cjs" });
}

function copyNative() {
  const folder = emptied(join("native", `${process.platform}-${process.arch}`));
  const cli = process.platform === "win32" ? "nightward.exe" : "nightward";
  const addon = LIBRARY[process.platform] ?? "libnightward_node.so";
  for (const [from, to] of [
    [cli, cli],
    [addon, "nightward.node"],
  ]) {
    if (existsSync(join(RELEASE, from))) {
      copyFileSync(join(RELEASE, from), join(folder, to));
      chmodSync(join(folder, to), 0o755);
    } else {
      console.warn(`warning: there is no ${join(RELEASE, from)}, so it is left out`);
    }
  }
}

await buildWasm();
copyNative();
