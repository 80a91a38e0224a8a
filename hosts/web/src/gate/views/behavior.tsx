/** One behavior: its diff, its values, its history and the commands that decide it. */

import { visible } from "@nightward/web/visible";
import { useState } from "preact/hooks";
import { number } from "../../look/words.ts";
import type { Item } from "../engine/types.ts";
import { useAnswer } from "../page/answer.ts";
import { usePage } from "../page/context.ts";
import { ABSENCES, titleOf } from "../page/labels.ts";
import { BehaviorCommands } from "./commands.tsx";
import { KindBadge, Lines, Link, Pending } from "./parts.tsx";
import { ReviewText } from "./review.tsx";
import { Values } from "./values.tsx";

export function Behavior({ name }: { name: string }) {
  const { report } = usePage();
  const item = report.items.find((item) => item.name === name);
  return (
    <>
      <header class="stack heading">
        <div class="row">
          <h2>{item ? titleOf(item) : visible(name)}</h2>
          {item && <KindBadge kind={item.kind} />}
          {item?.change?.rejection && <span class="badge bad">rejected</span>}
        </div>
        {item && <Facts item={item} />}
      </header>
      {!item ? (
        <Unlisted name={name} />
      ) : item.absence ? (
        <p class="notice neutral">
          Nothing is known of this behavior, because {ABSENCES[item.absence]}.
        </p>
      ) : (
        <>
          <Differences name={name} />
          <Values item={item} />
          <BehaviorCommands item={item} />
        </>
      )}
      {report.signatures > 0 && <Signatures name={name} />}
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
            <Link to={{ page: "changes", group }}>{visible(group)}</Link>
          </dd>
        </>
      )}
      {change?.test && (
        <>
          <dt>Test</dt>
          <dd>
            {visible(change.test)}
            {change.site && (
              <span class="faint">{` · ${visible(change.site.file)}:${change.site.line}`}</span>
            )}
          </dd>
        </>
      )}
      {change?.renamed !== undefined && (
        <>
          <dt>{change.kind === "new" ? "Likely was" : "Likely now"}</dt>
          <dd>
            <Link to={{ page: "changes", behavior: change.renamed }}>
              {visible(change.renamed)}
            </Link>
          </dd>
        </>
      )}
      {own.length > 0 && (
        <>
          <dt>Causes</dt>
          <dd class="row">
            {own.map(({ id, path, summary }) => (
              <Link to={{ page: "cause", cause: id }} title={summary}>
                <code>{visible(path)}</code>
              </Link>
            ))}
          </dd>
        </>
      )}
    </dl>
  );
}

/** The engine's refusal says whether the name is unchanged or unknown. */
function Unlisted({ name }: { name: string }) {
  const { session, report } = usePage();
  const { problem } = useAnswer(() => session.reviewBehavior(name, false), [session, name]);
  if (!problem || !report.thorough) return <Pending answer={{}} />;
  return <p class="notice neutral">{problem.message}</p>;
}

function Differences({ name }: { name: string }) {
  const { session } = usePage();
  const [unfolded, setUnfolded] = useState(false);
  const answer = useAnswer(() => session.reviewBehavior(name, unfolded), [session, name, unfolded]);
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
        {review ? (
          <ReviewText review={review}>
            {review.wholeLength !== undefined && (
              <button type="button" onClick={() => setUnfolded(true)}>
                Unfold all {number(review.wholeLength)} lines
              </button>
            )}
          </ReviewText>
        ) : (
          <Pending answer={answer} />
        )}
      </section>
    </>
  );
}

function Signatures({ name }: { name: string }) {
  const { session } = usePage();
  const answer = useAnswer(() => session.history(name), [session, name]);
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
