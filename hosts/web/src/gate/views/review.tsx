/** The engine's account of some changes. Once all of it is on the page, they count as reviewed. */

import { useState } from "preact/hooks";
import { counted, number } from "../../look/words.ts";
import type { Receipt, Review } from "../engine/types.ts";
import { type Answer, useAnswer } from "../page/answer.ts";
import { usePage } from "../page/context.ts";
import { Lines, Pending, useSteps } from "./parts.tsx";
import { shown } from "./text.tsx";

const FIRST_LINES = 400;
/** So that whoever asked for all of it seldom has to ask again. */
const LINES_ON_UNFOLDING = 2000;

interface Props {
  answer: Answer<Review> & { isCurrent: boolean };
  isUnfolded: boolean;
  unfold(): void;
}

export function ReviewText({ answer, isUnfolded, unfold }: Props) {
  const { marks, report } = usePage();
  const review = answer.value;
  const extra = isUnfolded ? LINES_ON_UNFOLDING : 0;
  const { some, more } = useSteps(review?.lines ?? [], FIRST_LINES, extra);
  // The quick pass takes its tokens from caches, so they need not be those of the values shown.
  const mayMark = report.thorough && answer.isCurrent && !more;
  const marking = useMarking(mayMark ? review?.receipts : undefined);
  if (!review) return <Pending answer={answer} />;

  const { receipts, warnings, wholeLength } = review;
  const isMarked = marking.outcome.value === true || receipts.every(marks.isMarked);
  const moved = receipts.filter(({ name }) => marks.hasMoved(name)).length;
  return (
    <>
      {marking.outcome.value === false ? (
        <p class="notice warning" role="alert">
          This value has moved, so it was not marked. The page is catching up.
        </p>
      ) : (
        moved > 0 &&
        !isMarked && (
          <p class="notice warning" role="alert">
            {receipts.length > 1 ? counted(moved, "value has", "values have") : "This value has"}{" "}
            moved since you opened it. What is shown now is from the latest run.
          </p>
        )
      )}
      {warnings.map((warning) => (
        <p class="notice warning">{shown(warning)}</p>
      ))}
      <div class="sheet">
        <Lines lines={some} />
      </div>
      <div class="row">
        {more}
        {wholeLength !== undefined && (
          <button type="button" onClick={unfold}>
            Unfold all {number(wholeLength)} lines
          </button>
        )}
        {!marks.send || marking.outcome.value === false ? null : isMarked ? (
          <span class="reviewed" role="status">
            ✓ {receipts.length > 1 ? `${counted(receipts.length, "change")} marked` : "Marked"} as
            reviewed
          </span>
        ) : more ? (
          <span class="faint">This counts as reviewed once all of it is shown.</span>
        ) : (
          mayMark && <MarkButton {...marking} />
        )}
      </div>
    </>
  );
}

interface Marking {
  isDue: boolean;
  /** False if a value had moved. */
  outcome: Answer<boolean | undefined>;
  press(): void;
}

/** Sends the receipts if the user opened them, or pressed the button while they were shown. */
function useMarking(receipts: Receipt[] | undefined): Marking {
  const { marks, byUser } = usePage();
  const [pressed, setPressed] = useState<{ receipts?: Receipt[] }>({});
  const due = byUser || pressed.receipts === receipts ? receipts : undefined;
  const outcome = useAnswer(async () => due && marks.send?.(due), [due, pressed]);
  return { isDue: due !== undefined, outcome, press: () => setPressed({ receipts }) };
}

function MarkButton({ isDue, outcome: { problem }, press }: Marking) {
  if (isDue && !problem) return null;
  return (
    <>
      <button type="button" onClick={(event) => event.isTrusted && press()}>
        Mark as reviewed
      </button>
      {problem ? (
        <span class="span-bad" role="alert">
          Not marked: {shown(problem.message)}. Is <code>nightward view</code> still running?
        </span>
      ) : (
        <span class="faint">A link or a new run marks nothing by itself.</span>
      )}
    </>
  );
}
