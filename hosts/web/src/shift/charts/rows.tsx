import type { Tone } from "../parts.tsx";
import {
  type Axis,
  BELOW,
  bands,
  CHARACTER,
  LeftAxis,
  LowerAxis,
  scale,
  tickLabel,
  widest,
} from "./axes.tsx";
import { Chart, type Described, type Mark } from "./chart.tsx";

export interface Row extends Mark {
  label: string;
  tone: Tone;
  /** Where it starts and ends, or null if that is unknown. */
  span: [number, number] | null;
}

interface RowsProps extends Described {
  x: Axis;
  rows: Row[];
  /** `move` joins a ring at the start to a dot at the end. */
  shape?: "bar" | "move";
}

const TOP = 4;
const LABEL_HEIGHT = 16;

/** Bars that lie down: totals, a Gantt chart, or a move from one value to another. */
export function Rows({ x, rows, shape = "bar", ...described }: RowsProps) {
  // Rows get thinner as they get more, until a long queue needs a longer chart.
  const pitch = Math.max(6, Math.min(30, 560 / rows.length));
  const bottom = TOP + pitch * rows.length;
  const draw = (width: number) => {
    const labels = rows.map((row) => tickLabel(row.label, Math.floor((width * 0.3) / CHARACTER)));
    const box = { left: widest(labels) + 16, right: width - 28, top: TOP, bottom };
    const down = bands(labels, TOP, bottom, LABEL_HEIGHT);
    const across = scale(x, box.left, box.right);
    const Shape = shape === "bar" ? Bar : Move;
    return (
      <>
        <LeftAxis box={box} ticks={down.ticks} title="" />
        <LowerAxis box={box} ticks={across.ticks} title={x.title} grid />
        {rows.map(({ tone, span }, index) => (
          <g key={index} class={`mark ${tone}`} transform={`translate(0 ${down.middle(index)})`}>
            {span ? (
              <Shape from={across.at(span[0])} to={across.at(span[1])} size={pitch * 0.62} />
            ) : (
              <text class="unknown" x={box.left + 6} dy="0.35em">
                {pitch < LABEL_HEIGHT ? "?" : "unknown"}
              </text>
            )}
            <rect data-mark={index} y={-pitch / 2} width={width} height={pitch} />
          </g>
        ))}
      </>
    );
  };
  const blank = !rows.some((row) => row.span);
  return <Chart {...described} marks={rows} height={bottom + BELOW} blank={blank} draw={draw} />;
}

interface ShapeProps {
  from: number;
  to: number;
  size: number;
}

function Bar({ from, to, size }: ShapeProps) {
  return <rect class="bar" x={from} y={-size / 2} width={Math.max(2, to - from)} height={size} />;
}

function Move({ from, to, size }: ShapeProps) {
  const radius = Math.min(5, size / 2 + 0.5);
  return (
    <>
      <line class="line" x1={from} x2={to} />
      <circle class="ring" cx={from} r={radius} />
      <circle class="dot" cx={to} r={radius} />
    </>
  );
}
