import type { Tone } from "../parts.tsx";
import { type Axis, LeftAxis, LowerAxis, scale, upright } from "./axes.tsx";
import { Chart, type Described, type Mark } from "./chart.tsx";

export interface Step extends Mark {
  x: number;
  y: number;
}

interface StepsProps extends Described {
  x: Axis;
  y: Axis;
  tone: Tone;
  /** In the order of `x`. */
  steps: Step[];
}

const HEIGHT = 220;

/** A running total, which starts from zero at the left. */
export function Steps({ x, y, tone, steps, ...described }: StepsProps) {
  const draw = (width: number) => {
    const [box, up] = upright(y, width, HEIGHT);
    const across = scale(x, box.left, box.right);
    const points = steps.map((step) => ({ x: across.at(step.x), y: up.at(step.y) }));
    const line = `M${across.at(x.domain[0])},${box.bottom}${points.map((p) => `H${p.x}V${p.y}`).join("")}`;
    const radius = points.length * 10 > width ? 1.5 : 3;
    return (
      <g class={tone}>
        <LeftAxis box={box} ticks={up.ticks} title={y.title} grid />
        <LowerAxis box={box} ticks={across.ticks} title={x.title} />
        <path class="area" d={`${line}V${box.bottom}Z`} />
        <path class="line" d={line} />
        {points.map((point, index) => (
          <g key={index} class="mark">
            <circle class="dot" cx={point.x} cy={point.y} r={radius} />
            <circle data-mark={index} cx={point.x} cy={point.y} r={12} />
          </g>
        ))}
      </g>
    );
  };
  const blank = steps.length === 0;
  return <Chart {...described} marks={steps} height={HEIGHT} blank={blank} draw={draw} />;
}
