// Builds dist/shift, the flat folder that `nightshift web` serves.

import { copyFile, rm } from "node:fs/promises";
import path from "node:path";
import { fileURLToPath } from "node:url";
import * as esbuild from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));

export async function build(dist) {
  const outdir = path.join(dist, "shift");
  await rm(outdir, { recursive: true, force: true });
  await esbuild.build({
    absWorkingDir: here,
    entryPoints: { app: "main.tsx", style: "style.css" },
    outdir,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2023",
  });
  await copyFile(path.join(here, "index.html"), path.join(outdir, "index.html"));
}
