// A driver reads a JSON list of project folders, each with its bundle beside it as FOLDER.zip.
// For each it prints one line: the object of `status --json`, or its error form.

import { json } from "node:stream/consumers";

export async function answerEach(statusOf) {
  for (const root of await json(process.stdin)) {
    console.log(JSON.stringify(JSON.parse(await statusOf(root).catch(asStatus))));
  }
}

/** Only the engine's own errors are answers. A trap or a fault of the driver ends it. */
function asStatus(error) {
  if (error.kind === undefined) {
    throw error;
  }
  return JSON.stringify({ error: { message: error.message } });
}
