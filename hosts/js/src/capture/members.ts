/** The typed forms of `docs/formats.md`. */

import { bytesText } from "./bytes.ts";

export type Member = [key: string, value: unknown];

/** A JSON object whose keys are final. Its values are converted in their turn. */
export class Members {
  readonly list: Member[];

  constructor(...lists: Member[][]) {
    this.list = lists.length === 1 ? (lists[0] as Member[]) : lists.flat();
  }
}

/** Keeps the bytes themselves, in which secrets can be looked for. */
export class Bytes extends Members {
  readonly bytes: Buffer;

  constructor(bytes: Buffer) {
    super([["!bytes", bytesText(bytes)]]);
    this.bytes = bytes;
  }
}

/** A number as JSON spells it, since `1.0` is a float there. */
export class Verbatim {
  readonly json: string;

  constructor(json: string) {
    this.json = json;
  }
}

export function isRefusal(members: Members): boolean {
  return members.list[0]?.[0] === "!unsupported";
}

export function tagged(tag: string, value: unknown): Members {
  return new Members([[tag, value]]);
}

/** The engine refuses this with its path, unless a rule masks it. */
export function unsupported(why: string): Members {
  return tagged("!unsupported", why.toWellFormed());
}

export function instance(type: string, ...fields: Member[][]): Members {
  return new Members([["!type", type]], ...fields);
}
