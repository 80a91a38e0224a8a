/** The verdict, its reasons and its counts. */

import { counted, number } from "../../look/words.ts";
import type { Kind, Report } from "../engine/types.ts";
import { usePage } from "../page/context.ts";
import { isRejected } from "../page/filter.ts";
import { headline, isUnproven, KINDS } from "../page/labels.ts";
import type { Standing } from "../page/showing.ts";
import { Link, useSteps } from "./parts.tsx";
import { unreachedWords } from "./reach.tsx";
import { shownLines } from "./text.tsx";

function meaning(report: Report, standing: Standing): string {
  if (standing === "gone") {
    return "This is the last that the page heard. Start the server again on this port, and it carries on.";
  }
  if (isUnproven(report, standing)) {
    return standing === "behind"
      ? "The project has moved on. There is no verdict until the page has read it again."
      : "The run recorded no change. There is no verdict until its values confirm that.";
  }
  const unapproved = report.items.filter(({ change }) => change).length;
  const rejected = report.items.filter(isRejected).length;
  const rejections =
    rejected > 0 ? `, and ${counted(rejected, "of them was", "of them were")} rejected` : "";
  return {
    unknown: "No run has finished with a usable capture.",
    stale: "The last run no longer speaks for the project, because of this:",
    breached: `${counted(unapproved, "change has", "changes have")} not been approved${rejections}.`,
    incomplete: "The capture cannot be trusted to be whole.",
    partial: "Nothing moved, but not everything was run.",
    intact: `Every behavior was ${report.status.carried > 0 ? "run or carried over" : "run"}, and nothing needs approval.`,
  }[report.verdict.boundary];
}

/** What a verdict with no change would otherwise seem to deny. */
function caveats({ verdict, status, comparison }: Report): string[] {
  if (verdict.boundary !== "intact" && verdict.boundary !== "partial") return [];
  const unreached = unreachedWords(status);
  const differs = comparison?.differences.some(({ kind }) => kind !== "capture");
  return [unreached, differs && "compare found that the edit changes behavior"].flatMap(
    (words) => words || [],
  );
}

export function Verdict() {
  const { report, corrected, standing } = usePage();
  const { verdict, status, thorough } = report;
  const { label, tone } = headline(report, standing);
  const buts = caveats(report).join(", and ");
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
          <p>{meaning(report, standing)}</p>
          {buts && <p class="span-warning">But {buts}.</p>}
        </div>
        {reasons.some.length > 0 && (
          <ul class="reasons">
            {reasons.some.map((reason) => (
              <li>{shownLines(reason)}</li>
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
        <span role="status">
          {thorough
            ? "Recomputed in this page from every value."
            : "From the run's cache; now recomputing…"}
        </span>
        {standing === "snapshot" && " Edits and decisions since it was packed are not seen."}
      </p>
    </section>
  );
}

function Tally() {
  const { counts } = usePage().report.verdict;
  const kinds: [Kind, number][] = [
    ["changed", counts.changed],
    ["new", counts.new],
    ["removed", counts.removed],
    ["not-run", counts.notRun],
    ["judged-same", counts.judgedSame],
    ["unchanged", counts.unchanged - counts.judgedSame],
  ];
  return (
    <div class="tally">
      {kinds
        .filter(([, count]) => count > 0)
        .map(([kind, count]) => (
          <Link to={{ page: "changes", kind }} class={KINDS[kind].tone}>
            <strong>{number(count)}</strong> {KINDS[kind].label}
          </Link>
        ))}
    </div>
  );
}
