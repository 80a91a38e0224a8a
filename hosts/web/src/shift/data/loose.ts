/** Reads JSON that another program wrote. A field that makes no sense is unknown, never zero. */

export type Fields = Record<string, unknown>;

const DECIMAL = /^\d+(\.\d+)?$/;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d)?:?(\d\d)?$/i;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fields(value: unknown): Fields {
  return isFields(value) ? value : {};
}

export function records(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isFields) : [];
}

export function text(value: unknown): string {
  if (value === null || value === undefined) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function texts(value: unknown): string[] {
  return Array.isArray(value) ? value.map(text) : [];
}

/** A count, a price or a duration. Shell scripts often write these in quotes. */
export function quantity(value: unknown, most = Number.MAX_SAFE_INTEGER): number | null {
  const parsed = typeof value === "string" && DECIMAL.test(value) ? Number(value) : value;
  // An empty sum may have been written as -0.0.
  return typeof parsed === "number" && parsed >= 0 && parsed <= most ? Math.abs(parsed) : null;
}

export const TOP_SCORE = 10;

export function score(value: unknown): number | null {
  return quantity(value, TOP_SCORE);
}

/** An ISO 8601 time in milliseconds. One without an offset is local. */
export function instant(value: unknown): number | null {
  // Date.parse alone would find a date in "feature 12", and none in an offset such as +09.
  const match = ISO_TIME.exec(text(value));
  if (!match) return null;
  const [, day, time, hours = "", minutes = "00"] = match;
  const offset = hours.length > 1 ? `${hours}:${minutes}` : hours.toUpperCase();
  const parsed = Date.parse(`${day}T${time}${offset}`);
  return Number.isNaN(parsed) ? null : parsed;
}

export function secondsBetween(start: number | null, end: number | null): number | null {
  return start === null || end === null || end < start ? null : (end - start) / 1000;
}
