import { fileURLToPath } from "node:url";
import { openProject } from "@nightward/engine";
import { answerEach } from "./answers.mjs";

const manifest = import.meta.resolve("nightward-gate/package.json");
const [native, wasm] = ["native", "wasm"].map((name) => fileURLToPath(new URL(name, manifest)));

await answerEach(async (root) => {
  const project = openProject(root, { native, wasm, backend: "native", store: ".nightward" });
  const inspection = await project.inspect();
  try {
    return await inspection.statusJson();
  } finally {
    inspection.close();
  }
});
