/** The engine's account of some changes. Once all of it is on the page, they count as reviewed. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { counted } from "../../look/words.ts";
import type { Receipt, Review } from "../engine/types.ts";
import { useAnswer } from "../page/answer.ts";
import { usePage } from "../page/context.ts";
import { Lines, useSteps } from "./parts.tsx";

const FIRST_LINES = 400;

export function ReviewText({ review, children }: { review: Review; children?: ComponentChildren }) {
  const { marks } = usePage();
  const { some, more } = useSteps(review.lines, FIRST_LINES);
  return (
    <>
      {review.warnings.map((warning) => (
        <p class="notice warning">{warning}</p>
      ))}
      <div class="sheet">
        <Lines lines={some} />
      </div>
      <div class="row">
        {more}
        {children}
        {marks.send &&
          (more ? (
            <span class="faint">This counts as reviewed once all of it is shown.</span>
          ) : (
            <Marking receipts={review.receipts} send={marks.send} />
          ))}
      </div>
    </>
  );
}

interface MarkingProps {
  receipts: Receipt[];
  send(receipts: Receipt[]): Promise<void>;
}

function Marking({ receipts, send }: MarkingProps) {
  const { report, byUser } = usePage();
  const [presses, setPresses] = useState(0);
  // The quick pass takes its tokens from caches, so they need not be those of the values shown.
  const isDue = report.thorough && (byUser || presses > 0);
  const { value: isMarked, problem } = useAnswer(
    async () => isDue && send(receipts).then(() => true),
    [receipts, isDue, presses],
  );
  const press = (event: MouseEvent) => event.isTrusted && setPresses(presses + 1);

  if (!report.thorough) return null;
  if (isDue && !problem) {
    const what = receipts.length > 1 ? `${counted(receipts.length, "change")} marked` : "Marked";
    return (
      <span class="reviewed" role="status">
        {isMarked && `✓ ${what} as reviewed`}
      </span>
    );
  }
  return (
    <>
      <button type="button" onClick={press}>
        Mark as reviewed
      </button>
      {problem ? (
        <span class="span-bad" role="alert">
          Not marked: {problem.message}. Is <code>nightward view</code> still running?
        </span>
      ) : (
        <span class="faint">A link alone marks nothing.</span>
      )}
    </>
  );
}
