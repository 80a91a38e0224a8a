/** Figures in words. Whatever is not known is written "unknown". */

import { number, visibleLines } from "../look/words.ts";
import { type Amount, figure } from "./data/amount.ts";

export type Format = (value: number) => string;

const COMPACT = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 3,
});
const DAY = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric" });
const DATE = new Intl.DateTimeFormat("en-US", { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat("en-US", { timeStyle: "medium", hourCycle: "h23" });
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's sequences start with ESC
const COLOURS = /\u001b\[[0-?]*[ -/]*[@-~]/g;

export const compact: Format = (value) => COMPACT.format(value);
export const day: Format = (time) => DAY.format(time);
export const clock: Format = (time) => CLOCK.format(time);
export const moment: Format = (time) => `${DATE.format(time)}, ${clock(time)}`;
export const tenths: Format = (value) => number(Math.round(value * 10) / 10);

export function dollars(value: number): string {
  if (value > 0 && value < 0.0001) return "<$0.0001";
  const digits = value < 0.1 ? 4 : 2;
  // As the morning report rounds: by the exact binary value, and a true half to the even digit.
  const exact = Number.isInteger(value * 8) ? value : Number(value.toFixed(digits));
  return `$${exact.toLocaleString("en-US", {
    minimumFractionDigits: 2,
    maximumFractionDigits: digits,
    roundingMode: "halfEven",
  })}`;
}

/** In whole seconds, as the morning report gives it. */
export const workingTime: Format = (seconds) => duration(Math.floor(seconds));

export function scoreText(score: number | null): string {
  return score === null ? "none" : tenths(score);
}

export function duration(seconds: number): string {
  // Times are recorded in whole seconds, so a zero is only less than one.
  if (seconds === 0) return "<1 s";
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.5) return `${seconds < 10 ? tenths(seconds) : Math.round(seconds)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return inUnits(whole, "min", "s");
  return inUnits(Math.round(whole / 60), "h", "min");
}

function inUnits(count: number, sixty: string, one: string): string {
  const large = `${number(Math.floor(count / 60))} ${sixty}`;
  return count % 60 === 0 ? large : `${large} ${count % 60} ${one}`;
}

export function shown(value: Amount | number | null, format: Format = number): string {
  if (value === null) return "unknown";
  if (typeof value === "number") return format(value);
  if (figure(value) === null) return "unknown";
  return `${value.whole ? "" : "at least "}${format(value.known)}`;
}

/** The remark under a total that includes planning. */
export function ofPlanning(part: Amount | null | undefined, format?: Format): string {
  return part ? `of which planning: ${shown(part, format)}` : "";
}

/** What a program printed, without its colours, and with other control characters spelled out. */
export function plain(output: string): string {
  return visibleLines(output.replace(COLOURS, "").replaceAll("\r\n", "\n"));
}

/** `#3` or `LED-2`. */
export function labelOf(id: string): string {
  return /^\d*$/.test(id) ? `#${id || "?"}` : id;
}

export function shortened(words: string, most: number): string {
  const characters = [...words];
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : words;
}
