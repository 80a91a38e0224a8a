/** Small pieces that several views use. */

import type { ComponentChildren, CSSProperties } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { number } from "../../look/words.ts";
import type { Hunk, Kind, Line, Problem } from "../engine/types.ts";
import type { Answer } from "../page/answer.ts";
import { usePage } from "../page/context.ts";
import { KINDS } from "../page/labels.ts";
import { hashOf, type Route } from "../page/route.ts";
import { inOrder, shown, shownLines } from "./text.tsx";

export const LONGEST_TEXT = 2000;

interface LinkProps {
  to: Route;
  class?: string;
  style?: CSSProperties;
  title?: string;
  "aria-label"?: string;
  "aria-current"?: "page" | undefined;
  children?: ComponentChildren;
}

/** Follows a plain click inside the page, and leaves any other to the browser. */
export function follow(event: MouseEvent, go: () => void): void {
  if (!event.isTrusted || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go();
}

export function Link({ to, children, ...rest }: LinkProps) {
  const { go } = usePage();
  return (
    <a {...rest} href={hashOf(to)} onClick={(event) => follow(event, () => go(to))}>
      {children}
    </a>
  );
}

interface CardProps {
  title: string;
  note?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, note, children }: CardProps) {
  return (
    <section class="card stack" aria-label={title}>
      <div>
        <h2>{title}</h2>
        {note && <p class="faint">{note}</p>}
      </div>
      {children}
    </section>
  );
}

const TIMES = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });

/** In the reader's time zone. */
export function Time({ at }: { at: string }) {
  const time = Date.parse(at);
  return <time dateTime={at}>{Number.isNaN(time) ? shown(at) : TIMES.format(time)}</time>;
}

export function Place({ file, line, function: name }: Hunk) {
  return (
    <span class="place">
      <code>
        {shown(file)}:{line}
      </code>
      {name && <span class="faint"> {shown(name)}</span>}
    </span>
  );
}

/** The edits that can explain a change. */
export function Hunks({ of, most = of.length }: { of: Hunk[]; most?: number }) {
  if (of.length === 0) return null;
  return (
    <span class="hunks">
      <span class="faint">{of.length > 1 ? "from any of" : "from"}</span>
      {of.slice(0, most).map((hunk) => [" ", <Place {...hunk} />])}
      {of.length > most && <span class="faint"> and {number(of.length - most)} more</span>}
    </span>
  );
}

/** Laying out megabytes on one line would stall the page, so the rest waits to be asked for. */
export function LongText({ text }: { text: string }) {
  const [isWhole, setWhole] = useState(false);
  if (isWhole || text.length <= LONGEST_TEXT) return <>{shown(text)}</>;
  return (
    <>
      {shown(text.slice(0, LONGEST_TEXT))}{" "}
      <button type="button" onClick={() => setWhole(true)}>
        Show {number(text.length - LONGEST_TEXT)} more characters
      </button>
    </>
  );
}

export function KindBadge({ kind }: { kind: Kind }) {
  return <span class={`badge ${KINDS[kind].tone}`}>{KINDS[kind].label}</span>;
}

export function ProblemNotice({ problem }: { problem: Problem }) {
  return (
    <div class="notice bad" role="alert">
      <p>{shownLines(problem.message)}</p>
      {problem.hint && <p class="faint">{shownLines(problem.hint)}</p>}
    </div>
  );
}

/** Stands in for an answer that has not come, or that is an error. */
export function Pending({ answer }: { answer: Answer<unknown> }) {
  if (answer.problem) return <ProblemNotice problem={answer.problem} />;
  return <p class="faint pending">Reading…</p>;
}

/** The engine's text for people. */
export function Lines({ lines }: { lines: Line[] }) {
  return (
    <div class="lines">
      {lines.map((line) => (
        <div>
          {line.map(({ style, text }) => (
            <span class={`span-${style}`}>{inOrder(text)}</span>
          ))}
        </div>
      ))}
    </div>
  );
}

/**
 * Shows a long list a step at a time, and `extra` items besides. `more` is the button, or null when
 * all is shown.
 */
export function useSteps<T>(all: T[], first: number, extra = 0) {
  const [count, setCount] = useState(first);
  const [left, step] = [all.length - count - extra, first * 5];
  const more =
    left > 0 ? (
      <button type="button" class="more" onClick={() => setCount(count + step)}>
        Show {number(Math.min(left, step))} more{left > step && ` of ${number(left)}`}
      </button>
    ) : null;
  return { some: all.slice(0, count + extra), more };
}

export function Copyable({ text, label }: { text: string; label: string }) {
  const code = useRef<HTMLPreElement>(null);
  const [outcome, setOutcome] = useState<string>();
  useEffect(() => {
    const timer = outcome && setTimeout(() => setOutcome(undefined), 3000);
    return () => clearTimeout(timer);
  }, [outcome]);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      // There is no clipboard for a page that came over plain HTTP from another machine.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      setOutcome("Selected");
    }
  };
  return (
    <div class="copyable">
      <pre ref={code}>{shownLines(text)}</pre>
      <button type="button" aria-label={`Copy ${label}`} onClick={copy}>
        <span aria-live="polite">{outcome ?? "Copy"}</span>
      </button>
    </div>
  );
}
