/** The engine's `inspect.visible`, for code that draws text and has no instance of the engine. */

/** Characters that draw nothing, move the cursor, or pass for a plain space. */
const DRAWS_NOTHING = [
  /\p{Cc}|\p{Cs}|(?! )\p{White_Space}/u,
  /\u00ad|\u034f|\u061c|\u115f|\u1160|\u180e|\u2800|\u3164|\ufeff|\uffa0/u,
  /[\u200b-\u200f]|[\u202a-\u202e]|[\u2060-\u206f]|[\ufe00-\ufe0f]|[\ufff9-\ufffb]/u,
  /[\u{e0000}-\u{e01ef}]/u,
].map((part) => part.source);

const JOINS = String.raw`[\u0620-\u06ff\u0750-\u077f\u0900-\u0dff]`;
const EMOJI = String.raw`[\u2190-\u27bf\u2b00-\u2bff\u{1f000}-\u{1faff}]`;

/** Persian, the scripts of India and emoji are spelled with joiners, which there change what is drawn. */
const SPELLING = [
  String.raw`(?<=${JOINS})(?:\u200c|\u200d)${JOINS}`,
  String.raw`(?<=${EMOJI}|\ufe0f)\u200d${EMOJI}`,
  String.raw`(?<=${EMOJI})\ufe0f`,
];

/** One character that `visible` escapes. It is a group, so `split` keeps it. */
export const INVISIBLE = new RegExp(`(?!${SPELLING.join("|")})(${DRAWS_NOTHING.join("|")})`, "gu");

const SHORT: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** One line that hides nothing. Half a surrogate pair, which the engine never sees, is escaped too. */
export function visible(text: string): string {
  return text.replace(INVISIBLE, (character) => {
    const code = (character.codePointAt(0) ?? 0).toString(16);
    const long = code.length > 4 ? `\\U${code.padStart(8, "0")}` : `\\u${code.padStart(4, "0")}`;
    return SHORT[character] ?? long;
  });
}
