// Fills dist/, wasm/ and native/. It needs bindings/web to be transpiled, and in NIGHTWARD_BUILD
// the folder in which Cargo left the program and the addon.

import { chmodSync, copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GENERATED, moduleNames } from "@nightward/web/files";
import { build } from "esbuild";

const BUILD = process.env.NIGHTWARD_BUILD;
if (!BUILD) {
  console.error("error: NIGHTWARD_BUILD is not set\nhint: run `./x package`, which sets it");
  process.exit(2);
}
process.chdir(import.meta.dirname);

const LIBRARY = { darwin: "libnightward_node.dylib", win32: "nightward_node.dll" };
const common = {
  absWorkingDir: import.meta.dirname,
  bundle: true,
  platform: "node",
  target: "node20",
  logLevel: "warning",
};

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
  for (const file of moduleNames()) {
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
  const scripts = [...both, ...sources("jest-runner", "jest-snapshots", "preload"), "src/bin.ts"];
  await build({ ...options, ...commonJs, entryPoints: scripts });
  copyFileSync("../../LICENSE", "LICENSE");
}

/** The parser is bundled, so that the package has no dependencies. Both entries share it. */
async function buildOutliner() {
  const { metafile } = await build({
    ...common,
    entryPoints: ["src/outline/outline.ts", "src/reach/probes.ts"],
    outdir: "dist",
    entryNames: "[name]",
    chunkNames: "parser",
    format: "esm",
    splitting: true,
    metafile: true,
  });
  const folders = Object.keys(metafile.inputs).flatMap(
    (input) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? [],
  );
  const notices = [...new Set(folders)].map((folder) => {
    const name = folder.split("node_modules/").at(-1);
    return `${name}\n\n${readFileSync(join(folder, "LICENSE"), "utf8")}`;
  });
  writeFileSync("dist/THIRD-PARTY-LICENSES", notices.join("\n\n"));
}

function copyNative() {
  const folder = emptied(join("native", `${process.platform}-${process.arch}`));
  const cli = process.platform === "win32" ? "nightward.exe" : "nightward";
  const addon = LIBRARY[process.platform] ?? "libnightward_node.so";
  for (const [from, to] of [
    [cli, cli],
    [addon, "nightward.node"],
  ]) {
    copyFileSync(join(BUILD, from), join(folder, to));
    chmodSync(join(folder, to), 0o755);
  }
}

await buildWasm();
await buildPackage();
await buildOutliner();
copyNative();
