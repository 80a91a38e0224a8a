import { counted, number, visibleLines } from "../../look/words.ts";
import type { Comparison } from "../data/comparison.ts";
import { plain } from "../format.ts";
import { Table } from "../parts.tsx";

/** What a reader should see without opening the task. */
export function ComparisonBadges({ found, isKept }: { found: Comparison; isKept: boolean }) {
  const inputs = found.differences.length;
  return (
    <>
      {isKept && inputs > 0 && (
        <span class="badge second">{counted(inputs, "input differs", "inputs differ")}</span>
      )}{" "}
      {isKept && found.unreached.length > 0 && <span class="badge warning">lines never ran</span>}{" "}
      {found.unchecked && <span class="badge warning">unchecked</span>}
    </>
  );
}

export function ComparisonDetails({ found, name }: { found: Comparison; name: string }) {
  const { differences, unreached, unchecked, leftOut } = found;
  return (
    <>
      {unchecked && (
        <p class="notice warning said">
          <strong>Unchecked, since compare could not tell:</strong> {plain(unchecked)}
        </p>
      )}
      {!unchecked && differences.length === 0 && (
        <p class="faint">compare found no input that gives another result.</p>
      )}
      {differences.length > 0 && (
        <div class="inputs">
          <h3>Inputs that give another result</h3>
          <Table
            label={`Inputs of ${name}`}
            heads={["Input", "Before", "After", "Place"]}
            wraps
            rows={differences.map(({ call, before, now, place }) =>
              [call, before, now, place].map((words, column) => (
                <code key={column} class="said">
                  {visibleLines(words)}
                </code>
              )),
            )}
          />
        </div>
      )}
      {unreached.length > 0 && (
        <div>
          <h3>Changed lines that nothing ran</h3>
          {unreached.map((lines) => (
            <p key={lines} class="said">
              <code>{visibleLines(lines)}</code>
            </p>
          ))}
        </div>
      )}
      {leftOut > 0 && (
        <p class="faint">compare.json has {number(leftOut)} more inputs and lines.</p>
      )}
    </>
  );
}
