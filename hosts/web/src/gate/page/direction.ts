/** Finds right-to-left text. Unless it is set apart, a browser draws `א 10 → 12` with 12 first. */

const RTL = String.raw`\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}`;

/** It goes on over what sentences hold, and ends at a quote, an arrow, a step of a path or two spaces. */
const PHRASE = new RegExp(
  String.raw`[${RTL}](?:[${RTL}\p{M}\d]|\u200c|\u200d|(?:[,.:;!?]? |-)(?=[${RTL}\d])|[,.:/](?=\d))*`,
  "gu",
);

export interface Stretch {
  start: number;
  end: number;
  isRightToLeft: boolean;
}

/** Together they cover the text. */
export function stretchesOf(text: string): Stretch[] {
  const stretches: Stretch[] = [];
  let start = 0;
  const reach = (end: number, isRightToLeft: boolean) => {
    if (end > start) stretches.push({ start, end, isRightToLeft });
    start = end;
  };
  for (const { index, 0: phrase } of text.matchAll(PHRASE)) {
    reach(index, false);
    reach(index + phrase.length, true);
  }
  reach(text.length, false);
  return stretches;
}

/** For places that can hold no element, such as a tooltip or a menu's option. */
export function withIsolates(text: string): string {
  return text.replace(PHRASE, "\u2068$&\u2069");
}
