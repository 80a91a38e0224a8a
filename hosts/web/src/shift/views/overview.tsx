import { number } from "../../look/words.ts";
import { Rows } from "../charts/rows.tsx";
import { amount, mean, total } from "../data/amount.ts";
import { givenUp, type Metrics, tried, withStatus } from "../data/metrics.ts";
import { tokens } from "../data/spending.ts";
import { compact, dollars, moment, scoreText, shown, tenths, workingTime } from "../format.ts";
import { Figures, toneOf } from "../parts.tsx";

export function Overview({ metrics }: { metrics: Metrics }) {
  const { features, started } = metrics;
  const passed = withStatus(features, "passed");
  const worked = tried(features);
  const statuses = new Set(["passed", ...features.map((f) => f.status)]);
  const rows = [...statuses].map((status) => {
    const count = withStatus(features, status).length;
    const span: [number, number] = [0, count];
    return { label: status, tone: toneOf(status), span, cells: [status, number(count)] };
  });
  const done = `${number(passed.length)} of ${number(features.length)}`;
  const notDone = [...Map.groupBy(givenUp(features), (feature) => feature.status)].map(
    ([status, members]) => `${number(members.length)} ${status}`,
  );
  const each = mean(worked.map((feature) => feature.attempts));
  return (
    <>
      <Figures
        figures={[
          ["Features done", done, notDone.join(", ")],
          ["Mean score", scoreText(mean(passed.map((f) => f.score))), "of those that passed"],
          [
            "Attempts",
            shown(total(worked.map((feature) => amount(feature.attempts)))),
            each === null ? "" : `${tenths(each)} a feature`,
          ],
          ["Tokens", shown(tokens(metrics), compact), `cost ${costOf(metrics)}`],
          ["Time", shown(metrics.seconds, workingTime), started === null ? "" : moment(started)],
        ]}
      />
      <Rows
        title="Progress"
        summary={`${done} features passed.`}
        empty="The file lists no features yet."
        heads={["Status", "Features"]}
        x={{ title: "Features", kind: "count", domain: [0, features.length] }}
        rows={features.length > 0 ? rows : []}
      />
    </>
  );
}

function costOf({ cost, estimated }: Metrics): string {
  return `${shown(cost, dollars)}${estimated ? ", estimated" : ""}`;
}
