import { counted, visibleLines } from "../../look/words.ts";
import type { Run } from "../data/runs.ts";
import { moment, plain, workingTime } from "../format.ts";
import { Badge, Card, Fold } from "../parts.tsx";
import { Link } from "../place.tsx";
import { Log } from "./log.tsx";

const MODES = new Map([
  ["features", "feature loop"],
  ["pipeline", "pipeline"],
]);

export function nameOfRun(run: Run): string {
  return run.started === null ? visibleLines(run.id) : moment(run.started);
}

export function modeOf(run: Run): string {
  return MODES.get(run.mode) ?? "";
}

export function RunList({ runs }: { runs: Run[] }) {
  return (
    <Card title="Runs">
      {runs.length === 0 && (
        <p class="faint">
          There are no runs here yet. <code>nightshift run</code> starts one, and this page follows
          it.
        </p>
      )}
      <ol class="entries">
        {runs.map((run, index) => (
          <RunEntry key={run.id} run={run} open={index === 0} />
        ))}
      </ol>
    </Card>
  );
}

function RunEntry({ run, open }: { run: Run; open: boolean }) {
  const { seconds, unallowed } = run;
  const awaiting = run.awaitingReview.length;
  return (
    <li class="run">
      <div class="row">
        <h3>
          <Link to={{ path: "/", run: run.id }}>{nameOfRun(run)}</Link>
        </h3>
        <Badge state={run.state} />
        <span class="faint grow">
          {[modeOf(run), seconds !== null && workingTime(seconds)].filter(Boolean).join(" · ")}
        </span>
        {[...Map.groupBy(run.tasks, (task) => task.state)].map(([state, tasks]) => (
          <Badge key={state} state={state} count={tasks.length} />
        ))}
        {awaiting > 0 && <span class="badge second">{counted(awaiting, "change")} to review</span>}
        {unallowed.length > 0 && (
          <span class="badge bad">{counted(unallowed.length, "change")} not allowed</span>
        )}
        {run.lastGateProblem && <span class="badge bad">last gate incomplete</span>}
      </div>
      {run.stoppedBecause && <p class="said">{plain(run.stoppedBecause)}</p>}
      <Fold summary="Log" open={open} memory={`log ${run.id}`}>
        <Log run={run} />
      </Fold>
    </li>
  );
}
