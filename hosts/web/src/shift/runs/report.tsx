import type { Run } from "../data/runs.ts";
import { plain } from "../format.ts";
import { Card, Scroller } from "../parts.tsx";
import { useExcerpt } from "./excerpt.ts";

export function Report({ run }: { run: Run }) {
  const { state, value, problem } = useExcerpt(run, "run-summary.md");
  return (
    <Card title="Morning report">
      {state === "absent" && <p class="faint">This run has written none.</p>}
      {state === "unreadable" && (
        <p class="notice bad">It cannot be read: {plain(problem ?? "")}</p>
      )}
      {value && (
        <Scroller label="Text of the morning report" class="report">
          {plain(value.text).split("\n").map(line)}
        </Scroller>
      )}
    </Card>
  );
}

/** The report quotes agents, so only headings, bullets and code are styled. Nothing is a link. */
function line(text: string, key: number) {
  const [, mark = "", rest = ""] = /^(#+ |- )?(.*)$/s.exec(text) ?? [];
  // Split at code spans, the parts repeat as: prose, the backticks, the code.
  const words = rest.split(/(?<!`)(`+)(?!`)(.*?[^`])\1(?!`)/).map((part, index) => {
    if (index % 3 === 2) return <code key={index}>{part.trim()}</code>;
    return index % 3 === 0 ? part : null;
  });
  if (rest === "") return null;
  if (mark.startsWith("#")) return <h3 key={key}>{words}</h3>;
  return (
    <p key={key} class={mark ? "bullet" : undefined}>
      {words}
    </p>
  );
}
