import { number, visibleLines } from "../../look/words.ts";
import type { Change, Run } from "../data/runs.ts";
import { tokens } from "../data/spending.ts";
import { dollars, labelOf, ofPlanning, plain, shown, workingTime } from "../format.ts";
import { Badge, Card, Figures, Table } from "../parts.tsx";
import { FileList } from "./files.tsx";
import { modeOf } from "./list.tsx";
import { Log } from "./log.tsx";
import { Report } from "./report.tsx";
import { folderOf, TaskEntry } from "./task.tsx";

export function RunPage({ run }: { run: Run }) {
  const { planning } = run;
  const complete = run.tasks.filter((task) => task.state === "complete").length;
  const done = `${number(complete)} of ${number(run.tasks.length)} taken`;
  const folders = new Set(run.tasks.map(folderOf));
  const others = run.files.filter((path) => !folders.has(/^tasks\/[^/]+\//.exec(path)?.[0] ?? ""));
  return (
    <>
      <p class="row faint">
        <Badge state={run.state} />
        {modeOf(run)}
        <code>{visibleLines(run.branch || run.id)}</code>
      </p>
      {run.state === "interrupted" && (
        <p class="notice warning">
          The runner ended before this run did. <code>nightshift run --resume</code> goes on with
          the newest run.
        </p>
      )}
      {run.stoppedBecause && (
        <p class="notice warning said">Stopped: {plain(run.stoppedBecause)}</p>
      )}
      <Figures
        figures={[
          ["Tasks complete", run.state === "unknown" ? "unknown" : done],
          ["Tokens", shown(run.tokens), ofPlanning(planning && tokens(planning))],
          ["Cost", shown(run.cost, dollars), ofPlanning(planning?.cost, dollars)],
          ["Time", shown(run.seconds, workingTime), "at work, without pauses"],
        ]}
      />
      {run.lastGateProblem && (
        <p class="notice bad said">
          The last full run of the gate is incomplete: {plain(run.lastGateProblem)}
        </p>
      )}
      {run.unallowed.length > 0 && <Unallowed run={run} />}
      {run.awaitingReview.length > 0 && <Awaiting run={run} />}
      <div class="grid">
        <Report run={run} />
        <Card title="Log">
          <Log run={run} />
        </Card>
      </div>
      {run.tasks.length > 0 && (
        <Card title="Tasks">
          <div class="entries">
            {run.tasks.map((task) => (
              <TaskEntry key={task.id} run={run} task={task} />
            ))}
          </div>
        </Card>
      )}
      <Card title="Artifacts">
        <FileList run={run} paths={others} />
      </Card>
    </>
  );
}

function Awaiting({ run }: { run: Run }) {
  return (
    <Card title="Behavior changes that await review">
      <p class="faint">
        The run left these unapproved. To decide on them, run <code>nightward run</code> and{" "}
        <code>nightward review</code>
        {run.branch && " on its branch"}.
      </p>
      <Changes
        label="Table of behavior changes"
        changes={run.awaitingReview}
        noTask="from before the night"
      />
    </Card>
  );
}

function Unallowed({ run }: { run: Run }) {
  return (
    <Card title="Behavior changes that no task was allowed to make">
      <p class="faint">The edits that made them are still in the code.</p>
      <Changes
        label="Table of changes that were not allowed"
        changes={run.unallowed}
        noTask="found by the last full run of the gate"
      />
    </Card>
  );
}

function Changes(props: { label: string; changes: Change[]; noTask: string }) {
  return (
    <Table
      label={props.label}
      heads={["Behavior", "Change", "Task"]}
      wraps
      rows={props.changes.map(({ name, kind, task }) => [
        <code key="name">{visibleLines(name)}</code>,
        <span key="kind" class="badge second">
          {visibleLines(kind)}
        </span>,
        task ? labelOf(task) : props.noTask,
      ])}
    />
  );
}
