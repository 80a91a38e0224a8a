/** Finds the secrets inside a text: by their shapes, and by what the environment holds. */

import {
  credentialsOf,
  type Environment,
  isCredential,
  isNoSecret,
  looksRandom,
  URL_PASSWORD,
} from "./credentials.ts";

/** Where a secret is in a text, and what it is. */
export type Span = [start: number, end: number, what: string];

/** A list may have a secret in each row, and each would be looked for in every text. */
const FEW_SECRETS = 100;
// A test may clear the environment after the code has read it.
const AT_START = { ...process.env };

/** The first group is a name, and the second its value. */
const FIELDS = [
  /(?:^|[?&#]|&amp;|(?<!\S)--)([\w-]{1,60})=([^&#\s"'<>]+)/dgm,
  /"([\w-]{1,60})": ?"([^"\\]*(?:\\.[^"\\]*)*)"/dg,
  /<input[^<>]*? name=["']([\w-]{1,60})["'][^<>]*? value=["']([^"'<>]+)/dg,
  /<meta name=["']([\w-]{1,60})["'] content=["']([^"'<>]+)/dg,
];
/** The first group is the secret, if the function agrees. */
const SHAPES: [what: string, pattern: RegExp, isSecret?: (text: string) => boolean][] = [
  ["password of a URL", URL_PASSWORD, (text) => !isNoSecret(text)],
  // Unlike in `Bearer realm="shop"` and "Bearer authentication."
  ["token", /\b[Bb]earer +([\w.~+/=-]{4,})/dg, (text) => looksRandom(text.replace(/[=.]+$/, ""))],
  ["token", /\bBasic +([\w+/]{10,}=*)/dg, (text) => looksRandom(text.replace(/=+$/, ""))],
  ["private key", /PRIVATE KEY-----\n((?:[\w+/=]+\n)*[\w+/=]+)/dg],
  ["JSON web token", /\b(eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]{8,})/dg],
];

/** The secrets that are known by their text, for one captured value. */
export class Secrets {
  readonly #known = new Map<string, string>();
  readonly #noted = new Map<string, string>();

  constructor(environment: Environment) {
    for (const [name, text] of [AT_START, environment].flatMap(credentialsOf)) {
      // As it is in a URL too, and in bytes, which are searched as Latin-1.
      const inUrl = encodeURIComponent(text.toWellFormed());
      const inForm = String(new URLSearchParams({ "": text })).slice(1);
      for (const spelling of [text, inUrl, inForm, Buffer.from(text).toString("latin1")]) {
        remember(this.#known, spelling, `variable ${name}`);
      }
    }
  }

  /** Whether text that was searched earlier may hold one that has been noted since. */
  get hasNoted(): boolean {
    return this.#noted.size > 0;
  }

  /** A value often holds a secret once more, as in a link. */
  note(text: string, what: string): void {
    const token = what.endsWith("authorization") ? text.slice(text.lastIndexOf(" ") + 1) : text;
    if (looksRandom(token)) {
      remember(this.#noted, token, what);
    }
  }

  /** In order, and apart. A name or a shape says what a secret is, on any machine. */
  spans(text: string): Span[] {
    const found = [...byShape(text), ...this.#byText(text)];
    const spans: Span[] = [];
    for (const span of found.sort((a, b) => a[0] - b[0] || b[1] - a[1])) {
      const last = spans.at(-1);
      if (last !== undefined && span[0] < last[1]) {
        last[1] = Math.max(last[1], span[1]);
      } else {
        spans.push(span);
      }
    }
    return spans;
  }

  *#byText(text: string): Generator<Span> {
    const whole = this.#noted.get(text);
    if (whole !== undefined) {
      yield [0, text.length, whole];
    }
    const noted = this.#noted.size <= FEW_SECRETS ? this.#noted : [];
    for (const [known, what] of [...noted, ...this.#known]) {
      if (text.includes(known)) {
        // A secret that is a word is not found inside longer ones.
        const pattern = /^[a-z]+$/i.test(known) ? `\\b${known}\\b` : known.replace(/\W/g, "\\$&");
        for (const { index } of text.matchAll(new RegExp(pattern, "g"))) {
          yield [index, index + known.length, what];
        }
      }
    }
  }
}

/** Of two names for one secret, the same wins in any order. */
function remember(secrets: Map<string, string>, text: string, what: string): void {
  const other = secrets.get(text) ?? what;
  secrets.set(text, other < what ? other : what);
}

function* byShape(text: string): Generator<Span> {
  for (const pattern of FIELDS) {
    for (const { 1: name = "", 2: value = "", indices } of text.matchAll(pattern)) {
      if (indices?.[2] && isCredential(name, value)) {
        yield [...indices[2], `field ${name}`];
      }
    }
  }
  for (const [what, pattern, isSecret = () => true] of SHAPES) {
    for (const { 1: value = "", indices } of text.matchAll(pattern)) {
      if (indices?.[1] && isSecret(value)) {
        yield [...indices[1], what];
      }
    }
  }
}
