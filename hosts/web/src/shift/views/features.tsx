import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { visibleLines } from "../../look/words.ts";
import { type Row, Rows } from "../charts/rows.tsx";
import { type Amount, amount, extent, figure } from "../data/amount.ts";
import { type Feature, hasLines, type Metrics, tried } from "../data/metrics.ts";
import { tokens } from "../data/spending.ts";
import { duration, type Format, moment, scoreText, shown } from "../format.ts";
import { Badge, Card, Scroller, toneOf } from "../parts.tsx";
import { nameOf, statusLegend } from "./per-feature.tsx";

type SortKey = string | number | null;

interface Field {
  head: string;
  class?: string;
  key: (feature: Feature) => SortKey;
  cell: (feature: Feature) => ComponentChildren;
}

/** A feature that was never tried has no figures, which differs from having unknown ones. */
function measured(head: string, value: (feature: Feature) => Amount, format?: Format): Field {
  return {
    head,
    class: "figure",
    key: (feature) => (feature.attempts === 0 ? null : figure(value(feature))),
    cell: (feature) => (feature.attempts === 0 ? "–" : shown(value(feature), format)),
  };
}

const FIELDS: Field[] = [
  { head: "Id", class: "id", key: (f) => f.id || null, cell: (f) => visibleLines(f.label) },
  {
    head: "Feature",
    class: "prose",
    key: (f) => f.description,
    cell: (f) => visibleLines(f.description),
  },
  { head: "Category", key: (f) => f.category || null, cell: (f) => visibleLines(f.category) },
  { head: "Status", key: (f) => f.status, cell: (f) => <Badge state={f.status} /> },
  {
    head: "Score",
    class: "figure",
    key: (f) => f.score,
    cell: (f) => (f.attempts === 0 ? "–" : scoreText(f.score)),
  },
  measured("Attempts", (feature) => amount(feature.attempts)),
  measured("Duration", (feature) => feature.seconds, duration),
  measured("Tokens", tokens),
  {
    head: "Lines added",
    class: "figure",
    key: (f) => (hasLines(f) ? f.lines : null),
    cell: (f) => (hasLines(f) ? shown(f.lines) : "–"),
  },
];

const NATURAL = new Intl.Collator("en", { numeric: true });

/** What is unknown goes last in either direction. */
function compare(a: SortKey, b: SortKey, direction: number): number {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  const numbers = typeof a === "number" && typeof b === "number";
  return direction * (numbers ? a - b : NATURAL.compare(`${a}`, `${b}`));
}

export function Features({ metrics }: { metrics: Metrics }) {
  return (
    <>
      <Card title="All features">
        <FeatureTable features={metrics.features} />
      </Card>
      <Gantt features={tried(metrics.features)} />
    </>
  );
}

function FeatureTable({ features }: { features: Feature[] }) {
  const [order, setOrder] = useState<{ by: Field; direction: number } | null>(null);
  const sorted = order
    ? features.toSorted((a, b) => compare(order.by.key(a), order.by.key(b), order.direction))
    : features;
  const sortOf = (field: Field) => {
    if (order?.by !== field) return undefined;
    return order.direction > 0 ? "ascending" : "descending";
  };
  const sortBy = (by: Field) => setOrder({ by, direction: sortOf(by) === "ascending" ? -1 : 1 });
  return (
    <Scroller label="Table of features" class="sortable">
      <table>
        <thead>
          <tr>
            {FIELDS.map((field) => (
              <th key={field.head} scope="col" class={field.class} aria-sort={sortOf(field)}>
                <button type="button" onClick={() => sortBy(field)}>
                  {field.head}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {sorted.map((feature) => (
            <tr key={feature.key}>
              {FIELDS.map((field) => (
                <td key={field.head} class={field.class}>
                  {field.cell(feature)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}

function Gantt({ features }: { features: Feature[] }) {
  const rows = features.map((feature): Row => {
    const { started, completed } = feature;
    const timed = started !== null && completed !== null && started <= completed;
    return {
      label: nameOf(feature),
      tone: toneOf(feature.status),
      span: timed ? [started, completed] : null,
      cells: [nameOf(feature), shown(started, moment), shown(completed, moment)],
    };
  });
  const domain = extent(rows.flatMap((row) => row.span ?? [])) ?? [0, 0];
  return (
    <Rows
      title="Gantt chart"
      summary={`From ${moment(domain[0])} to ${moment(domain[1])}.`}
      empty="No feature has a known start and end."
      heads={["Feature", "Started", "Completed"]}
      legend={statusLegend(features)}
      x={{ title: "Time", kind: "time", domain }}
      rows={rows}
    />
  );
}
