/** The pieces that every view is made of. */

import type { ComponentChildren, Ref } from "preact";
import { useId, useState } from "preact/hooks";
import { visibleLines } from "../look/words.ts";

export type Tone = "good" | "warning" | "bad" | "accent" | "second" | "neutral";

const STATES: [Tone, string[]][] = [
  ["good", ["complete", "passed", "pass"]],
  ["accent", ["running", "unfinished", "proposed"]],
  ["warning", ["skipped", "parked", "blocked", "stopped", "interrupted", "retry", "escalate"]],
  ["bad", ["failed", "fail"]],
];

export function toneOf(state: string): Tone {
  return STATES.find(([, states]) => states.includes(state))?.[0] ?? "neutral";
}

export function Badge({ state, count }: { state: string; count?: number }) {
  return (
    <span class={`badge ${toneOf(state)}`}>
      {count !== undefined && `${count} `}
      {visibleLines(state)}
    </span>
  );
}

export function Card(props: { title: string; children: ComponentChildren }) {
  const id = useId();
  return (
    <section class="card stack" aria-labelledby={id}>
      <h2 id={id}>{props.title}</h2>
      {props.children}
    </section>
  );
}

/** Headline figures: a name, a value and a remark. */
export function Figures({ figures }: { figures: [string, string, string?][] }) {
  return (
    <dl class="figures">
      {figures.map(([name, value, remark]) => (
        <div key={name} class="card">
          <dt class="faint">{name}</dt>
          <dd class={value === "unknown" ? "value faint" : "value"}>{value}</dd>
          {remark && <dd class="faint">{remark}</dd>}
        </div>
      ))}
    </dl>
  );
}

interface ScrollerProps {
  label: string;
  class?: string;
  element?: Ref<HTMLElement>;
  onScroll?: () => void;
  children: ComponentChildren;
}

export function Scroller(props: ScrollerProps) {
  return (
    <section
      ref={props.element}
      class={`scroller ${props.class ?? ""}`}
      aria-label={props.label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard scrolls only what has the focus
      tabIndex={0}
      onScroll={props.onScroll}
    >
      {props.children}
    </section>
  );
}

interface TableProps {
  label: string;
  heads: string[];
  rows: ComponentChildren[][];
  /** On a narrow screen each row wraps, so that no cell lies off the screen. */
  wraps?: boolean;
}

export function Table(props: TableProps) {
  return (
    <Scroller label={props.label} class={props.wraps ? "wraps" : ""}>
      <table>
        <thead>
          <tr>
            {props.heads.map((head) => (
              <th key={head} scope="col">
                {head}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {props.rows.map((row, index) => (
            <tr key={index}>
              {row.map((cell, column) => (
                <td key={column} data-head={props.heads[column]}>
                  {typeof cell === "string" ? visibleLines(cell) : cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}

interface FoldProps {
  summary: ComponentChildren;
  class?: string;
  /** How it starts. After that it is the reader's, and no refresh opens or closes it. */
  open?: boolean;
  /** Under this name it stays as the reader left it, when they go to another page and come back. */
  memory?: string;
  children: ComponentChildren;
}

const LEFT_OPEN = new Map<string, boolean>();

/** A `<details>` whose content exists only while it is open. */
export function Fold(props: FoldProps) {
  const { memory } = props;
  const remembered = memory === undefined ? undefined : LEFT_OPEN.get(memory);
  const [open, setOpen] = useState(remembered ?? props.open ?? false);
  const toggled = (isOpen: boolean) => {
    if (memory !== undefined) LEFT_OPEN.set(memory, isOpen);
    setOpen(isOpen);
  };
  return (
    <details class={props.class} open={open} onToggle={(e) => toggled(e.currentTarget.open)}>
      <summary>{props.summary}</summary>
      {open && <div class="stack folded">{props.children}</div>}
    </details>
  );
}
