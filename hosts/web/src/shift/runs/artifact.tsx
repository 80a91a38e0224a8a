import { number, visibleLines } from "../../look/words.ts";
import { artifactUrl, type Run } from "../data/runs.ts";
import { plain } from "../format.ts";
import { Card, Scroller } from "../parts.tsx";
import { Diff } from "./diff.tsx";
import { type Excerpt, MOST_CHARACTERS, useExcerpt } from "./excerpt.ts";
import { FileList, interruptedStart } from "./files.tsx";

export function Artifact({ run, path }: { run: Run; path: string }) {
  const { state, value, problem } = useExcerpt(run, path);
  const url = artifactUrl(run, path);
  if (url === null || state === "absent") {
    return <p class="notice warning">This run has no such file.</p>;
  }
  const folder = path.slice(0, path.lastIndexOf("/") + 1);
  const beside = run.files.filter(
    (other) => other.startsWith(folder) && !other.includes("/", folder.length),
  );
  return (
    <>
      {interruptedStart(path) !== null && (
        <p class="notice warning">
          This file is from a start that was interrupted. The task started over afterwards.
        </p>
      )}
      {state === "unreadable" && (
        <p class="notice bad">The file cannot be read: {visibleLines(problem ?? "")}</p>
      )}
      {value?.cut && (
        <p class="notice warning">
          Only the first {number(MOST_CHARACTERS)} characters are shown. The raw file has them all.
        </p>
      )}
      {value && <Content path={path} excerpt={value} />}
      <p>
        <a href={url}>Raw file</a>
      </p>
      <Card title="In the same folder">
        <FileList run={run} paths={beside} folder={folder} />
      </Card>
    </>
  );
}

function Content({ path, excerpt: { text } }: { path: string; excerpt: Excerpt }) {
  const label = `Content of ${visibleLines(path)}`;
  if (text === "") return <p class="notice">The file is empty.</p>;
  if (/\.(patch|diff)$/.test(path)) return <Diff text={text} label={label} />;
  return (
    <Scroller label={label} class="document">
      <pre>{plain(text)}</pre>
    </Scroller>
  );
}
