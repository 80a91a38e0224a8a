import { number } from "../../look/words.ts";
import type { Metrics } from "../data/metrics.ts";
import { dollars, shown } from "../format.ts";

const PARTS = {
  builder: { name: "builder tokens", format: number },
  evaluator: { name: "evaluator tokens", format: number },
  cost: { name: "cost", format: dollars },
};

export function Disagreements({ metrics }: { metrics: Metrics }) {
  const figures = metrics.disagreements.map(({ part, stated }) => {
    const { name, format } = PARTS[part];
    return `${name} ${format(stated)} against ${shown(metrics[part], format)}`;
  });
  if (figures.length === 0) return null;
  return (
    <p class="notice warning" role="note">
      The file's totals disagree with its attempts: {figures.join("; ")}. These pages go by the
      attempts.
    </p>
  );
}
