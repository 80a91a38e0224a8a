import { counted, visibleLines } from "../../look/words.ts";
import { Scroller } from "../parts.tsx";

type Kind = "file" | "hunk" | "added" | "removed" | "context";

/** Goes by the look of each line, since an agent's patch often has wrong counts, or prose. */
function kindsOf(lines: string[]): Kind[] {
  // Two of these lines alone could be a removed `-- comment` and an added `++ counter`.
  const startsFile = (index: number) =>
    ["--- ", "+++ ", "@@"].every((start, offset) => lines[index + offset]?.startsWith(start));
  let inHunk = false;
  return lines.map((line, index) => {
    if (line.startsWith("diff ") || startsFile(index) || startsFile(index - 1)) {
      inHunk = false;
      return "file";
    }
    if (line.startsWith("@@")) {
      inHunk = true;
      return "hunk";
    }
    if (!inHunk)
      return /^(index|new|deleted|old|rename|similarity) /.test(line) ? "file" : "context";
    if (line.startsWith("+")) return "added";
    return line.startsWith("-") ? "removed" : "context";
  });
}

export function Diff({ text, label }: { text: string; label: string }) {
  const lines = text.replace(/\n$/, "").split("\n");
  const kinds = kindsOf(lines);
  const blocks: { kind: Kind; text: string }[] = [];
  for (const [index, kind] of kinds.entries()) {
    const last = blocks.at(-1);
    if (last?.kind === kind) last.text += `${lines[index]}\n`;
    else blocks.push({ kind, text: `${lines[index]}\n` });
  }
  const count = (wanted: Kind) => counted(kinds.filter((kind) => kind === wanted).length, "line");
  return (
    <>
      <p class="row">
        <span class="badge good">{count("added")} added</span>
        <span class="badge bad">{count("removed")} removed</span>
      </p>
      <Scroller label={label} class="document">
        <pre class="diff">
          {blocks.map((block, index) => (
            <span key={index} class={block.kind}>
              {visibleLines(block.text)}
            </span>
          ))}
        </pre>
      </Scroller>
    </>
  );
}
