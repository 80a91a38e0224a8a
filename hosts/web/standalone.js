// Builds the dashboards for `cargo install`, which may not write to the source tree.
//
// `node standalone.js FOLDER` takes nightward.wasm and web-bundle/ from FOLDER/dist, builds in a copy
// of the sources, and leaves the dashboards in FOLDER/pages.

import { execSync } from "node:child_process";
import { cpSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const ROOT = join(import.meta.dirname, "../..");
const SOURCES = [
  ".npmrc",
  "package-lock.json",
  "tsconfig.json",
  "bindings/web/component.js",
  "bindings/web/files.js",
  "bindings/web/package.json",
  "bindings/web/src",
  "bindings/web/transpile.js",
  "hosts/web/build.js",
  "hosts/web/src",
];

const folder = resolve(process.argv[2]);
const [copy, pages] = [join(folder, "workspace"), join(folder, "pages")];

function copyManifest(file, replacements) {
  const manifest = JSON.parse(readFileSync(join(ROOT, file), "utf8"));
  writeFileSync(join(copy, file), JSON.stringify({ ...manifest, ...replacements(manifest) }));
}

function run(command) {
  const env = { ...process.env, NIGHTWARD_DIST: join(folder, "dist") };
  execSync(command, { cwd: copy, env, stdio: "inherit" });
}

for (const old of [copy, pages]) rmSync(old, { recursive: true, force: true });
for (const source of SOURCES) cpSync(join(ROOT, source), join(copy, source), { recursive: true });
// The linters, the browsers' drivers and workerd are hundreds of megabytes, and build nothing.
copyManifest("package.json", ({ devDependencies: { esbuild } }) => ({
  workspaces: ["bindings/web", "hosts/web"],
  devDependencies: { esbuild },
}));
copyManifest("hosts/web/package.json", () => ({ devDependencies: {} }));

run("npm ci --include=dev --prefer-offline --no-audit --no-fund");
run("node bindings/web/transpile.js");
run("node hosts/web/build.js gate shift");
renameSync(join(copy, "hosts/web/dist"), pages);
rmSync(copy, { recursive: true });
