import { readFile } from "node:fs/promises";
import { startEdge } from "@nightward/dashboards/test/edge-server";
import { answerEach } from "./answers.mjs";

const edge = await startEdge();
try {
  await answerEach(async (root) => {
    const response = await fetch(edge.url, { method: "POST", body: await readFile(`${root}.zip`) });
    return response.text();
  });
} finally {
  await edge.stop();
}
