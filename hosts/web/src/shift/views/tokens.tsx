import { number } from "../../look/words.ts";
import { type Column, Columns } from "../charts/columns.tsx";
import { type Step, Steps } from "../charts/steps.tsx";
import { type Amount, figure } from "../data/amount.ts";
import { byCompletion, type Metrics, tried } from "../data/metrics.ts";
import { type Spending, sum, tokens } from "../data/spending.ts";
import { compact, dollars, ofPlanning, shown } from "../format.ts";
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
          ["Builder tokens", shown(metrics.builder), ofPlanning(metrics.planning?.builder)],
          ["Evaluator tokens", shown(metrics.evaluator)],
          [
            metrics.estimated ? "Estimated cost" : "Cost",
            shown(metrics.cost, dollars),
            ofPlanning(metrics.planning?.cost, dollars),
          ],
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
        <RunningTotal metrics={metrics} />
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

/** In dollars, or in tokens where no feature's cost is known. It ends at the headline's figure. */
function RunningTotal({ metrics }: { metrics: Metrics }) {
  const parts = byCompletion(tried(metrics.features)).map((f): [string, Spending] => [
    nameOf(f),
    f,
  ]);
  if (metrics.planning) parts.push(["Planning", metrics.planning]);
  const priced = parts.some(([, part]) => part.cost.known > 0);
  const measure = priced ? (part: Spending) => part.cost : tokens;
  const [format, all] = [priced ? dollars : number, measure(metrics)];
  const steps: Step[] = [];
  const add = (name: string, x: number, after: Amount) => {
    if (figure(after) !== null)
      steps.push({ x, y: after.known, cells: [name, shown(after, format)] });
  };
  let spent = sum([]);
  for (const [index, [name, part]] of parts.entries()) {
    spent = sum([spent, part]);
    add(name, index + 1, measure(spent));
  }
  if (shown(measure(spent), format) !== shown(all, format)) {
    add("What only the file's total has", parts.length + 1, all);
  }
  const order = `Features, in order of completion${metrics.planning ? ", then planning" : ""}`;
  return (
    <Steps
      title="Running total"
      summary={`The total is ${shown(all, format)}${priced ? "" : " tokens"}.`}
      empty={NO_TOKENS}
      heads={["After", "Total"]}
      tone="accent"
      x={{ title: order, kind: "count", domain: [0, steps.at(-1)?.x ?? 0] }}
      y={{
        title: priced ? "US dollars" : "Tokens",
        format: priced ? dollars : compact,
        domain: [0, all.known],
      }}
      steps={steps}
    />
  );
}
