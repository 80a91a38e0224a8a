/** The first screen: the verdict, where things moved, and why. */

import { visible } from "@nightward/web/visible";
import { counted, number, visibleLines } from "../../look/words.ts";
import type { Kind, Report } from "../engine/types.ts";
import { usePage } from "../page/context.ts";
import { isOutlier } from "../page/filter.ts";
import { headline, KINDS } from "../page/labels.ts";
import { BlastRadius } from "./blast-radius.tsx";
import { Link, useSteps } from "./parts.tsx";

export function Overview() {
  return (
    <main class="page">
      <Verdict />
      <div class="columns">
        <BlastRadius />
        <Causes />
      </div>
    </main>
  );
}

function meaning({ verdict, items, thorough }: Report): string {
  const { boundary } = verdict;
  const unapproved = items.filter(({ change }) => change).length;
  if (!thorough && (boundary === "intact" || boundary === "partial")) {
    return "The run recorded no change. There is no verdict until its values confirm that.";
  }
  return {
    unknown: "No run has finished with a usable capture.",
    stale: "The last run no longer speaks for the project, because of this:",
    breached: `${counted(unapproved, "change has", "changes have")} not been approved.`,
    incomplete: "The capture cannot be trusted to be whole.",
    partial: "Nothing moved, but not everything was run.",
    intact: "Every behavior was run, and nothing needs approval.",
  }[boundary];
}

function Verdict() {
  const { report, corrected, source } = usePage();
  const { verdict, status, thorough } = report;
  const { label, tone } = headline(report);
  const reasons = useSteps(
    [
      ...verdict.conflicts.map((file) => `Merge conflict in ${file}`),
      ...(status.unknown_because ? [status.unknown_because] : []),
      ...verdict.staleBecause,
      ...verdict.incompleteBecause,
    ],
    5,
  );
  return (
    <section class={`card verdict ${tone}`} aria-label="The verdict">
      <div class="stack">
        <div>
          <h1>{label}</h1>
          <p>{meaning(report)}</p>
        </div>
        {reasons.some.length > 0 && (
          <ul class="reasons">
            {reasons.some.map((reason) => (
              <li>{visibleLines(reason)}</li>
            ))}
          </ul>
        )}
        {reasons.more}
      </div>
      <Tally />
      {corrected && (
        <p class="notice warning" role="alert">
          The fingerprints that the run cached do not match its values. What is shown now comes from
          the values.
        </p>
      )}
      <p class="provenance faint">
        {source.fileName && <strong>{visible(source.fileName)}: </strong>}
        <span role="status">
          {thorough
            ? "Recomputed in this page from every captured value."
            : "From the run's cached fingerprints; now recomputing from the values…"}
        </span>{" "}
        Freshness is as of when {source.fileName ? "the bundle was packed" : "this page was built"}.
        Later edits are not seen.
      </p>
    </section>
  );
}

function Tally() {
  const { counts } = usePage().report.verdict;
  const moved: [Kind, number][] = [
    ["changed", counts.changed],
    ["new", counts.new],
    ["removed", counts.removed],
    ["not-run", counts.notRun],
    ["judged-same", counts.judgedSame],
  ];
  return (
    <div class="tally">
      {moved
        .filter(([, count]) => count > 0)
        .map(([kind, count]) => (
          <Link to={{ page: "changes", kind }} class={KINDS[kind].tone}>
            <strong>{number(count)}</strong> {KINDS[kind].label}
          </Link>
        ))}
      <span class="neutral">
        <strong>{number(counts.unchanged - counts.judgedSame)}</strong> unchanged
      </span>
    </div>
  );
}

function Causes() {
  const { causes, items } = usePage().report;
  const { some, more } = useSteps(causes, 6);
  const outliers = items.filter(isOutlier).length;
  const policy = items.find(({ kind }) => kind === "policy");
  return (
    <section class="card stack" aria-labelledby="causes">
      <div>
        <h2 id="causes">Causes</h2>
        <p class="faint">Differences of one shape, across behaviors.</p>
      </div>
      <ul class="causes">
        {policy && (
          <li>
            <Link to={{ page: "changes", behavior: policy.name }} class="stands-out warning">
              <strong>The policy changed</strong>
              <span>It defines what counts as the same, so it needs approval too.</span>
            </Link>
          </li>
        )}
        {outliers > 0 && (
          <li>
            <Link to={{ page: "changes", only: "outliers" }} class="stands-out warning">
              <strong>Outliers</strong>
              <span class="count">{counted(outliers, "behavior")}</span>
              <span>Differences that no cause explains.</span>
            </Link>
          </li>
        )}
        {some.map(({ id, path, summary, behaviors }) => (
          <li>
            <Link to={{ page: "cause", cause: id }}>
              <code>{visible(path)}</code>
              <span class="count">{counted(behaviors, "behavior")}</span>
              <span>{summary}</span>
            </Link>
          </li>
        ))}
      </ul>
      {more}
      {causes.length === 0 && outliers === 0 && <p class="empty">There is nothing to explain.</p>}
    </section>
  );
}
