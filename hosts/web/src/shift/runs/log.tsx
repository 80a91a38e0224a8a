import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { instant } from "../data/loose.ts";
import type { Run } from "../data/runs.ts";
import { clock, plain } from "../format.ts";
import { Scroller } from "../parts.tsx";
import { FileLink } from "./files.tsx";

/** Scroll positions are fractional when the page is zoomed. */
const SLACK = 4;

/**
 * The end of a run's log. Old lines drop off its top, so it could not grow and keep a reader's
 * place: it holds still while they have scrolled up or selected something in it.
 */
export function Log({ run }: { run: Run }) {
  const element = useRef<HTMLElement>(null);
  const latest = run.log.join("\n");
  const [held, setHeld] = useState(latest);
  const [following, setFollowing] = useState(true);

  useLayoutEffect(() => {
    if (following && !hasSelection(element.current)) setHeld(latest);
  });
  useLayoutEffect(() => {
    if (following) element.current?.scrollTo({ top: element.current.scrollHeight });
  }, [held, following]);

  const scrolled = () => {
    const box = element.current;
    if (box) setFollowing(box.scrollHeight - box.scrollTop - box.clientHeight <= SLACK);
  };
  const catchUp = () => {
    setHeld(latest);
    setFollowing(true);
    element.current?.focus();
  };
  return (
    <div class="log">
      <Scroller label={`Log of ${run.id}`} class="output" element={element} onScroll={scrolled}>
        <pre>{(plain(held) || "The log is empty.").split("\n").map(line)}</pre>
      </Scroller>
      {held !== latest && (
        <button type="button" onClick={catchUp}>
          Show new lines
        </button>
      )}
      {run.files.includes("run.log") && (
        <FileLink run={run} path="run.log">
          The whole log
        </FileLink>
      )}
    </div>
  );
}

/** A line's time is shortened, and put in the reader's zone like every other on the page. */
function line(text: string, key: number) {
  const [stamp = ""] = text.split(" ", 1);
  const time = instant(stamp);
  return (
    <span key={key}>
      {time !== null && (
        <time class="faint" dateTime={stamp} title={stamp}>
          {clock(time)}
        </time>
      )}
      {`${time === null ? text : text.slice(stamp.length)}\n`}
    </span>
  );
}

function hasSelection(element: HTMLElement | null): boolean {
  const selection = getSelection();
  return !!selection && !selection.isCollapsed && !!element?.contains(selection.anchorNode);
}
