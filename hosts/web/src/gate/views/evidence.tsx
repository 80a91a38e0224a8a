/** What the verdict rests on, and what it cannot see. */

import { useState } from "preact/hooks";
import { counted, number } from "../../look/words.ts";
import type { Report } from "../engine/types.ts";
import { usePage } from "../page/context.ts";
import { ABSENCES } from "../page/labels.ts";
import { Names } from "./names.tsx";
import { Card, Time } from "./parts.tsx";
import { unreachedWords } from "./reach.tsx";
import { shown, shownLines } from "./text.tsx";

export function Evidence() {
  return (
    <main class="page" tabIndex={-1}>
      <h1 class="visually-hidden">Evidence</h1>
      <Run />
      <div class="columns even">
        <NotRun />
        <Masked />
        <Rulings />
        <Signatures />
      </div>
    </main>
  );
}

function reachWords(status: Report["status"]): string {
  if (!status.reach) return "It is not known which of them ran";
  const { base, changed_lines, unknown } = status.reach;
  const all = changed_lines > 0 ? `${number(changed_lines)}, and each ran in a capture` : "None";
  const known = `${unreachedWords(status) ?? all}, against ${base}`;
  if (unknown.length === 0) return known;
  const rest = `It is not known what ran of ${unknown.join(", ")}`;
  return changed_lines > 0 && status.unreached ? `${known}. ${rest}` : rest;
}

function Run() {
  const { status, verdict, thorough } = usePage().report;
  const tests = Object.entries(status.tests ?? {}).filter(([, count]) => count > 0);
  return (
    <Card title="The run">
      <dl class="facts">
        <dt>Verdict given</dt>
        <dd>{status.generated_at ? <Time at={status.generated_at} /> : "Not yet"}</dd>
        <dt>Tests</dt>
        <dd>{tests.map(([what, count]) => `${number(count)} ${what}`).join(", ") || "None"}</dd>
        {status.carried > 0 && (
          <>
            <dt>Carried over</dt>
            <dd>{counted(status.carried, "test")} that the edit cannot reach</dd>
          </>
        )}
        <dt>Changed lines</dt>
        <dd>{shown(reachWords(status))}</dd>
        <dt>Policy</dt>
        <dd>{status.policy.pinned ? "Pinned in the store" : "Not pinned yet"}</dd>
        <dt>Verdict digest</dt>
        <dd>{thorough ? <code>{verdict.digest}</code> : "Being recomputed…"}</dd>
      </dl>
    </Card>
  );
}

function NotRun() {
  const absent = usePage().report.items.flatMap(({ name, absence }) =>
    absence ? { name, note: ABSENCES[absence] } : [],
  );
  return (
    <Card title="Not run">
      <p class="faint">
        {absent.length > 0
          ? `The verdict says nothing of ${counted(absent.length, "behavior")}.`
          : "No behavior is listed as not run."}
      </p>
      <Names label="Behaviors that were not run" of={absent} />
    </Card>
  );
}

function Masked() {
  const { masked, status } = usePage().report;
  const { values, behaviors } = status.masked;
  return (
    <Card title="Masked">
      <p class="faint">
        {values > 0
          ? `A change in a masked value goes unseen: ${counted(values, "value")} in ${counted(behaviors, "behavior")}.`
          : "No value was masked."}
      </p>
      {status.scrub_rules.length > 0 && (
        <table>
          <thead>
            <tr>
              <th>Rule</th>
              <th class="numeric">Values</th>
            </tr>
          </thead>
          <tbody>
            {status.scrub_rules.map(({ rule, values }) => (
              <tr>
                <td class="breaks">{shownLines(rule)}</td>
                <td class="numeric">{number(values)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <Names label="Behaviors with masked values" of={masked.map((name) => ({ name }))} />
    </Card>
  );
}

function Rulings() {
  const { items, status } = usePage().report;
  const { spec, unavailable, compared_exactly = [] } = status.judge ?? {};
  const rulings = items.flatMap(({ name, kind, ruling }) => {
    const word = kind === "judged-same" ? "SAME" : "DIFFERENT";
    return ruling ? { name, note: `${word}: ${ruling.reason}` } : [];
  });
  const unruled = compared_exactly.map((name) => ({ name, note: "no ruling; compared exactly" }));
  return (
    <Card title="Judge rulings">
      <p class="faint">
        {spec ? shown(`${counted(rulings.length, "ruling")} by ${spec}.`) : "No judge is set."}
        {status.policy.judge_override && " A flag or a variable chose it for this run."}
      </p>
      {unavailable && <p class="notice warning">{shownLines(unavailable)}</p>}
      <Names label="Judged behaviors" of={[...rulings, ...unruled]} />
    </Card>
  );
}

function Signatures() {
  const { report, go } = usePage();
  const [name, setName] = useState("");
  const lookUp = (event: Event) => {
    event.preventDefault();
    go({ page: "changes", behavior: name });
  };
  return (
    <Card title="Signatures">
      {report.signatures === 0 ? (
        <p class="faint">The store holds no signed decision.</p>
      ) : (
        <>
          <p class="faint">
            The store holds {counted(report.signatures, "signed decision")}. Each behavior shows its
            own, checked against the signers that this same store lists. Only{" "}
            <code>nightward verify --base REF</code> checks a branch against its base.
          </p>
          <form class="row" onSubmit={lookUp}>
            <input
              required
              aria-label="Name of a behavior"
              placeholder="Name of a behavior"
              value={name}
              onInput={(event) => setName(event.currentTarget.value)}
            />
            <button type="submit">Show its history</button>
          </form>
        </>
      )}
    </Card>
  );
}
