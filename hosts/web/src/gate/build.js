// Builds dist/gate, the site that `nightward view` serves, and dist/single.html.

import { createHash } from "node:crypto";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { GENERATED, moduleNames } from "@nightward/web/files";
import * as esbuild from "esbuild";

const HERE = import.meta.dirname;
const LOCKED = "default-src 'none'; base-uri 'none'; form-action 'none'";

export async function build(dist) {
  const modules = await Promise.all(
    moduleNames().map(async (name) => [name, await readFile(join(GENERATED, name))]),
  );
  const parts = {
    modules: Object.fromEntries(modules),
    page: await readFile(join(HERE, "index.html"), "utf8"),
    icon: await readFile(join(HERE, "icon.svg")),
    style: await compile("style/index.css"),
    worker: await compile("engine/worker.ts"),
  };

  const site = join(dist, "gate");
  await rm(site, { recursive: true, force: true });
  await mkdir(site);
  for (const [name, content] of Object.entries(await siteFiles(parts))) {
    await writeFile(join(site, name), content);
  }
  await writeFile(join(dist, "single.html"), await singleFile(parts));
}

async function siteFiles({ modules, page, icon, style, worker }) {
  const index = fill(page, {
    policy: `${LOCKED}; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'`,
    icon: "icon.svg",
    head: '<link rel="stylesheet" href="style.css">\n<script defer src="app.js"></script>',
    body: "",
  });
  return {
    ...modules,
    "index.html": index,
    "app.js": await compile("site.tsx", { MODULE_NAMES: JSON.stringify(Object.keys(modules)) }),
    "icon.svg": icon,
    "style.css": style,
    "worker.js": worker,
  };
}

async function singleFile({ modules, page, icon, style, worker }) {
  const script = await compile("single.tsx");
  // Either would change where the HTML parser ends the script.
  if (/<\/script|<!--/i.test(script)) throw new Error("the script cannot be put inside HTML");
  const assets = Object.entries({ ...modules, "worker.js": worker }).map(([name, content]) => {
    const text = gzipSync(content, { level: 9 }).toString("base64");
    return `<script type="application/gzip" data-name="${name}">${text}</script>`;
  });
  const bundle = '<script type="application/zip" id="bundle">__NIGHTWARD_BUNDLE__</script>';
  return fill(page, {
    policy: `${LOCKED}; script-src ${hash(script)} 'wasm-unsafe-eval'; worker-src blob:; style-src ${hash(style)}; img-src data:`,
    icon: `data:image/svg+xml;base64,${icon.toString("base64")}`,
    head: `<style>${style}</style>`,
    body: [...assets, bundle, `<script>${script}</script>`].join("\n"),
  });
}

async function compile(entry, constants = {}) {
  const { outputFiles } = await esbuild.build({
    entryPoints: [join(HERE, entry)],
    bundle: true,
    minify: true,
    // A page from disk can start only a classic worker, which has no import.meta.
    format: "iife",
    define: { "import.meta.url": "location.href", ...constants },
    external: ["node:*"],
    target: "es2023",
    write: false,
  });
  return outputFiles[0].text;
}

function fill(template, values) {
  return template.replace(/%(\w+)%/g, (_, key) => values[key]);
}

function hash(text) {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}
