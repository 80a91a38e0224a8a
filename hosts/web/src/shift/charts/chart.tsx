/** The frame of every chart: a caption, a legend, a reading under the pointer, and a table. */

import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { visibleLines } from "../../look/words.ts";
import { Fold, Table, type Tone } from "../parts.tsx";

export interface Described {
  title: string;
  /** What the chart shows, in a sentence. */
  summary: string;
  /** Shown in place of a chart that has nothing to draw. */
  empty: string;
  legend?: [Tone, string][];
  /** The heads of the table, which has a row for each mark. */
  heads: string[];
}

export interface Mark {
  cells: string[];
}

interface ChartProps extends Described {
  marks: Mark[];
  height: number;
  blank: boolean;
  draw: (width: number) => ComponentChildren;
}

export function Chart({ title, summary, heads, marks, height, ...chart }: ChartProps) {
  const id = useId();
  const [frame, width] = useWidth();
  const [pointed, setPointed] = useState<number | null>(null);
  const point = ({ target }: PointerEvent) => {
    const index = target instanceof SVGElement ? target.dataset.mark : undefined;
    setPointed(index === undefined ? null : Number(index));
  };
  const cells = pointed === null ? undefined : marks[pointed]?.cells;
  return (
    <figure class="card chart" aria-labelledby={id}>
      <figcaption>
        <h2 id={id}>{title}</h2>
        {!chart.blank && <p class="faint">{summary}</p>}
      </figcaption>
      <div ref={frame} class="plot">
        {chart.blank && <p class="blank faint">{chart.empty}</p>}
        {!chart.blank && width > 0 && (
          <svg
            role="img"
            aria-label={`${title}. ${summary}`}
            width={width}
            height={height}
            onPointerOver={point}
            onPointerLeave={(event) => event.pointerType === "mouse" && setPointed(null)}
          >
            {chart.draw(width)}
          </svg>
        )}
        {cells && <Reading heads={heads} cells={cells} />}
      </div>
      {!chart.blank && chart.legend && <Legend entries={chart.legend} />}
      {!chart.blank && (
        <Fold summary="As a table">
          <Table label={`${title}, as a table`} heads={heads} rows={marks.map((m) => m.cells)} />
        </Fold>
      )}
    </figure>
  );
}

function Reading({ heads, cells }: { heads: string[]; cells: string[] }) {
  const rest = cells.slice(1).map((cell, index) => `${heads[index + 1]}: ${cell}`);
  return (
    <p class="reading" aria-hidden="true">
      <strong>{visibleLines(cells[0] ?? "")}</strong>
      {visibleLines(rest.join(" · "))}
    </p>
  );
}

function Legend({ entries }: { entries: [Tone, string][] }) {
  return (
    <ul class="legend row faint">
      {entries.map(([tone, name]) => (
        <li key={name} class={tone}>
          {visibleLines(name)}
        </li>
      ))}
    </ul>
  );
}

/** Charts are drawn at their real width, since a scaled one has tiny labels on a phone. */
function useWidth() {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    setWidth(element.clientWidth);
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [frame, width] as const;
}
