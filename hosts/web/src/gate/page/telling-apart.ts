/** Chooses which part of a long name a narrow list keeps in sight. */

import { stretchesOf } from "./direction.ts";

/** About what the narrowest list has room for, after the start of a name. */
const KEPT_CHARACTERS = 26;
const WORDS = new Intl.Segmenter("en", { granularity: "word" });
const GRAPHEMES = new Intl.Segmenter("en", { granularity: "grapheme" });

/** The end of `name` starts here. It holds the place where the name departs from its neighbours. */
export function startOfEnd(name: string, neighbours: string[]): number {
  if (name.length <= KEPT_CHARACTERS) return 0;
  const shared = Math.max(0, ...neighbours.map((other) => sharedLength(name, other)));
  const last = name.length - KEPT_CHARACTERS;
  // What departs early is in the start, which stays in sight too.
  const wanted = shared < 4 ? last : Math.min(last, shared - 4);
  const word = WORDS.segment(name).containing(wanted)?.index ?? 0;
  const cut = wanted - word < 4 ? word : (GRAPHEMES.segment(name).containing(wanted)?.index ?? 0);
  // The halves of a right-to-left phrase would change places.
  const around = stretchesOf(name).find(({ end }) => cut < end);
  return around?.isRightToLeft ? around.start : cut;
}

function sharedLength(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}
