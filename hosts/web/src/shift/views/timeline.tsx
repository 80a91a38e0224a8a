import { counted, number } from "../../look/words.ts";
import type { Axis } from "../charts/axes.tsx";
import { Steps } from "../charts/steps.tsx";
import { amount, extent, figure, mean } from "../data/amount.ts";
import { TOP_SCORE } from "../data/loose.ts";
import { byCompletion, type Metrics, tried, withStatus } from "../data/metrics.ts";
import { duration, moment, shown, tenths } from "../format.ts";
import { nameOf, PerFeature } from "./per-feature.tsx";

export function Timeline({ metrics }: { metrics: Metrics }) {
  const features = tried(metrics.features);
  const longest = extent(features.map((feature) => figure(feature.seconds)))?.[1] ?? 0;
  const [title, unit] = timeUnit(longest);
  const scored = features.filter((feature) => feature.score !== null);
  const again = features.filter((feature) => (feature.attempts ?? 0) > 1).length;
  return (
    <div class="grid">
      <Completion metrics={metrics} />
      <PerFeature
        title="Duration per feature"
        summary={`The longest took ${duration(longest)}.`}
        empty="No duration is known."
        features={features}
        value={(feature) => feature.seconds}
        head="Duration"
        format={duration}
        y={{ title }}
        unit={unit}
      />
      <PerFeature
        title="Attempts per feature"
        summary={`${counted(again, "feature")} needed more than one.`}
        empty="No attempt is recorded."
        features={features}
        value={(feature) => amount(feature.attempts)}
        head="Attempts"
        y={{ title: "Attempts", kind: "count" }}
      />
      <PerFeature
        title="Score per feature"
        summary={`The mean is ${shown(mean(scored.map((f) => f.score)), tenths)}, over the ${counted(scored.length, "feature")} that got a score, passed or not.`}
        empty="No feature has a score."
        features={scored}
        value={(feature) => amount(feature.score)}
        head="Score"
        y={{ title: "Final score", kind: "count", most: TOP_SCORE }}
      />
    </div>
  );
}

function timeUnit(seconds: number): [string, number] {
  if (seconds >= 3 * 3600) return ["Hours", 3600];
  if (seconds >= 3 * 60) return ["Minutes", 60];
  return seconds >= 1 ? ["Seconds", 1] : ["Milliseconds", 0.001];
}

function Completion({ metrics }: { metrics: Metrics }) {
  const passed = byCompletion(withStatus(metrics.features, "passed"));
  const steps = passed.flatMap((feature, index) => {
    if (feature.completed === null) return [];
    const cells = [nameOf(feature), moment(feature.completed), number(index + 1)];
    return [{ x: feature.completed, y: index + 1, cells }];
  });
  const domain = extent([metrics.started, ...steps.map((step) => step.x)]) ?? [0, 0];
  const x: Axis = { title: "Time", kind: "time", domain };
  const untimed = passed.length - steps.length;
  const left = untimed > 0 ? ` Not drawn: ${number(untimed)} with no time.` : "";
  return (
    <Steps
      title="Cumulative completion"
      summary={`${number(passed.length)} of ${counted(metrics.features.length, "feature")} passed.${left}`}
      empty={passed.length > 0 ? "No time of completion is known." : "No feature has passed."}
      heads={["Feature", "Completed", "Passed so far"]}
      tone="good"
      x={x}
      y={{ title: "Features passed", kind: "count", domain: [0, metrics.features.length] }}
      steps={steps}
    />
  );
}
