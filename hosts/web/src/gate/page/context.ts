import { createContext } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { type Answer, useAnswer } from "./answer.ts";
import type { Opened } from "./inspection.ts";
import type { Marks } from "./marks.ts";
import type { Router } from "./route.ts";
import type { Shell } from "./shell.ts";
import type { Standing } from "./showing.ts";

/** How the commands to copy are written. */
export interface Typing {
  shell: Shell;
  signs: boolean;
}

export interface Page extends Opened, Router {
  marks: Marks;
  standing: Standing;
  typing: Typing;
  setTyping(typing: Typing): void;
}

export const PageContext = createContext<Page | undefined>(undefined);

export function usePage(): Page {
  const page = useContext(PageContext);
  if (!page) throw new Error("no bundle is open");
  return page;
}

/**
 * Asks the engine, and asks again of each newer bundle. Meanwhile the last answer stands, so that
 * the page does not jump under the reader, and `isCurrent` is false.
 */
export function useEngine<T>(
  ask: (session: NonNullable<Page["session"]>) => Promise<T>,
  inputs: unknown[],
): Answer<T> & { isCurrent: boolean } {
  const { session } = usePage();
  const last = useMemo((): { answer?: Answer<T> } => ({}), inputs);
  const answer = useAnswer(
    () => (session ? ask(session) : new Promise<T>(() => {})),
    [session, last],
  );
  const isCurrent = "value" in answer || "problem" in answer;
  if (isCurrent) last.answer = answer;
  return { ...last.answer, isCurrent };
}
