import type { Axis } from "../charts/axes.tsx";
import { Columns } from "../charts/columns.tsx";
import type { Amount } from "../data/amount.ts";
import type { Feature } from "../data/metrics.ts";
import { type Format, shown } from "../format.ts";
import { type Tone, toneOf } from "../parts.tsx";

export const UNSURE = " A question mark stands for what is unknown.";

export function nameOf(feature: Feature): string {
  return `${feature.label} ${feature.description}`.trim();
}

export function statusLegend(features: Feature[]): [Tone, string][] {
  const statuses = new Set(features.map((feature) => feature.status));
  return [...statuses].map((status) => [toneOf(status), status]);
}

interface PerFeatureProps {
  title: string;
  summary: string;
  empty: string;
  features: Feature[];
  value: (feature: Feature) => Amount;
  /** The head of the value's column in the table. */
  head: string;
  format?: Format;
  y: Omit<Axis, "domain"> & { most?: number };
  /** How much of the value makes one unit of the axis. */
  unit?: number;
}

/** One column for each feature, in the colour of its status. */
export function PerFeature({ features, value, head, format, unit = 1, ...chart }: PerFeatureProps) {
  const columns = features.map((feature) => ({
    label: feature.label,
    parts: [{ tone: toneOf(feature.status), value: value(feature).known / unit }],
    whole: value(feature).whole,
    cells: [nameOf(feature), feature.status, shown(value(feature), format)],
  }));
  const unsure = columns.some((column) => !column.whole);
  return (
    <Columns
      {...chart}
      summary={unsure ? chart.summary + UNSURE : chart.summary}
      x="Feature"
      heads={["Feature", "Status", head]}
      legend={statusLegend(features)}
      columns={columns}
    />
  );
}
