/** Lists of rows, as tables. */

import type { Cell, Row, Table } from "../engine/tables.ts";
import { FoldingBody } from "./folding.tsx";
import { LongText, useSteps } from "./parts.tsx";
import { shown, shownPlain } from "./text.tsx";

export function Tables({ tables }: { tables: Table[] }) {
  const { some, more } = useSteps(tables, 5);
  return (
    <>
      {some.map(({ path, columns, rows }) => (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
        <section class="sheet scrolls" tabIndex={0} aria-label={`Rows of ${shownPlain(path)}`}>
          <table class="rows">
            <thead>
              <tr>
                <th>{shown(path)}</th>
                {columns.map((column) => (
                  <th>{shown(column)}</th>
                ))}
              </tr>
            </thead>
            <FoldingBody rows={rows} context={2} columns={columns.length + 1} noun="row">
              {(row) => <TableRow {...row} />}
            </FoldingBody>
          </table>
        </section>
      ))}
      {more}
    </>
  );
}

function TableRow({ index, edit, movedFrom, cells }: Row) {
  const what = movedFrom === undefined ? edit : `moved from ${movedFrom}`;
  return (
    <tr class={movedFrom === undefined ? edit : "moved"}>
      <th scope="row">{what ? `${index} ${what}` : index}</th>
      {cells.map((cell) => (
        <TableCell {...cell} />
      ))}
    </tr>
  );
}

function TableCell({ text, changed, was, movedFrom }: Cell) {
  const now = text !== undefined && <LongText text={text} />;
  if (!changed) return <td>{now}</td>;
  const hasOnlyMoved = movedFrom !== undefined && was === undefined;
  return (
    <td class="changed">
      {was !== undefined && (
        <del>
          <LongText text={was} />
        </del>
      )}
      {was !== undefined && now && " → "}
      {hasOnlyMoved ? now : now && <ins>{now}</ins>}
      {movedFrom !== undefined && <span class="faint"> moved from [{movedFrom}]</span>}
    </td>
  );
}
