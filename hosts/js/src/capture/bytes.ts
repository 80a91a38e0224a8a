/** The text of a `!bytes` value. It is the same as the Python package gives the same bytes. */

const BINARY_PREFIX = "base64:";

/** One well-formed UTF-8 sequence that is not a control character, or else any one byte. */
const UNIT = new RegExp(
  String.raw`([\t\n\r\x20-\x7e]|[\xc2-\xdf][\x80-\xbf]` +
    String.raw`|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])[\x80-\xbf]` +
    String.raw`|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2})|[^]`,
  "g",
);

/** Mostly readable bytes stay readable, with `\xNN` for the rest. Others become base64. */
export function bytesText(bytes: Buffer): string {
  const raw = bytes.toString("latin1");
  let [units, unreadable] = [0, 0];
  const escaped = raw.replace(UNIT, (unit, readable) => {
    units += 1;
    if (readable !== undefined) {
      return unit === "\\" ? "\\\\" : unit;
    }
    unreadable += 1;
    return `\\x${unit.charCodeAt(0).toString(16).padStart(2, "0")}`;
  });
  return unreadable > units / 4 || raw.startsWith(BINARY_PREFIX)
    ? BINARY_PREFIX + bytes.toString("base64")
    : Buffer.from(escaped, "latin1").toString();
}
