/** The pieces that every view is made of. */

import type { ComponentChildren, Ref } from "preact";
import { useId, useState } from "preact/hooks";
import { visibleLines } from "../look/words.ts";

export type Tone = "good" | "warning" | "bad" | "accent" | "second" | "neutral";

const STATES: [Tone, string[]][] = [
  ["good", ["complete", "passed", "pass"]],
  ["accent", ["running", "proposed"]],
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

export function Table(props: { label: string; heads: string[]; rows: ComponentChildren[][] }) {
  return (
    <Scroller label={props.label}>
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
                <td key={column}>{typeof cell === "string" ? visibleLines(cell) : cell}</td>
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
  children: ComponentChildren;
}

/** A `<details>` whose content exists only while it is open. */
export function Fold(props: FoldProps) {
  const [open, setOpen] = useState(props.open ?? false);
  return (
    <details class={props.class} open={open} onToggle={(e) => setOpen(e.currentTarget.open)}>
      <summary>{props.summary}</summary>
      {open && <div class="stack folded">{props.children}</div>}
    </details>
  );
}
