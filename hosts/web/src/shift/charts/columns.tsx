import { extent } from "../data/amount.ts";
import type { Tone } from "../parts.tsx";
import { type Axis, bands, LeftAxis, LowerAxis, tickLabel, upright, widest } from "./axes.tsx";
import { Chart, type Described, type Mark } from "./chart.tsx";

export interface Column extends Mark {
  label: string;
  /** Stacked from the bottom. */
  parts: { tone: Tone; value: number }[];
  /** False draws a question mark, so that a missing value does not look like zero. */
  whole: boolean;
}

interface ColumnsProps extends Described {
  x: string;
  y: Omit<Axis, "domain"> & { most?: number };
  columns: Column[];
}

const HEIGHT = 220;
const THICKEST = 64;

const heightOf = (parts: Column["parts"]) => parts.reduce((sum, part) => sum + part.value, 0);

export function Columns({ x, y, columns, ...described }: ColumnsProps) {
  const tallest = extent(columns.map((column) => heightOf(column.parts)))?.[1] ?? 0;
  const draw = (width: number) => {
    const [box, up] = upright({ ...y, domain: [0, y.most ?? tallest] }, width, HEIGHT);
    const labels = columns.map((column) => tickLabel(column.label, 14));
    const across = bands(labels, box.left, box.right, widest(labels) + 6);
    const thickness = Math.min(THICKEST, across.size * 0.72);
    return (
      <>
        <LeftAxis box={box} ticks={up.ticks} title={y.title} grid />
        <LowerAxis box={box} ticks={across.ticks} title={x} />
        {columns.map(({ parts, whole }, index) => (
          <g key={index} class="mark" transform={`translate(${across.middle(index)})`}>
            {parts.map(({ tone, value }, level) => (
              <rect
                key={level}
                class={`bar ${tone}`}
                x={-thickness / 2}
                y={up.at(heightOf(parts.slice(0, level + 1)))}
                width={thickness}
                height={up.at(0) - up.at(value)}
              />
            ))}
            {!whole && (
              <text class="unknown" y={up.at(heightOf(parts)) - 4} text-anchor="middle">
                ?
              </text>
            )}
            <rect
              data-mark={index}
              x={-across.size / 2}
              y={box.top}
              width={across.size}
              height={box.bottom - box.top}
            />
          </g>
        ))}
      </>
    );
  };
  const blank = tallest === 0 && !columns.some((column) => column.whole);
  return <Chart {...described} marks={columns} height={HEIGHT} blank={blank} draw={draw} />;
}
