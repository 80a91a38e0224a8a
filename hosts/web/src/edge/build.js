// Builds dist/edge: the worker, its core modules, and a configuration for workerd and for Wrangler.

import { copyFile, mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { GENERATED, moduleNames } from "@nightward/web/files";
import { build as bundle } from "esbuild";

const COMPATIBILITY_DATE = "2026-01-01";

/** Edge runtimes compile only what is imported by name, and it is jco that chooses the names. */
function entryPoint(files) {
  return `import { handle } from "./handler.ts";
${files.map((file, index) => `import module${index} from "./${file}";`).join("\n")}
const compiled = { ${files.map((file, index) => `"${file}": module${index}`).join(", ")} };
export default { fetch: (request, env) => handle((file) => compiled[file], request, env ?? {}) };
`;
}

function workerdConfig(files) {
  return `using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  services = [
    (name = "nightward", worker = .worker),
    # The handler needs no network, so it is allowed none.
    (name = "internet", network = (allow = [])),
  ],
  sockets = [(name = "http", address = "127.0.0.1:8787", http = (), service = "nightward")],
);

const worker :Workerd.Worker = (
  compatibilityDate = "${COMPATIBILITY_DATE}",
  modules = [
    (name = "worker.js", esModule = embed "worker.js"),
${files.map((file) => `    (name = "${file}", wasm = embed "${file}"),`).join("\n")}
  ],
  bindings = [
    (name = "MAX_PACKED_BYTES", fromEnvironment = "MAX_PACKED_BYTES"),
    (name = "MAX_UNPACKED_BYTES", fromEnvironment = "MAX_UNPACKED_BYTES"),
  ],
);
`;
}

const WRANGLER_CONFIG = `name = "nightward"
main = "worker.js"
compatibility_date = "${COMPATIBILITY_DATE}"
`;

export async function build(dist) {
  const folder = join(dist, "edge");
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  const files = moduleNames();
  await bundle({
    stdin: { contents: entryPoint(files), resolveDir: import.meta.dirname },
    outfile: join(folder, "worker.js"),
    bundle: true,
    format: "esm",
    target: "es2023",
    // jco's glue imports from Node only where it is given no way to load modules.
    external: ["*.wasm", "node:*"],
    logLevel: "warning",
  });
  for (const file of files) {
    await copyFile(join(GENERATED, file), join(folder, file));
  }
  await writeFile(join(folder, "workerd.capnp"), workerdConfig(files));
  await writeFile(join(folder, "wrangler.toml"), WRANGLER_CONFIG);
}
