import { counted, visibleLines } from "../../look/words.ts";
import { secondsBetween } from "../data/loose.ts";
import type { Run } from "../data/runs.ts";
import { duration, moment, plain } from "../format.ts";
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

export function secondsOf(run: Run): number | null {
  return secondsBetween(run.started, run.live ? Date.now() : run.finished);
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
  const seconds = secondsOf(run);
  const awaiting = run.awaitingReview.length;
  return (
    <li class="run">
      <div class="row">
        <h3>
          <Link to={{ path: "/", run: run.id }}>{nameOfRun(run)}</Link>
        </h3>
        <Badge state={run.state} />
        <span class="faint grow">
          {[modeOf(run), seconds !== null && duration(seconds)].filter(Boolean).join(" · ")}
        </span>
        {[...Map.groupBy(run.tasks, (task) => task.state)].map(([state, tasks]) => (
          <Badge key={state} state={state} count={tasks.length} />
        ))}
        {awaiting > 0 && <span class="badge second">{counted(awaiting, "change")} to review</span>}
      </div>
      {run.stoppedBecause && <p class="said">{plain(run.stoppedBecause)}</p>}
      <Fold summary="Log" open={open}>
        <Log run={run} />
      </Fold>
    </li>
  );
}
