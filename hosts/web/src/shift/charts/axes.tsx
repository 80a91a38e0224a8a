import { scaleLinear, scaleTime } from "d3-scale";
import { visibleLines } from "../../look/words.ts";
import { clock, compact, day, type Format, shortened } from "../format.ts";

export interface Axis {
  title: string;
  domain: [number, number];
  /** `count` has ticks at whole numbers only. */
  kind?: "count" | "time";
  format?: Format;
}

export interface Tick {
  at: number;
  text: string;
}

export interface Scale {
  at: (value: number) => number;
  ticks: Tick[];
}

/** The plotting area, in pixels. */
export interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** The room that the lower axis needs for its labels and title. */
export const BELOW = 40;
/** A generous width for one character of a label. */
export const CHARACTER = 7;

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;

export function scale(axis: Axis, from: number, to: number): Scale {
  const [least, most] = axis.domain;
  const pixels = Math.abs(to - from);
  if (axis.kind === "time") {
    const domain = [least, Math.max(most, least + 4000)];
    const time = scaleTime(domain, [from, to]);
    const wanted = time.ticks(Math.max(3, pixels / 90));
    const times = wanted.filter((tick) => tick.getMilliseconds() === 0).map(Number);
    const format = timeFormat(times);
    return { at: time, ticks: times.map((value) => ({ at: time(value), text: format(value) })) };
  }
  const count = Math.max(2, pixels / (from > to ? 36 : 70));
  const linear = scaleLinear([least, most > least ? most : least + 1], [from, to]).nice(count);
  const values = linear.ticks(count).filter((v) => axis.kind !== "count" || Number.isInteger(v));
  const format = axis.format ?? compact;
  return { at: linear, ticks: values.map((value) => ({ at: linear(value), text: format(value) })) };
}

/** As coarse as the ticks allow. Midnight is named by its day. */
function timeFormat(times: number[]): Format {
  const step = (times[1] ?? 0) - (times[0] ?? 0);
  if (step > 20 * DAY_MS)
    return (time) => `${day(time)} ’${`${new Date(time).getFullYear()}`.slice(2)}`;
  if (step < MINUTE_MS) return clock;
  return (time) => (clock(time) === "00:00:00" ? day(time) : clock(time).slice(0, 5));
}

/** Equal bands, with as many of their labels as fit `room` pixels apart. */
export function bands(labels: string[], from: number, to: number, room: number) {
  const size = (to - from) / labels.length;
  const middle = (index: number) => from + (index + 0.5) * size;
  const every = Math.ceil(room / size);
  const ticks = labels.map((text, index) => ({ at: middle(index), text }));
  return { size, middle, ticks: ticks.filter((_, index) => index % every === 0) };
}

export function tickLabel(text: string, most: number): string {
  return shortened(visibleLines(text), most);
}

export function widest(labels: string[]): number {
  return labels.reduce((most, label) => Math.max(most, label.length), 1) * CHARACTER;
}

interface AxisProps {
  box: Box;
  ticks: Tick[];
  title: string;
  grid?: boolean;
}

export function LowerAxis({ box, ticks, title, grid }: AxisProps) {
  return (
    <g class="axis lower">
      {ticks.map(({ at, text }) => (
        <g key={at}>
          <line x1={at} x2={at} y1={grid ? box.top : box.bottom} y2={box.bottom + 4} />
          <text x={at} y={box.bottom + 17} text-anchor="middle">
            {text}
          </text>
        </g>
      ))}
      <line class="base" x1={box.left} x2={box.right} y1={box.bottom} y2={box.bottom} />
      <text class="title" x={(box.left + box.right) / 2} y={box.bottom + 35} text-anchor="middle">
        {title}
      </text>
    </g>
  );
}

export function LeftAxis({ box, ticks, title, grid }: AxisProps) {
  return (
    <g class="axis left">
      {ticks.map(({ at, text }) => (
        <g key={at}>
          {grid && <line x1={box.left} x2={box.right} y1={at} y2={at} />}
          <text x={box.left - 8} y={at} dy="0.35em" text-anchor="end">
            {text}
          </text>
        </g>
      ))}
      <text class="title" x={0} y={11}>
        {title}
      </text>
    </g>
  );
}

/** The box and the scale of a chart whose values go upwards. */
export function upright(axis: Axis, width: number, height: number): [Box, Scale] {
  const [top, bottom] = [28, height - BELOW];
  const y = scale(axis, bottom, top);
  const left = widest(y.ticks.map((tick) => tick.text)) + 14;
  return [{ left, right: width - 26, top, bottom }, y];
}
