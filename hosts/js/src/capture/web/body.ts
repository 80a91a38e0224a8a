/** The body of a response, in the most readable form that loses nothing. */

import { escapedKey } from "../fields.ts";
import { file } from "../file.ts";
import { Bytes, type Member, Members, tagged, Verbatim } from "../members.ts";

const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/;
const TEXT_TYPE = /^(text\/|$|[^;]*[/+-](xml|javascript|yaml|urlencoded|ndjson)\s*(;|$))/;
const JSON_SCALAR = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|-?\d[\d.eE+-]*/g;
const EXTENSIONS = new Map([
  ["application/pdf", "pdf"],
  ["image/avif", "avif"],
  ["image/gif", "gif"],
  ["image/jpeg", "jpg"],
  ["image/png", "png"],
  ["image/svg+xml", "svg"],
  ["image/webp", "webp"],
  ["text/csv", "csv"],
  ["text/html", "html"],
]);

// Taken now, because tests replace it.
const { parse } = JSON;

/** Bytes stand for what is not UTF-8 text, and for what is not the JSON that it claims to be. */
export function parsedBody(bytes: Buffer, contentType: string): unknown {
  const type = contentType.toLowerCase();
  const text = bytes.toString();
  const isText = JSON_TYPE.test(type) || TEXT_TYPE.test(type) || type.includes("charset=");
  const isReadable = isText && Buffer.from(text).equals(bytes);
  const extension = EXTENSIONS.get(type.replace(/;.*/s, "").trim());
  if (extension !== undefined) {
    return file(isReadable ? text : bytes, extension);
  }
  if (!isReadable) {
    return new Bytes(bytes);
  }
  try {
    return JSON_TYPE.test(type) ? parseExactly(text) : text;
  } catch {
    return new Bytes(bytes);
  }
}

/** `JSON.parse` rounds numbers and drops repeated keys, so each scalar goes through as marked text. */
function parseExactly(text: string): unknown {
  parse(text);
  let keys = 0;
  const marked = text.replace(JSON_SCALAR, (token, colon) => {
    keys += colon ? 1 : 0;
    return token.startsWith('"') ? `"s${token.slice(1)}` : `"n${token}"`;
  });
  const parsed = parse(marked, (_key, value: unknown) => {
    if (typeof value === "string") {
      return value.startsWith("s") ? value.slice(1) : exactNumber(value.slice(1));
    }
    if (typeof value !== "object" || value === null || Array.isArray(value)) {
      return value;
    }
    const members = Object.entries(value).map(
      ([key, item]): Member => [escapedKey(key.slice(1)), item],
    );
    keys -= members.length;
    return new Members(members);
  });
  if (keys > 0) {
    throw new Error("a key is repeated");
  }
  return parsed;
}

function exactNumber(text: string): unknown {
  if (/^-?\d+$/.test(text)) {
    return BigInt(text);
  }
  const digits = (number: string) => number.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
  const isFloat = Number.isFinite(Number(text)) && digits(String(Number(text))) === digits(text);
  return isFloat ? new Verbatim(text) : tagged("!decimal", text);
}
