/** One behavior: its diff, its values, its history and the commands that decide it. */

import { useState } from "preact/hooks";
import type { Item } from "../engine/types.ts";
import { useEngine, usePage } from "../page/context.ts";
import { ABSENCES, titleOf } from "../page/labels.ts";
import { BehaviorCommands } from "./commands.tsx";
import { KindBadge, Lines, Link, Pending } from "./parts.tsx";
import { ApprovedPictures, Pictures } from "./pictures.tsx";
import { ReviewText } from "./review.tsx";
import { shown, shownPlain } from "./text.tsx";
import { ApprovedValue, Values } from "./values.tsx";

export function Behavior({ name }: { name: string }) {
  const { report } = usePage();
  const isNamed = (item: Item) => item.name === name;
  const item = report.items.find(isNamed) ?? report.others.find(isNamed);
  return (
    <>
      <header class="stack heading">
        <div class="row">
          <h2>{shown(item ? titleOf(item) : name)}</h2>
          {item && <KindBadge kind={item.kind} />}
          {item?.change?.rejection && <span class="badge bad">rejected</span>}
        </div>
        {item && <Facts item={item} />}
      </header>
      {item ? <Account item={item} /> : <p class="notice neutral">No behavior has this name.</p>}
      {report.signatures > 0 && <Signatures name={name} />}
    </>
  );
}

function Account({ item }: { item: Item }) {
  const { name, kind, absence } = item;
  if (kind === "unchanged" || kind === "approved" || absence) {
    const words = absence
      ? `Nothing is known of this behavior now, because ${ABSENCES[absence]}.`
      : kind === "unchanged"
        ? "This behavior has not changed from its approved value."
        : "There is no finished run to compare this behavior with.";
    return (
      <>
        <p class="notice neutral">{words}</p>
        <ApprovedPictures name={name} />
        <ApprovedValue name={name} />
      </>
    );
  }
  return (
    <>
      <Differences name={name} />
      {kind !== "policy" && <Pictures name={name} />}
      <Values item={item} />
      <BehaviorCommands item={item} />
    </>
  );
}

function Facts({ item: { group, change } }: { item: Item }) {
  const { causes } = usePage().report;
  const own = causes.filter(({ id }) => change?.causes.includes(id));
  return (
    <dl class="facts">
      {group !== undefined && (
        <>
          <dt>Group</dt>
          <dd>
            <Link to={{ page: "changes", group }}>{shown(group)}</Link>
          </dd>
        </>
      )}
      {change?.test && (
        <>
          <dt>Test</dt>
          <dd>
            {shown(change.test)}
            {change.site && (
              <span class="faint">{[" · ", shown(`${change.site.file}:${change.site.line}`)]}</span>
            )}
          </dd>
        </>
      )}
      {change?.renamed !== undefined && (
        <>
          <dt>{change.kind === "new" ? "Likely was" : "Likely now"}</dt>
          <dd>
            <Link to={{ page: "changes", behavior: change.renamed }}>{shown(change.renamed)}</Link>
          </dd>
        </>
      )}
      {own.length > 0 && (
        <>
          <dt>Causes</dt>
          <dd class="row">
            {own.map(({ id, path, summary }) => (
              <Link to={{ page: "cause", cause: id }} title={shownPlain(summary)}>
                <code>{shown(path)}</code>
              </Link>
            ))}
          </dd>
        </>
      )}
    </dl>
  );
}

function Differences({ name }: { name: string }) {
  const [unfolded, setUnfolded] = useState(false);
  const answer = useEngine((engine) => engine.reviewBehavior(name, unfolded), [name, unfolded]);
  const review = answer.value;
  return (
    <>
      {review && review.domainRules.length > 0 && (
        <section class="stack domain-rules" aria-labelledby="domain-rules">
          <h3 id="domain-rules">Domain rules</h3>
          <Lines lines={review.domainRules} />
        </section>
      )}
      <section class="stack" aria-labelledby="differences">
        <h3 id="differences">Differences</h3>
        <ReviewText answer={answer} isUnfolded={unfolded} unfold={() => setUnfolded(true)} />
      </section>
    </>
  );
}

function Signatures({ name }: { name: string }) {
  const answer = useEngine((engine) => engine.history(name), [name]);
  return (
    <section class="stack" aria-labelledby="signed">
      <h3 id="signed">Signed decisions</h3>
      {!answer.value ? (
        <Pending answer={answer} />
      ) : answer.value.length > 0 ? (
        <div class="sheet">
          <Lines lines={answer.value} />
        </div>
      ) : (
        <p class="faint">No decision about it was signed.</p>
      )}
    </section>
  );
}
