/** A cause, with those that move the same behaviors. */

import { useState } from "preact/hooks";
import { counted } from "../../look/words.ts";
import { hunksOf, type Joined, joinedCauses, membersOf } from "../page/causes.ts";
import { useEngine, usePage } from "../page/context.ts";
import { CauseCommands } from "./commands.tsx";
import { Hunks, Link } from "./parts.tsx";
import { ExamplePictures } from "./pictures.tsx";
import { ReviewText } from "./review.tsx";
import { shown } from "./text.tsx";

export function CauseDetail({ id }: { id: string }) {
  const { report } = usePage();
  const joined = joinedCauses(report).find(({ ids }) => ids.includes(id));
  if (!joined) {
    return <p class="notice neutral">No change that awaits approval has the cause {shown(id)}.</p>;
  }
  const { causes } = joined;
  const differences = causes.reduce((total, cause) => total + cause.differences, 0);
  return (
    <>
      <header class="stack heading">
        {causes.map(({ path, summary }) => (
          <div class="row spread">
            <h2>
              <bdi dir="ltr">{shown(path)}</bdi> <span class="faint">{shown(summary)}</span>
            </h2>
            <Link to={{ page: "rule", path }}>Try a rule on this path</Link>
          </div>
        ))}
        <p>
          {counted(differences, "difference")} in{" "}
          {counted(membersOf(report, joined).length, "behavior")}.
          {causes.length > 1 &&
            " These causes move the same behaviors, so one decision takes them."}
        </p>
        <Hunks of={hunksOf(joined)} />
      </header>
      <ExamplePictures names={causes.map(({ example }) => example)} />
      <Members {...joined} />
      <CauseCommands {...joined} />
    </>
  );
}

function Members({ ids }: Joined) {
  const [unfolded, setUnfolded] = useState(false);
  const answer = useEngine((engine) => engine.reviewCauses(ids, unfolded), [ids.join(), unfolded]);
  return (
    <section class="stack" aria-labelledby="differences">
      <h3 id="differences">Everything that differs in these behaviors</h3>
      <ReviewText answer={answer} isUnfolded={unfolded} unfold={() => setUnfolded(true)} />
    </section>
  );
}
