/** The approved and the received value, side by side or as tables. */

import { visible } from "@nightward/web/visible";
import { diffWordsWithSpace } from "diff";
import { useState } from "preact/hooks";
import { number } from "../../look/words.ts";
import type { LinePair, SideBySide } from "../engine/side-by-side.ts";
import type { Cell, Table } from "../engine/tables.ts";
import type { Item } from "../engine/types.ts";
import { useAnswer } from "../page/answer.ts";
import { usePage } from "../page/context.ts";
import { FoldingBody } from "./folding.tsx";
import { Link, Pending, useSteps } from "./parts.tsx";

const LONGEST_TEXT = 2000;
const MOST_WORD_EDITS = 40;

export function Values({ item }: { item: Item }) {
  const { session } = usePage();
  const [wantsTables, setWantsTables] = useState(false);
  const answer = useAnswer(() => session.values(item.name), [session, item.name]);
  const { sideBySide, tables = [], firstPattern } = answer.value ?? {};
  return (
    <section class="stack" aria-labelledby="values">
      <div class="row spread">
        <h3 id="values">Values</h3>
        <div class="row">
          {item.kind === "changed" && (
            <Link to={{ page: "rule", behavior: item.name, path: firstPattern }}>
              Try a rule here
            </Link>
          )}
          {tables.length > 0 && (
            <div class="segments">
              <button
                type="button"
                aria-pressed={!wantsTables}
                onClick={() => setWantsTables(false)}
              >
                Side by side
              </button>
              <button type="button" aria-pressed={wantsTables} onClick={() => setWantsTables(true)}>
                Table
              </button>
            </div>
          )}
        </div>
      </div>
      {!sideBySide ? (
        <Pending answer={answer} />
      ) : wantsTables ? (
        <Tables tables={tables} />
      ) : (
        <TwoSides {...sideBySide} />
      )}
    </section>
  );
}

function TwoSides({ rows, byPosition }: SideBySide) {
  const sides = (["old", "new"] as const).filter((side) => rows.some((row) => row[side]));
  return (
    <>
      {byPosition && <p class="faint">Too much differs to align, so lines are paired by place.</p>}
      <div class="sheet">
        <table class="sides" aria-label="Side by side">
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

function Pair({ row, sides }: { row: LinePair; sides: ("old" | "new")[] }) {
  const [old, fresh] = [row.old?.[1], row.new?.[1]];
  const words =
    row.changed && old && fresh && Math.max(old.length, fresh.length) <= LONGEST_TEXT
      ? diffWordsWithSpace(old, fresh, { maxEditLength: MOST_WORD_EDITS })
      : undefined;
  const half = (side: "old" | "new") => {
    const [line, text] = row[side] ?? [];
    const [Edit, edit] =
      side === "old" ? (["del", "removed"] as const) : (["ins", "added"] as const);
    const look = `${side} ${text === undefined ? "absent" : row.changed ? edit : "same"}`;
    const parts = words
      ?.filter((part) => part[edit] || !(part.added || part.removed))
      .map((part) => (part[edit] ? <Edit>{visible(part.value)}</Edit> : visible(part.value)));
    return (
      <>
        <td class={`gutter ${look}`}>{line}</td>
        <td class={look}>{parts ?? <Text text={text ?? ""} />}</td>
      </>
    );
  };
  return <tr>{sides.map(half)}</tr>;
}

/** Laying out megabytes on one line would stall the page, so the rest waits to be asked for. */
function Text({ text }: { text: string }) {
  const [isWhole, setWhole] = useState(false);
  if (isWhole || text.length <= LONGEST_TEXT) return <>{visible(text)}</>;
  return (
    <>
      {visible(text.slice(0, LONGEST_TEXT))}{" "}
      <button type="button" onClick={() => setWhole(true)}>
        Show {number(text.length - LONGEST_TEXT)} more characters
      </button>
    </>
  );
}

function Tables({ tables }: { tables: Table[] }) {
  const { some, more } = useSteps(tables, 5);
  return (
    <>
      {some.map(({ path, columns, rows }) => (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
        <section class="sheet scrolls" tabIndex={0} aria-label={`Rows of ${visible(path)}`}>
          <table class="rows">
            <thead>
              <tr>
                <th>{visible(path)}</th>
                {columns.map((column) => (
                  <th>{visible(column)}</th>
                ))}
              </tr>
            </thead>
            <FoldingBody rows={rows} context={2} columns={columns.length + 1} noun="row">
              {({ index, edit, cells }) => (
                <tr class={edit}>
                  <th scope="row">{edit ? `${index} ${edit}` : index}</th>
                  {cells.map((cell) => (
                    <TableCell {...cell} />
                  ))}
                </tr>
              )}
            </FoldingBody>
          </table>
        </section>
      ))}
      {more}
    </>
  );
}

function TableCell({ text, changed, was }: Cell) {
  const now = text !== undefined && <Text text={text} />;
  if (!changed) return <td>{now}</td>;
  return (
    <td class="changed">
      {was !== undefined && (
        <del>
          <Text text={was} />
        </del>
      )}
      {was !== undefined && now && " → "}
      {now && <ins>{now}</ins>}
    </td>
  );
}
