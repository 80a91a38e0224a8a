/** What is known of the edit: the lines that nothing ran, and the inputs that `compare` found. */

import { counted, number } from "../../look/words.ts";
import type { Hunk, Report } from "../engine/types.ts";
import { usePage } from "../page/context.ts";
import { Card, Copyable, Place, useSteps } from "./parts.tsx";
import { shown, shownLines } from "./text.tsx";

/** None if every changed line ran, or if that is not known. */
export function unreachedWords({ unreached, reach }: Report["status"]): string | undefined {
  if (!unreached?.length || !reach) return undefined;
  const changed = counted(reach.changed_lines, "changed line");
  return `${number(unreached.length)} of ${changed} ran in no capture`;
}

export function Unreached() {
  const { status } = usePage().report;
  const words = unreachedWords(status);
  if (!words) return null;
  return (
    <Card
      title="Lines that nothing ran"
      note={[`Against `, shown(status.reach?.base ?? ""), `, ${words}.`]}
    >
      <Places of={status.unreached ?? []} />
      <p class="faint">
        The verdict says nothing of these. Capture a behavior that runs them, or try{" "}
        <code>nightward compare</code>.
      </p>
    </Card>
  );
}

function Places({ of }: { of: Hunk[] }) {
  const { some, more } = useSteps(of, 6);
  return (
    <>
      <ul class="places">
        {some.map((hunk) => (
          <li>
            <Place {...hunk} />
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

export function Comparison() {
  const { comparison } = usePage().report;
  const all = comparison?.differences ?? [];
  // Captured values are what the rest of the page shows, so here they are only counted.
  const inputs = all.filter(({ kind }) => kind !== "capture");
  const captures = all.length - inputs.length;
  const { some, more } = useSteps(inputs, 3);
  if (!comparison) return null;
  const { summary, base, doubt, unreached } = comparison;
  return (
    <Card title="What compare found" note={["Against ", shown(base), ": ", shown(summary)]}>
      {doubt && (
        <p class="notice warning">{shownLines([doubt.message, doubt.hint].join("\n").trim())}</p>
      )}
      {some.map(({ imports, call, before, now, ...place }) => (
        <div class="stack finding">
          <Place {...place} />
          <Copyable text={[...imports, call].join("\n")} label="the input" />
          <dl class="facts lines">
            <dt>before</dt>
            <dd class="span-removed">{shownLines(before)}</dd>
            <dt>now</dt>
            <dd class="span-added">{shownLines(now)}</dd>
          </dl>
        </div>
      ))}
      {more}
      {captures > 0 && (
        <p class="faint">
          {counted(captures, "captured value differs", "captured values differ")}.
        </p>
      )}
      {unreached.length > 0 && (
        <>
          <p class="faint">No test and no varied call ran these:</p>
          <Places of={unreached} />
        </>
      )}
    </Card>
  );
}
