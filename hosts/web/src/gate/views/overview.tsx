/** The first screen: the verdict, then what is odd, then what is common, and where things moved. */

import { counted, number } from "../../look/words.ts";
import type { Outlier } from "../engine/types.ts";
import { hunksOf, type Joined, joinedCauses, membersOf } from "../page/causes.ts";
import { usePage } from "../page/context.ts";
import { isOutlier, isRejected } from "../page/filter.ts";
import { BlastRadius } from "./blast-radius.tsx";
import { Card, Hunks, Lines, Link, useSteps } from "./parts.tsx";
import { Comparison, Unreached } from "./reach.tsx";
import { shown } from "./text.tsx";
import { Verdict } from "./verdict.tsx";

const MOST_BEHAVIORS = 4;
const MOST_DIFFERENCES = 3;

export function Overview() {
  return (
    <main class="page" tabIndex={-1}>
      <Verdict />
      <div class="columns overview">
        <div class="stack">
          <Policy />
          <Outliers />
          <Rejections />
          <Causes />
          <Comparison />
        </div>
        <div class="stack">
          <Unreached />
          <BlastRadius />
        </div>
      </div>
    </main>
  );
}

function Policy() {
  const policy = usePage().report.items.find(({ kind }) => kind === "policy");
  if (!policy) return null;
  return (
    <p class="notice warning">
      <Link to={{ page: "changes", behavior: policy.name }}>The policy changed</Link>. It defines
      what counts as the same, so it needs approval too. That also takes the behaviors which only
      its new rules have moved.
    </p>
  );
}

function Outliers() {
  const { items, outliers } = usePage().report;
  const all = items.filter(isOutlier).length;
  const some = outliers.slice(0, MOST_BEHAVIORS);
  if (all === 0) return null;
  return (
    <Card title="Outliers" note="Differences that no cause explains.">
      <ul class="findings">
        {some.map((outlier) => (
          <OddBehavior {...outlier} />
        ))}
      </ul>
      {all > some.length && (
        <Link to={{ page: "changes", only: "outliers" }}>
          List {counted(all, "behavior")} with an outlier
        </Link>
      )}
    </Card>
  );
}

function OddBehavior({ name, differences }: Outlier) {
  const item = usePage().report.items.find((item) => item.name === name);
  return (
    <li>
      <Link to={{ page: "changes", behavior: name }}>
        <span class="row spread">
          <strong>{shown(name)}</strong>
          {item && isRejected(item) && <span class="badge bad">rejected</span>}
        </span>
        <Lines lines={differences.slice(0, MOST_DIFFERENCES).flat()} />
        {differences.length > MOST_DIFFERENCES && <span class="faint">and more</span>}
        <Hunks of={item?.hunks ?? []} most={2} />
      </Link>
    </li>
  );
}

function Rejections() {
  const rejected = usePage().report.items.filter(isRejected);
  if (rejected.length === 0) return null;
  return (
    <Card title="Rejected" note="The code still gives a value that was called wrong.">
      <ul class="findings">
        {rejected.slice(0, MOST_BEHAVIORS).map(({ name, change }) => (
          <li>
            <Link to={{ page: "changes", behavior: name }}>
              <span class="row spread">
                <strong>{shown(name)}</strong>
                <span class="faint">by {shown(change?.rejection?.by ?? "")}</span>
              </span>
              {shown(change?.rejection?.reason ?? "")}
            </Link>
          </li>
        ))}
      </ul>
      {rejected.length > MOST_BEHAVIORS && (
        <Link to={{ page: "changes", only: "rejected" }}>List all {number(rejected.length)}</Link>
      )}
    </Card>
  );
}

function Causes() {
  const { some, more } = useSteps(joinedCauses(usePage().report), 6);
  if (some.length === 0) return null;
  return (
    <Card title="Causes" note="Differences of one shape, across behaviors.">
      <ul class="findings causes">
        {some.map((joined) => (
          <JoinedCauses {...joined} />
        ))}
      </ul>
      {more}
    </Card>
  );
}

function JoinedCauses(joined: Joined) {
  const members = membersOf(usePage().report, joined);
  const rejected = members.filter(({ rejection }) => rejection).length;
  const left = joined.causes.length - MOST_DIFFERENCES;
  return (
    <li>
      <Link to={{ page: "cause", cause: joined.causes[0].id }}>
        <span class="count faint">
          {counted(members.length, "behavior")}
          {rejected > 0 && <span class="badge bad">{number(rejected)} rejected</span>}
        </span>
        {joined.causes.slice(0, MOST_DIFFERENCES).map(({ path, summary }) => (
          <span class="cause">
            <code>{shown(path)}</code> <span>{shown(summary)}</span>
          </span>
        ))}
        {left > 0 && <span class="faint">and {counted(left, "more cause")} with these</span>}
        <Hunks of={hunksOf(joined)} most={2} />
      </Link>
    </li>
  );
}
