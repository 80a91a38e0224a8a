/** The frame of the dashboard: what it reads, and which view the address asks for. */

import type { ComponentType } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { ThemeButton } from "../look/theme.tsx";
import { visibleLines } from "../look/words.ts";
import { type Metrics, readMetrics, withState } from "./data/metrics.ts";
import { type Polled, usePolled } from "./data/polling.ts";
import { artifactUrl, type Run, readRuns } from "./data/runs.ts";
import { address, go, Link, type Place, usePlace } from "./place.tsx";
import { Artifact } from "./runs/artifact.tsx";
import { nameOfRun, RunList } from "./runs/list.tsx";
import { RunPage } from "./runs/run.tsx";
import { Architecture } from "./views/architecture.tsx";
import { Disagreements } from "./views/disagreements.tsx";
import { Features } from "./views/features.tsx";
import { Git } from "./views/git.tsx";
import { Overview } from "./views/overview.tsx";
import { Quality } from "./views/quality.tsx";
import { Timeline } from "./views/timeline.tsx";
import { Tokens } from "./views/tokens.tsx";

type MetricsView = ComponentType<{ metrics: Metrics }>;

const OVERVIEW = { path: "/", name: "Overview", View: Overview };
const VIEWS: { path: string; name: string; View: MetricsView }[] = [
  OVERVIEW,
  { path: "/timeline", name: "Timeline", View: Timeline },
  { path: "/quality", name: "Quality", View: Quality },
  { path: "/features", name: "Features", View: Features },
  { path: "/tokens", name: "Tokens", View: Tokens },
  { path: "/git", name: "Git", View: Git },
  { path: "/architecture", name: "Architecture", View: Architecture },
];

const runsOf = async (response: Response) => readRuns(await response.text());
const metricsOf = async (response: Response) => readMetrics(await response.text());

export function App() {
  const place = usePlace();
  const listing = usePolled("/api/runs", runsOf);
  const runs = listing.value?.runs ?? [];
  const run = runs.find(({ id }) => id === place.run);
  const metricsUrl = place.run ? run && artifactUrl(run, "metrics.json") : "/api/metrics";
  const file = usePolled(metricsUrl ?? null, metricsOf);
  const metrics = { ...file, value: file.value && withState(file.value, runs) };

  const view = VIEWS.find(({ path }) => path === place.path) ?? OVERVIEW;
  const project = visibleLines(metrics.value?.project || listing.value?.project || "");
  const inRun = view === OVERVIEW ? run : undefined;
  const title = inRun ? visibleLines(place.file ?? `Run of ${nameOfRun(inRun)}`) : view.name;
  const heading = useHeading(place, [title, project, "nightshift"].filter(Boolean).join(" · "));

  const content = () => {
    if (view.View === Architecture) return <Architecture />;
    if (listing.state === "loading") return null;
    if (place.run && !run)
      return <p class="notice warning">There is no such run among the newest.</p>;
    if (inRun && place.file) return <Artifact key={place.file} run={inRun} path={place.file} />;
    if (inRun) return <RunPage key={inRun.id} run={inRun} />;
    if (view !== OVERVIEW) return <WithMetrics metrics={metrics} View={view.View} />;
    return (
      <>
        <WithMetrics metrics={metrics} View={Overview} />
        <RunList runs={runs} />
      </>
    );
  };
  return (
    <>
      <header class="top">
        <span class="brand">
          <Link to={{ path: "/" }}>nightshift</Link>
        </span>
        <span class="project">{project}</span>
        <nav aria-label="Views">
          {VIEWS.map(({ path, name }) => (
            <Link key={path} to={{ path, run: place.run }} current={path === view.path}>
              {name}
            </Link>
          ))}
        </nav>
        <div class="row tools">
          {runs.length > 0 && <RunPicker place={place} runs={runs} />}
          <ThemeButton />
        </div>
      </header>
      <main class="stack">
        <div role="status">
          {listing.problem && (
            <p class="notice bad">
              This page is not being updated: {visibleLines(listing.problem)}. It keeps trying.
            </p>
          )}
        </div>
        {inRun && <Trail run={inRun} inFile={place.file !== undefined} />}
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        {content()}
      </main>
      <footer class="faint">
        Read-only, and refreshed every 5 seconds. Times are in{" "}
        {Intl.DateTimeFormat().resolvedOptions().timeZone}.
      </footer>
    </>
  );
}

/** Names the tab, and moves the focus to the heading when the link that had it is gone. */
function useHeading(place: Place, title: string) {
  const heading = useRef<HTMLHeadingElement>(null);
  const last = useRef(address(place));
  useEffect(() => {
    document.title = title;
    const moved = last.current !== address(place);
    last.current = address(place);
    if (moved && document.activeElement === document.body) {
      heading.current?.focus({ preventScroll: true });
    }
  }, [place, title]);
  return heading;
}

function WithMetrics({ metrics, View }: { metrics: Polled<Metrics>; View: MetricsView }) {
  return (
    <>
      {metrics.state === "absent" && (
        <p class="notice">
          There is no metrics.json to chart. A run writes one, and{" "}
          <code>nightshift web --metrics FILE</code> opens any other.
        </p>
      )}
      {metrics.state === "unreadable" && (
        <p class="notice bad">metrics.json cannot be read: {visibleLines(metrics.problem ?? "")}</p>
      )}
      {metrics.value && <Disagreements metrics={metrics.value} />}
      {metrics.value && <View metrics={metrics.value} />}
    </>
  );
}

function RunPicker({ place, runs }: { place: Place; runs: Run[] }) {
  return (
    <select
      aria-label="Run"
      value={place.run ?? ""}
      onChange={(event) => go({ path: place.path, run: event.currentTarget.value })}
    >
      <option value="">Latest metrics</option>
      {runs.map((run) => (
        <option key={run.id} value={run.id}>
          {nameOfRun(run)}
        </option>
      ))}
    </select>
  );
}

function Trail({ run, inFile }: { run: Run; inFile: boolean }) {
  return (
    <nav class="row faint" aria-label="Way back">
      <Link to={{ path: "/" }}>All runs</Link>
      {inFile && (
        <>
          / <Link to={{ path: "/", run: run.id }}>Run of {nameOfRun(run)}</Link>
        </>
      )}
    </nav>
  );
}
