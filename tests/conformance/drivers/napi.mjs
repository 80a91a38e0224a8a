import { inspecting, open } from "../../../hosts/js/test/projects.js";
import { answerEach } from "./answers.mjs";

await answerEach(async (root) => {
  const project = open(root, "native", { store: ".nightward" });
  return inspecting(project, (inspection) => inspection.statusJson());
});
