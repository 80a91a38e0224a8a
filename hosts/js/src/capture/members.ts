/** The typed forms of `docs/shards.md`. */

export type Member = [key: string, value: unknown];

/** A JSON object whose keys are final. Its values are converted in their turn. */
export class Members {
  readonly list: Member[];

  constructor(...lists: Member[][]) {
    this.list = lists.length === 1 ? (lists[0] as Member[]) : lists.flat();
  }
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
