import { type Column, Columns } from "../charts/columns.tsx";
import { type Step, Steps } from "../charts/steps.tsx";
import { type Amount, amount, figure, total } from "../data/amount.ts";
import { byCompletion, type Feature, type Metrics, tokens, tried } from "../data/metrics.ts";
import { compact, dollars, shown } from "../format.ts";
import { Figures, type Tone } from "../parts.tsx";
import { nameOf, PerFeature, UNSURE } from "./per-feature.tsx";

const NO_TOKENS = "Token usage is unknown: none was reported.";
const ESTIMATE = "Estimated at $10 a million builder tokens and $3 a million evaluator tokens.";
const ROLES = [
  { role: "builder", tone: "accent" },
  { role: "evaluator", tone: "second" },
] as const;

export function Tokens({ metrics }: { metrics: Metrics }) {
  const features = tried(metrics.features);
  const reported = figure(tokens(metrics)) !== null;
  const unsure = features.every((feature) => tokens(feature).whole) ? "" : UNSURE;
  return (
    <>
      <Figures
        figures={[
          ["Builder tokens", shown(metrics.builder)],
          ["Evaluator tokens", shown(metrics.evaluator)],
          [metrics.estimated ? "Estimated cost" : "Cost", shown(metrics.cost, dollars)],
        ]}
      />
      <div class="grid">
        <Columns
          title="Builder and evaluator shares"
          summary={`Tokens in all: ${shown(tokens(metrics))}.`}
          empty={NO_TOKENS}
          heads={["Role", "Tokens", "Share"]}
          x="Role"
          y={{ title: "Tokens", kind: "count" }}
          columns={reported ? ROLES.map(({ role, tone }) => share(metrics, role, tone)) : []}
        />
        <Columns
          title="Tokens per feature"
          summary={`Over all attempts.${unsure}`}
          empty={NO_TOKENS}
          heads={["Feature", "Builder", "Evaluator"]}
          legend={ROLES.map(({ role, tone }) => [tone, role])}
          x="Feature"
          y={{ title: "Tokens", kind: "count" }}
          columns={features.map((feature) => ({
            label: feature.label,
            parts: ROLES.map(({ role, tone }) => ({ tone, value: feature[role].known })),
            whole: tokens(feature).whole,
            cells: [nameOf(feature), shown(feature.builder), shown(feature.evaluator)],
          }))}
        />
        <PerFeature
          title="Cost per feature"
          summary={metrics.estimated ? ESTIMATE : "From reported usage."}
          empty="The cost of each feature is unknown."
          features={features}
          value={(feature) => feature.cost}
          head="Cost"
          format={dollars}
          y={{ title: "US dollars", format: dollars }}
        />
        <RunningTotal features={byCompletion(features)} />
      </div>
    </>
  );
}

function share(metrics: Metrics, role: "builder" | "evaluator", tone: Tone): Column {
  const [used, all] = [figure(metrics[role]), tokens(metrics)];
  const known = used !== null && all.whole && all.known > 0;
  const percent = known ? `${Math.round((100 * used) / all.known)}%` : null;
  return {
    label: percent ? `${role} ${percent}` : role,
    parts: [{ tone, value: metrics[role].known }],
    whole: metrics[role].whole,
    cells: [role, shown(metrics[role]), percent ?? "unknown"],
  };
}

/** In dollars, or in tokens where no cost is known. */
function RunningTotal({ features }: { features: Feature[] }) {
  const priced = features.some((feature) => feature.cost.known > 0);
  const format = priced ? dollars : compact;
  const steps: Step[] = [];
  let sum: Amount = amount(0);
  for (const [index, feature] of features.entries()) {
    sum = total([sum, priced ? feature.cost : tokens(feature)]);
    const cells = [nameOf(feature), shown(sum, priced ? dollars : undefined)];
    if (figure(sum) !== null) steps.push({ x: index + 1, y: sum.known, cells });
  }
  const title = priced ? "US dollars" : "Tokens";
  return (
    <Steps
      title="Running total"
      summary={`The total is ${shown(sum, format)}${priced ? "" : " tokens"}.`}
      empty={NO_TOKENS}
      heads={["After", "Total"]}
      tone="accent"
      x={{ title: "Features, in order of completion", kind: "count", domain: [0, features.length] }}
      y={{ title, format, domain: [0, sum.known] }}
      steps={steps}
    />
  );
}
