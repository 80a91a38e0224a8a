/** Sums that remember whether any of their parts was unknown. */

export interface Amount {
  /** The sum of the parts that are known. */
  known: number;
  /** False if `known` is only a lower bound. */
  whole: boolean;
}

export const UNKNOWN: Amount = { known: 0, whole: false };

export function amount(value: number | null): Amount {
  return value === null ? UNKNOWN : { known: value, whole: true };
}

export function total(parts: Amount[]): Amount {
  return {
    known: parts.reduce((sum, part) => sum + part.known, 0),
    whole: parts.every((part) => part.whole),
  };
}

/** The figure to draw or sort by. "At least 0" says nothing, so it is null. */
export function figure({ known, whole }: Amount): number | null {
  return whole || known > 0 ? known : null;
}

export function present<T>(values: (T | null)[]): T[] {
  return values.filter((value) => value !== null);
}

export function mean(values: (number | null)[]): number | null {
  const known = present(values);
  return known.length === 0 ? null : known.reduce((sum, value) => sum + value) / known.length;
}

export function extent(values: (number | null)[]): [number, number] | null {
  const sorted = present(values).sort((a, b) => a - b);
  const [least, most] = [sorted[0], sorted.at(-1)];
  return least === undefined || most === undefined ? null : [least, most];
}
