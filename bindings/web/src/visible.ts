/** The engine's `inspect.visible`, for code that draws text and has no instance of the engine. */

/** Characters that draw nothing, move the cursor, or pass for a plain space. */
const INVISIBLE = new RegExp(
  [
    /\p{Cc}|\p{Cs}|(?! )\p{White_Space}/u,
    /\u00ad|\u034f|\u061c|\u115f|\u1160|\u180e|\u2800|\u3164|\ufeff|\uffa0/u,
    /[\u200b-\u200f]|[\u202a-\u202e]|[\u2060-\u206f]|[\ufe00-\ufe0f]|[\ufff9-\ufffb]/u,
    /[\u{e0000}-\u{e01ef}]/u,
  ]
    .map((part) => part.source)
    .join("|"),
  "gu",
);

const SHORT: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** One line that hides nothing. Half a surrogate pair, which the engine never sees, is escaped too. */
export function visible(text: string): string {
  return text.replace(INVISIBLE, (character) => {
    const code = (character.codePointAt(0) ?? 0).toString(16);
    const long = code.length > 4 ? `\\U${code.padStart(8, "0")}` : `\\u${code.padStart(4, "0")}`;
    return SHORT[character] ?? long;
  });
}
