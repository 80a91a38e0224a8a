import { visible } from "@nightward/web/visible";
import { counted } from "../../look/words.ts";
import type { Cause } from "../engine/types.ts";
import { useAnswer } from "../page/answer.ts";
import { usePage } from "../page/context.ts";
import { CauseCommands } from "./commands.tsx";
import { Link, Pending } from "./parts.tsx";
import { ReviewText } from "./review.tsx";

export function CauseDetail({ id }: { id: string }) {
  const cause = usePage().report.causes.find((cause) => cause.id === id);
  if (!cause) return <p class="notice neutral">This run has no cause {visible(id)}.</p>;
  return (
    <>
      <header class="stack heading">
        <h2>
          {visible(cause.path)} <span class="faint">{cause.summary}</span>
        </h2>
        <p class="row">
          <span>
            {counted(cause.differences, "difference")} in {counted(cause.behaviors, "behavior")}.
          </span>
          <Link to={{ page: "rule", path: cause.path }}>Try a rule on this path</Link>
        </p>
      </header>
      <Members cause={cause} />
      <CauseCommands cause={cause} />
    </>
  );
}

function Members({ cause: { id } }: { cause: Cause }) {
  const { session } = usePage();
  const answer = useAnswer(() => session.reviewCause(id), [session, id]);
  return (
    <section class="stack" aria-labelledby="differences">
      <h3 id="differences">Everything that differs in these behaviors</h3>
      {answer.value ? <ReviewText review={answer.value} /> : <Pending answer={answer} />}
    </section>
  );
}
