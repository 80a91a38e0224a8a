import { visibleLines } from "../../look/words.ts";
import type { Run } from "../data/runs.ts";
import { Link } from "../place.tsx";

/** Which of a task's interrupted starts wrote this file. Null for any other file. */
export function interruptedStart(path: string): number | null {
  const start = /^tasks\/[^/]+\/interrupted-(\d+)\//.exec(path)?.[1];
  return start === undefined ? null : Number(start);
}

export function FileLink(props: { run: Run; path: string; children: string }) {
  return (
    <Link to={{ path: "/", run: props.run.id, file: props.path }}>
      {visibleLines(props.children)}
    </Link>
  );
}

/** Links to `paths`, named from `folder` on. */
export function FileList(props: { run: Run; paths: string[]; folder?: string }) {
  return (
    <ul class="files">
      {props.paths.toSorted().map((path) => (
        <li key={path}>
          <FileLink run={props.run} path={path}>
            {path.slice(props.folder?.length)}
          </FileLink>
        </li>
      ))}
    </ul>
  );
}
