import { useEffect, useState } from "preact/hooks";

const EVERY_MS = 5000;

export interface Polled<T> {
  state: "loading" | "read" | "absent" | "unreadable" | "unreachable";
  /** The last good answer. It outlives a failure, so a server that stops blanks nothing. */
  value?: T;
  problem?: string;
}

type Reader<T> = (response: Response) => Promise<T>;

/**
 * Reads `url` now and every five seconds. With a `version`, it reads again only when that changes.
 * `read` must be a constant.
 */
export function usePolled<T>(url: string | null, read: Reader<T>, version?: string): Polled<T> {
  const [last, setLast] = useState<{ url: string; polled: Polled<T> } | null>(null);
  useEffect(() => {
    if (url === null) return;
    const stop = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const poll = async () => {
      const polled = await ask(url, read, stop.signal);
      if (stop.signal.aborted) return;
      const failed = polled.problem !== undefined;
      setLast((before) => ({
        url,
        polled: failed && before?.url === url ? { ...before.polled, ...polled } : polled,
      }));
      if (version === undefined || failed) timer = setTimeout(poll, EVERY_MS);
    };
    void poll();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [url, read, version]);
  if (url === null) return { state: "absent" };
  return last?.url === url ? last.polled : { state: "loading" };
}

async function ask<T>(url: string, read: Reader<T>, signal: AbortSignal): Promise<Polled<T>> {
  const response = await fetch(url, { cache: "no-store", signal }).catch(() => null);
  if (!response) return { state: "unreachable", problem: "the server does not answer" };
  if (response.status === 404) return { state: "absent" };
  try {
    if (!response.ok) throw new Error((await response.text()) || `status ${response.status}`);
    return { state: "read", value: await read(response) };
  } catch (error) {
    return { state: "unreadable", problem: error instanceof Error ? error.message : `${error}` };
  }
}
