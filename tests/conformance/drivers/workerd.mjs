import { readFile } from "node:fs/promises";
import { startEdge } from "../../../hosts/web/test/edge-server.ts";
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
