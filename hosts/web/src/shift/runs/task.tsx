import { counted, visibleLines } from "../../look/words.ts";
import { present } from "../data/amount.ts";
import type { Run, Task } from "../data/runs.ts";
import { tokens } from "../data/spending.ts";
import { dollars, duration, labelOf, plain, scoreText, shown } from "../format.ts";
import { Badge, Fold, Table } from "../parts.tsx";
import { ComparisonBadges, ComparisonDetails } from "./comparison.tsx";
import { FileLink, FileList, interruptedStart } from "./files.tsx";

/** Where a task's diff is not work that was finished and applied. */
const ABOUT_THE_DIFF = new Map([
  ["proposed", "proposed, and not applied"],
  ["interrupted", "up to the interruption"],
]);

export function folderOf(task: Task): string {
  return `tasks/${task.id}/`;
}

export function TaskEntry({ run, task }: { run: Run; task: Task }) {
  const folder = folderOf(task);
  const files = run.files.filter((path) => path.startsWith(folder));
  const starts = Map.groupBy(files, interruptedStart);
  const name = visibleLines(labelOf(task.id));
  const said = (words: string) => words && <p class="said">{plain(words)}</p>;
  return (
    <Fold
      class="task"
      open={task.state === "running"}
      memory={`task ${run.id} ${task.id}`}
      summary={<Heading task={task} />}
    >
      {said(task.reason)}
      {task.leftEdit && (
        <p class="notice warning">It is not done, and its edit is still in the project.</p>
      )}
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
          </FileLink>{" "}
          <span class="faint">{ABOUT_THE_DIFF.get(task.state)}</span>
        </p>
      )}
      {task.comparison && <ComparisonDetails found={task.comparison} name={name} />}
      {task.stages.length > 0 && (
        <Table
          label={`Stages of ${name}`}
          heads={["Attempt", "Stage", "Result", "Time", "Output", "Reason"]}
          wraps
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
          wraps
          rows={task.attempts.map((attempt, index) => [
            `${index + 1}`,
            scoreText(attempt.score),
            shown(attempt.seconds, duration),
            shown(tokens(attempt)),
            shown(attempt.cost, dollars),
            said(attempt.feedback),
          ])}
        />
      )}
      {task.interruptions > 0 && (
        <p class="faint">
          It started over after {counted(task.interruptions, "interruption")}. Attempt 1 includes
          the time, tokens and cost from before.
        </p>
      )}
      <FileList run={run} paths={starts.get(null) ?? []} folder={folder} />
      {present([...starts.keys()])
        .sort((a, b) => a - b)
        .map((start) => (
          <section key={start} aria-label={`Interrupted start ${start} of ${name}`}>
            <h3>Files of start {start}, which was interrupted</h3>
            <FileList
              run={run}
              paths={starts.get(start) ?? []}
              folder={`${folder}interrupted-${start}/`}
            />
          </section>
        ))}
    </Fold>
  );
}

function Heading({ task }: { task: Task }) {
  const isKept = task.state === "complete" || task.state === "proposed";
  const facts = [
    task.attempts.length > 0 && counted(task.attempts.length, "attempt"),
    task.attempts.length > 0 && shown(task.seconds, duration),
    task.interruptions > 0 && counted(task.interruptions, "interruption"),
    task.commit.slice(0, 7),
  ];
  return (
    <>
      <span class="state">
        <Badge state={task.state} />
      </span>
      <span class="title">
        <strong>{visibleLines(labelOf(task.id))}</strong> {visibleLines(task.title)}{" "}
        {task.tampering.length > 0 && <span class="badge bad">tampering</span>}{" "}
        {task.leftEdit && <span class="badge bad">edit still there</span>}{" "}
        {task.comparison && <ComparisonBadges found={task.comparison} isKept={isKept} />}
      </span>
      <span class="faint">{visibleLines(facts.filter(Boolean).join(" · "))}</span>
    </>
  );
}
