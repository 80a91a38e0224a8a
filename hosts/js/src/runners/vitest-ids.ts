/** A worker and the reporter each name tests from their own copy of a file's tasks. */

import type { RunnerTask } from "vitest";
import { Ids } from "../capture/ids.ts";
import { fileLabel } from "../capture/project.ts";

export const ids = new Ids<RunnerTask>({
  parent: (task) => ("filepath" in task ? undefined : (task.suite ?? task.file)),
  children: (task) => (task.type === "suite" ? task.tasks : []),
  title: (task) => task.name,
  file: (task) => fileLabel(task.file.filepath),
});
