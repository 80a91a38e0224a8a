/** Follows `nightward view`, and tells it which changes were shown. Nothing else is ever sent. */

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Overview } from "../engine/overview.ts";
import type { Receipt } from "../engine/types.ts";

/** What `state.json` holds. */
interface State {
  /** Another one means that the bundle is another. */
  version: string;
  reviewed?: Receipt[];
  /** The first screen of this version. Only the first request asks for it. */
  overview?: Overview | null;
  /** Why the project cannot be inspected. */
  error?: string;
}

export interface Server extends State {
  /** It did not answer the last time. The rest is what it said before. */
  isGone: boolean;
  /** False if a value had moved, and so was not marked. */
  mark(receipts: Receipt[]): Promise<boolean>;
}

const POLL_MS = 1000;
/** A server that was suspended takes the connection and never answers. */
const SILENCE_MS = 10_000;
const BATCH = 200;
const CONFLICT = 409;

/** Undefined until it is known. Null where `nightward view` does not serve the page. */
export function useServer(mayBeServed: boolean): Server | null | undefined {
  // As text, so that an answer like the last one draws nothing.
  const [text, setText] = useState<string | null | undefined>(mayBeServed ? undefined : null);
  const [isGone, setGone] = useState(false);
  const turns = useRef({ asked: 0, answered: 0 }).current;

  const refresh = async () => {
    const turn = ++turns.asked;
    const answer = await (turn > 1
      ? readState("state.json", AbortSignal.timeout(SILENCE_MS))
      : readState("state.json?overview"));
    if (turn < turns.answered) return;
    turns.answered = turn;
    setText((before) => answer ?? before ?? null);
    setGone(answer === undefined);
  };

  const isAbsent = text === null;
  // A deferred effect would ask a frame later, and the first screen waits for the answer.
  useLayoutEffect(() => {
    if (isAbsent) return;
    const stop = new AbortController();
    const poll = async () => {
      if (stop.signal.aborted) return;
      await refresh();
      setTimeout(poll, POLL_MS);
    };
    void poll();
    // A browser slows the timers of a hidden tab.
    document.addEventListener("visibilitychange", refresh, { signal: stop.signal });
    return () => stop.abort();
  }, [isAbsent]);

  return useMemo(() => {
    if (typeof text !== "string") return text;
    const mark = (receipts: Receipt[]) => postMarks(receipts).finally(refresh);
    return { ...(JSON.parse(text) as State), isGone, mark };
  }, [text, isGone]);
}

/** None if the answer is not that of `nightward view`, as for a published site. */
async function readState(address: string, signal?: AbortSignal): Promise<string | undefined> {
  try {
    const text = await (await fetch(address, { cache: "no-store", signal })).text();
    return typeof JSON.parse(text).version === "string" ? text : undefined;
  } catch {
    return undefined;
  }
}

async function postMarks(receipts: Receipt[]): Promise<boolean> {
  // Read each time, since a server that was started again has another token.
  const { token } = await (await fetch("session.json", { cache: "no-store" })).json();
  let areAllMarked = true;
  for (let start = 0; start < receipts.length; start += BATCH) {
    const response = await fetch("mark", {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-Nightward-Token": token },
      body: JSON.stringify(receipts.slice(start, start + BATCH)),
    });
    if (response.status === CONFLICT) areAllMarked = false;
    else if (!response.ok) throw new Error((await response.text()) || `HTTP ${response.status}`);
  }
  return areAllMarked;
}
