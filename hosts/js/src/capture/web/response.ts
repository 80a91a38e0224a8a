/** A `Response`, in the form that the Python package gives its own. */

import { createHash } from "node:crypto";
import { createRequire } from "node:module";
import { type Class, classesOf, libraryOf } from "../classes.ts";
import { escapedKey, inheritedFields, membersOf, ownFields } from "../fields.ts";
import { hiddenFields } from "../hidden.ts";
import { instance, type Member, Members, unsupported } from "../members.ts";
import { Secret } from "../secrets/masking.ts";
import { parsedBody } from "./body.ts";
import { BODY } from "./with-body.ts";

const require = createRequire(import.meta.filename);

/** 0.4.0 stored some polyfills' responses as plain instances, so those count only with a body. */
export function isResponse(value: object, classes: Class[]): boolean {
  const base = classes.findLast(({ name }) => name === "Response");
  const origin = base && libraryOf(base.code[0])?.url;
  return Object.hasOwn(value, BODY) || /^node:|[\\/](undici|happy-dom)[\\/]/.test(origin ?? "");
}

export function responseForm(response: Response): Members {
  const read: ArrayBuffer | undefined = Reflect.get(response, BODY);
  if (read === undefined && response.body !== null) {
    return unsupported("a Response's body has to be read first: capture `await withBody(it)`");
  }
  const body = Buffer.from(read ?? new ArrayBuffer(0));
  const { status, statusText, type, redirected, url, headers } = response;
  // Not imported, because most processes never need it.
  const { STATUS_CODES } = require("node:http");
  return instance(
    "Response",
    [["status", status]],
    statusText && statusText !== STATUS_CODES[status] ? [["statusText", statusText]] : [],
    ["basic", "cors", "default", undefined].includes(type) ? [] : [["type", type]],
    // A test's server listens on another port each time.
    redirected
      ? [["url", url.replace(/(?<=^\w+:\/\/(localhost|127\.0\.0\.1|\[::1\])):\d+/, "")]]
      : [],
    [["headers", headersForm(headers, body)]],
    body.length > 0 ? [["body", parsedBody(body, headers.get("content-type") ?? "")]] : [],
    addedState(response),
  );
}

function headersForm(headers: Headers, body: Buffer): Members {
  const values = new Map<string, string[]>();
  for (const [given, value] of headers) {
    const name = given.toLowerCase();
    if (!onlyRepeats(name, headers, body)) {
      values.set(name, [...(values.get(name) ?? []), value]);
    }
  }
  const members = [...values].map(([name, lines]): Member => {
    const value = lines.join(", ");
    if (name === "set-cookie") {
      // Some libraries join these with commas. A date has one too, but no `=` follows that.
      return [name, lines.flatMap((line) => line.split(/, (?=[^\s,;=]+=)/)).map(cookieForm)];
    }
    return [escapedKey(name), name === "etag" ? withoutDigests(value, body) : value];
  });
  return new Members(members);
}

/** Whether the header says no more than the body or the clock does. */
function onlyRepeats(name: string, headers: Headers, body: Buffer): boolean {
  if (name === "content-length") {
    // A wrong length cuts the body short. A client has unpacked one that was compressed.
    const isUnpacked = body.length > 0 && headers.has("content-encoding");
    return isUnpacked || headers.get(name) === String(body.length);
  }
  if (name === "expires") {
    return Boolean(headers.get("cache-control")?.includes("max-age="));
  }
  return name === "date" || name === "transfer-encoding";
}

function withoutDigests(given: string, body: Buffer): string {
  let tag = given;
  for (const name of ["md5", "sha1", "sha256"]) {
    const digest = createHash(name).update(body).digest();
    const base64 = digest.toString("base64");
    const short = base64.replace(/=+$/, "");
    // Express puts the length in front.
    const spellings = [
      digest.toString("hex"),
      `${body.length.toString(16)}-${short}`,
      base64,
      short,
    ];
    tag = spellings.reduce(
      (text, spelling) => text.replace(spelling, `<${name} of the body>`),
      tag,
    );
  }
  return tag;
}

/** Only the value is secret. Settings such as `HttpOnly` are worth guarding. */
function cookieForm(line: string): Members {
  const [first = [], ...rest] = line.split(";").map((part) => part.trim().split(/=(.*)/s));
  const [name = "", value = ""] = first.length > 1 ? first : ["", ...first];
  const settings = new Map(
    rest.map(([key = "", text]) => [escapedKey(key.toLowerCase()), text ?? true]),
  );
  if (settings.has("max-age")) {
    settings.delete("expires");
  }
  return new Members([
    ["name", name],
    ["value", value === "" || value === '""' ? value : new Secret(value, `cookie ${name}`)],
    ["settings", new Members([...settings])],
  ]);
}

/** What the project's own code keeps on it, as against what a new one of its library holds. */
function addedState(response: Response): Member[] {
  const classes = classesOf(response);
  const own = classes.filter(({ kind, code }) => kind === "other" && !libraryOf(code[0]));
  const nearest = classes.find((type) => !own.includes(type));
  const base = classes.find((type) => type.name === "Response" && !own.includes(type))?.code[0];
  const blank = base === undefined ? {} : Reflect.construct(base, []);
  // A framework's subclass keeps its workings under symbols, and a polyfill its body in fields.
  const isWorkings = (key: string | symbol) =>
    typeof key === "symbol"
      ? key === BODY || nearest?.name !== "Response"
      : key.startsWith("_body");
  const fields = [
    ...ownFields(response, classes).filter(({ key }) => !(key in blank || isWorkings(key))),
    ...inheritedFields(response, own, []),
    ...hiddenFields(response, response, own),
  ];
  return fields.length > 0 ? [["attributes", new Members(membersOf(fields))]] : [];
}
