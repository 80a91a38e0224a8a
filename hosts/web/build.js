// Builds dist/. `node build.js shift` builds one part only.
//
// Each part has a src/PART/build.js, whose `build(dist)` replaces what it owns in that folder.

import { mkdir } from "node:fs/promises";
import { fileURLToPath } from "node:url";

const PARTS = ["gate", "shift", "edge"];

const asked = process.argv.slice(2);
const unknown = asked.filter((part) => !PARTS.includes(part));
if (unknown.length > 0) {
  console.error(`error: there is no part ${unknown.join(", ")}\nhint: name ${PARTS.join(", ")}`);
  process.exit(2);
}

const dist = fileURLToPath(new URL("dist", import.meta.url));
await mkdir(dist, { recursive: true });
for (const part of asked.length > 0 ? asked : PARTS) {
  const { build } = await import(`./src/${part}/build.js`);
  await build(dist);
}
