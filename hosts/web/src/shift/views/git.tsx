import { counted, number, visibleLines } from "../../look/words.ts";
import { Columns } from "../charts/columns.tsx";
import { amount, total } from "../data/amount.ts";
import { byCompletion, type Feature, hasLines, type Metrics } from "../data/metrics.ts";
import { moment, shown } from "../format.ts";
import { Badge, Card } from "../parts.tsx";
import { nameOf } from "./per-feature.tsx";

const NO_COMMITS = "No commit with a feature's work is recorded.";

const hashOf = (feature: Feature) => visibleLines(feature.commit.slice(0, 7));

export function Git({ metrics }: { metrics: Metrics }) {
  const commits = byCompletion(metrics.features.filter((feature) => feature.commit));
  const work = commits.filter(hasLines);
  const notes = commits.length - work.length;
  const kinds =
    notes > 0
      ? `: ${number(work.length)} with a feature's work, and ${number(notes)} with only a note`
      : "";
  const added = total(work.map((commit) => amount(commit.lines)));
  const newestFirst = commits.toReversed().sort((a, b) => (b.completed ?? 0) - (a.completed ?? 0));
  return (
    <>
      <Columns
        title="Lines added per commit"
        summary={`${counted(commits.length, "commit")}${kinds}. Lines added: ${shown(added)}.`}
        empty={work.length > 0 ? "No count of lines is known." : NO_COMMITS}
        heads={["Feature", "Commit", "Lines added"]}
        x="Feature, oldest commit first"
        y={{ title: "Lines", kind: "count" }}
        columns={work.map((commit) => ({
          label: commit.label,
          parts: [{ tone: "accent", value: commit.lines ?? 0 }],
          whole: commit.lines !== null,
          cells: [nameOf(commit), hashOf(commit), shown(commit.lines)],
        }))}
      />
      <Card title="Commits">
        {commits.length === 0 && <p class="faint">A run commits only when it has a worktree.</p>}
        <ol class="entries commits">
          {newestFirst.map((commit) => (
            <li key={commit.key}>
              <code title={commit.commit}>{hashOf(commit)}</code>
              <div>
                <strong>{visibleLines(nameOf(commit))}</strong>{" "}
                {commit.status !== "passed" && <Badge state={commit.status} />}
                <p class="faint">{facts(commit)}</p>
              </div>
            </li>
          ))}
        </ol>
      </Card>
    </>
  );
}

function facts(feature: Feature): string {
  const { completed, lines, score, attempts } = feature;
  const added = lines === null ? "lines unknown" : `+${counted(lines, "line")}`;
  return [
    completed === null ? "time unknown" : moment(completed),
    hasLines(feature) ? added : "only notes that it was not done",
    score !== null && `score ${number(score)}`,
    attempts !== null && counted(attempts, "attempt"),
  ]
    .filter(Boolean)
    .join(" · ");
}
