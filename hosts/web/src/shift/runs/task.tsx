import { counted, visibleLines } from "../../look/words.ts";
import { secondsBetween } from "../data/loose.ts";
import type { Run, Task } from "../data/runs.ts";
import { dollars, duration, labelOf, plain, shown } from "../format.ts";
import { Badge, Fold, Table } from "../parts.tsx";
import { FileLink, FileList } from "./files.tsx";

export function folderOf(task: Task): string {
  return `tasks/${task.id}/`;
}

export function TaskEntry({ run, task }: { run: Run; task: Task }) {
  const folder = folderOf(task);
  const files = run.files.filter((path) => path.startsWith(folder));
  const name = visibleLines(labelOf(task.id));
  const said = (words: string) => <p class="said">{plain(words)}</p>;
  return (
    <Fold class="task" open={task.state === "running"} summary={<Heading task={task} />}>
      {task.reason && said(task.reason)}
      {[...Map.groupBy(task.tampering, (what) => what)].map(([what, times]) => (
        <p key={what} class="notice bad said">
          <strong>Tampering, undone:</strong> {plain(what)}
          {times.length > 1 && ` (${times.length} times)`}
        </p>
      ))}
      {files.includes(`${folder}diff.patch`) && (
        <p>
          <FileLink run={run} path={`${folder}diff.patch`}>
            What it changed
          </FileLink>
        </p>
      )}
      {task.stages.length > 0 && (
        <Table
          label={`Stages of ${name}`}
          heads={["Attempt", "Stage", "Result", "Time", "Output", "Reason"]}
          rows={task.stages.map((stage) => [
            shown(stage.attempt),
            stage.id,
            <Badge key="result" state={stage.result} />,
            shown(stage.seconds, duration),
            files.includes(folder + stage.output) && (
              <FileLink run={run} path={folder + stage.output}>
                {stage.output}
              </FileLink>
            ),
            said(stage.reason),
          ])}
        />
      )}
      {task.attempts.length > 0 && (
        <Table
          label={`Attempts of ${name}`}
          heads={["Attempt", "Score", "Time", "Tokens", "Cost", "Feedback"]}
          rows={task.attempts.map((attempt, index) => [
            `${index + 1}`,
            attempt.score === null ? "none" : shown(attempt.score),
            shown(attempt.seconds, duration),
            shown(attempt.tokens),
            shown(attempt.cost, dollars),
            said(attempt.feedback),
          ])}
        />
      )}
      <FileList run={run} paths={files} folder={folder} />
    </Fold>
  );
}

function Heading({ task }: { task: Task }) {
  const seconds = secondsBetween(task.started, task.finished);
  const facts = [
    task.attempts.length > 0 && counted(task.attempts.length, "attempt"),
    seconds !== null && duration(seconds),
    task.commit.slice(0, 7),
  ];
  return (
    <>
      <span class="state">
        <Badge state={task.state} />
      </span>
      <span class="title">
        <strong>{visibleLines(labelOf(task.id))}</strong> {visibleLines(task.title)}{" "}
        {task.tampering.length > 0 && <span class="badge bad">tampering</span>}
      </span>
      <span class="faint">{visibleLines(facts.filter(Boolean).join(" · "))}</span>
    </>
  );
}
