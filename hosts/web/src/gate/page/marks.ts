/** Tells `nightward view` which changes were shown. Nothing else is ever sent. */

import { useState } from "preact/hooks";
import type { Item, Receipt } from "../engine/types.ts";

export interface Server {
  token: string;
  /** The store, if it is not the default one. */
  dir?: string | null;
}

export interface Marks {
  isReviewed(item: Item): boolean;
  /** None unless `nightward view` serves this very bundle. */
  send?(receipts: Receipt[]): Promise<void>;
}

const BATCH = 200;

/** None where some other server has the files, as for a published site. */
export async function findServer(): Promise<Server | undefined> {
  try {
    const server = await (await fetch("session.json", { cache: "no-store" })).json();
    return typeof server.token === "string" ? server : undefined;
  } catch {
    return undefined;
  }
}

export function useMarks(server: Server | undefined): Marks {
  // The bundle was packed before these were sent, so only the page knows of them.
  const [sent, setSent] = useState(new Set<string>());
  const keyOf = ({ name, token }: Receipt) => `${token} ${name}`;
  const isReviewed = ({ change }: Item) =>
    change !== undefined && (change.reviewed || sent.has(keyOf(change)));
  if (!server) return { isReviewed };

  const send = async (receipts: Receipt[]) => {
    for (let start = 0; start < receipts.length; start += BATCH) {
      const batch = receipts.slice(start, start + BATCH);
      const response = await fetch("mark", {
        method: "POST",
        headers: { "Content-Type": "application/json", "X-Nightward-Token": server.token },
        body: JSON.stringify(batch),
      });
      if (!response.ok) throw new Error((await response.text()) || `HTTP ${response.status}`);
      setSent((before) => new Set([...before, ...batch.map(keyOf)]));
    }
  };
  return { isReviewed, send };
}
