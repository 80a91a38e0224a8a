import { counted, number, visibleLines } from "../../look/words.ts";
import type { Axis } from "../charts/axes.tsx";
import { type Column, Columns } from "../charts/columns.tsx";
import { type Row, Rows } from "../charts/rows.tsx";
import { mean } from "../data/amount.ts";
import { TOP_SCORE } from "../data/loose.ts";
import { type Feature, givenUp, type Metrics, tried, withStatus } from "../data/metrics.ts";
import { plain, scoreText, shown } from "../format.ts";
import { Badge, Card, toneOf } from "../parts.tsx";
import { nameOf, statusLegend } from "./per-feature.tsx";

const NO_SCORES = "No feature has a score.";
const SCORES: Axis = { title: "Score", kind: "count", domain: [0, TOP_SCORE] };

export function Quality({ metrics }: { metrics: Metrics }) {
  const features = tried(metrics.features).filter((feature) => feature.score !== null);
  return (
    <div class="grid">
      <Histogram features={features} />
      <Categories features={features} />
      <FirstAndFinal features={features} />
      <NotDone features={givenUp(metrics.features)} />
    </div>
  );
}

function Histogram({ features }: { features: Feature[] }) {
  const legend = statusLegend(features);
  const columns = Array.from({ length: TOP_SCORE + 1 }, (_, score): Column => {
    const here = features.filter((f) => f.score !== null && Math.round(f.score) === score);
    const parts = legend.map(([tone, status]) => ({
      tone,
      value: withStatus(here, status).length,
    }));
    return {
      label: `${score}`,
      parts,
      whole: true,
      cells: [`Score ${score}`, number(here.length)],
    };
  });
  return (
    <Columns
      title="Score histogram"
      summary={`The final scores of ${counted(features.length, "feature")}.`}
      empty={NO_SCORES}
      heads={["Score", "Features"]}
      legend={legend}
      x="Final score"
      y={{ title: "Features", kind: "count" }}
      columns={features.length > 0 ? columns : []}
    />
  );
}

function Categories({ features }: { features: Feature[] }) {
  const categories = [...Map.groupBy(features, (feature) => feature.category || "no category")]
    .map(([label, members]) => ({ label, members, score: mean(members.map((f) => f.score)) }))
    .sort((a, b) => (b.score ?? -1) - (a.score ?? -1));
  return (
    <Rows
      title="Mean score per category"
      summary="Highest first. A feature counts with its best score, and not at all if it got none."
      empty={NO_SCORES}
      heads={["Category", "Scored features", "Mean score"]}
      x={{ ...SCORES, title: "Mean final score" }}
      rows={categories.map(({ label, members, score }) => ({
        label,
        tone: "accent",
        span: score === null ? null : [0, score],
        cells: [label, number(members.length), scoreText(score)],
      }))}
    />
  );
}

function FirstAndFinal({ features }: { features: Feature[] }) {
  const rows = features.map((feature): Row => {
    const { label, status, firstScore, score } = feature;
    return {
      label,
      tone: toneOf(status),
      span: firstScore === null || score === null ? null : [firstScore, score],
      cells: [nameOf(feature), scoreText(firstScore), scoreText(score)],
    };
  });
  const rose = rows.filter(({ span }) => span && span[1] > span[0]).length;
  return (
    <Rows
      title="First against final score"
      summary={`A ring is the first score, a dot the final one. ${counted(rose, "score")} rose.`}
      empty={NO_SCORES}
      heads={["Feature", "First", "Final"]}
      legend={statusLegend(features)}
      shape="move"
      x={SCORES}
      rows={rows}
    />
  );
}

function NotDone({ features }: { features: Feature[] }) {
  return (
    <Card title="Features that were not done">
      {features.length === 0 && <p class="faint">None was given up.</p>}
      <ul class="entries">
        {features.map((feature) => (
          <li key={feature.key}>
            <strong>{visibleLines(nameOf(feature))}</strong> <Badge state={feature.status} />
            <p class="faint">
              {feature.attempts === 0
                ? "Not attempted"
                : `Attempts: ${shown(feature.attempts)} · Best score: ${scoreText(feature.score)}`}
            </p>
            <p class="said">{plain(feature.reason)}</p>
          </li>
        ))}
      </ul>
    </Card>
  );
}
