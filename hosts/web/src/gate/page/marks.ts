/** Which changes are reviewed. The store says so, and the page keeps no marks of its own. */

import { useMemo, useRef } from "preact/hooks";
import type { Item, Receipt, Report } from "../engine/types.ts";
import type { Server } from "./server.ts";

export interface Marks {
  isMarked(receipt: Receipt): boolean;
  isReviewed(item: Item): boolean;
  /** This page showed another value of the behavior when it last sent a mark for it. */
  hasMoved(name: string): boolean;
  /** None unless `nightward view` serves this very bundle. */
  send?: Server["mark"];
}

const keyOf = ({ name, token }: Receipt) => `${token} ${name}`;

export function useMarks(report: Report | undefined, server: Server | undefined): Marks {
  const shown = useRef(new Map<string, string | undefined>()).current;
  return useMemo(() => {
    const items = report?.items ?? [];
    const packed = items.flatMap(({ change }) => (change?.reviewed ? change : []));
    const marked = new Set((server?.reviewed ?? packed).map(keyOf));
    const values = new Map(items.map(({ name, valueToken }) => [name, valueToken]));
    const isMarked = (receipt: Receipt) => marked.has(keyOf(receipt));
    return {
      isMarked,
      isReviewed: ({ change }) => change !== undefined && isMarked(change),
      hasMoved: (name) => shown.has(name) && shown.get(name) !== values.get(name),
      send:
        server &&
        ((receipts) => {
          for (const { name } of receipts) shown.set(name, values.get(name));
          return server.mark(receipts);
        }),
    };
  }, [report, server]);
}
