/** The approved and the received value, side by side or as tables. */

import { visible } from "@nightward/web/visible";
import { diffArrays } from "diff";
import type { ComponentChildren } from "preact";
import type { LinePair, SideBySide } from "../engine/side-by-side.ts";
import type { Table } from "../engine/tables.ts";
import type { Item } from "../engine/types.ts";
import type { Answer } from "../page/answer.ts";
import { useEngine, usePage } from "../page/context.ts";
import { FoldingBody } from "./folding.tsx";
import { Link, LONGEST_TEXT, LongText, Pending } from "./parts.tsx";
import { Tables } from "./tables.tsx";
import { inOrder } from "./text.tsx";

type Side = "old" | "new";

const MOST_WORD_EDITS = 40;
const WORDS = new Intl.Segmenter("en", { granularity: "word" });

export function Values({ item: { name, kind } }: { item: Item }) {
  const answer = useEngine((engine) => engine.values(name), [name]);
  return (
    <Views title="Values" text="Side by side" answer={answer}>
      {kind === "changed" && (
        <Link to={{ page: "rule", behaviors: name, path: answer.value?.firstPattern }}>
          Try a rule here
        </Link>
      )}
    </Views>
  );
}

export function ApprovedValue({ name }: { name: string }) {
  const answer = useEngine((engine) => engine.approvedValue(name), [name]);
  return <Views title="Value" text="Text" answer={answer} />;
}

interface ViewsProps {
  title: string;
  /** What the view that is no table is called. */
  text: string;
  answer: Answer<{ sideBySide: SideBySide; tables: Table[] }>;
  children?: ComponentChildren;
}

function Views({ title, text, answer, children }: ViewsProps) {
  const { route, refine } = usePage();
  const { sideBySide, tables = [] } = answer.value ?? {};
  const isTable = route.view === "table" && tables.length > 0;
  return (
    <section class="stack" aria-labelledby="values">
      <div class="row spread">
        <h3 id="values">{title}</h3>
        <div class="row">
          {children}
          {tables.length > 0 && (
            <div class="segments">
              <button type="button" aria-pressed={!isTable} onClick={() => refine({ view: "" })}>
                {text}
              </button>
              <button
                type="button"
                aria-pressed={isTable}
                onClick={() => refine({ view: "table" })}
              >
                Table
              </button>
            </div>
          )}
        </div>
      </div>
      {!sideBySide ? (
        <Pending answer={answer} />
      ) : isTable ? (
        <Tables tables={tables} />
      ) : (
        <TwoSides {...sideBySide} label={text} />
      )}
    </section>
  );
}

function TwoSides({ rows, byPosition, label }: SideBySide & { label: string }) {
  const sides = (["old", "new"] as const).filter((side) => rows.some((row) => row[side]));
  return (
    <>
      {byPosition && <p class="faint">Too much differs to align, so lines are paired by place.</p>}
      <div class="sheet">
        <table class="sides" aria-label={label}>
          <colgroup>{sides.map(() => [<col class="gutter" />, <col />])}</colgroup>
          <thead>
            <tr>
              {sides.map((side) => (
                <th colSpan={2}>{side === "old" ? "Approved" : "Received"}</th>
              ))}
            </tr>
          </thead>
          <FoldingBody rows={rows} context={3} columns={2 * sides.length} noun="line">
            {(row) => <Pair row={row} sides={sides} />}
          </FoldingBody>
        </table>
      </div>
    </>
  );
}

function Pair({ row, sides }: { row: LinePair; sides: Side[] }) {
  const words = row.changed ? wordEdits(row.old?.[1], row.new?.[1]) : undefined;
  const half = (side: Side) => {
    const [line, text] = row[side] ?? [];
    const edit = side === "old" ? "removed" : "added";
    const look = `${side} ${text === undefined ? "absent" : row.changed ? edit : "same"}`;
    return (
      <>
        <td class={`gutter ${look}`}>{line}</td>
        <td class={look}>{words ? highlighted(words, edit) : <LongText text={text ?? ""} />}</td>
      </>
    );
  };
  return <tr>{sides.map(half)}</tr>;
}

function wordEdits(old: string | undefined, fresh: string | undefined) {
  if (!old || !fresh || Math.max(old.length, fresh.length) > LONGEST_TEXT) return undefined;
  const wordsOf = (text: string) => [...WORDS.segment(visible(text))].map(({ segment }) => segment);
  return diffArrays(wordsOf(old), wordsOf(fresh), { maxEditLength: MOST_WORD_EDITS });
}

/** One side's line. The marks go inside its right-to-left phrases, which so stay whole. */
function highlighted(words: NonNullable<ReturnType<typeof wordEdits>>, edit: "added" | "removed") {
  const Edit = edit === "added" ? "ins" : "del";
  let line = "";
  const pieces = words
    .filter((part) => part[edit] || !(part.added || part.removed))
    .map((part) => {
      const start = line.length;
      line += part.value.join("");
      return { start, end: line.length, isEdit: part[edit] };
    });
  return inOrder(line, (from, to) =>
    pieces.map(({ start, end, isEdit }) => {
      const text = line.slice(Math.max(start, from), Math.min(end, to));
      return text && isEdit ? <Edit>{text}</Edit> : text;
    }),
  );
}
