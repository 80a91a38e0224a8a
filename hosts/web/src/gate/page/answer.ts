import { useEffect, useMemo, useState } from "preact/hooks";
import type { Problem } from "../engine/types.ts";

export interface Answer<T> {
  value?: T;
  problem?: Problem;
}

export function problemOf(error: unknown): Problem {
  const { message, hint } = Object(error);
  return { message: typeof message === "string" ? message : String(error), hint };
}

/** The answer to `ask`, which is asked again when `inputs` change. An older answer is never given. */
export function useAnswer<T>(ask: () => Promise<T>, inputs: unknown[]): Answer<T> {
  const question = useMemo(ask, inputs);
  const [latest, setLatest] = useState<Answer<T> & { question: Promise<T> }>();
  useEffect(() => {
    let isWanted = true;
    question.then(
      (value) => isWanted && setLatest({ question, value }),
      (error) => isWanted && setLatest({ question, problem: problemOf(error) }),
    );
    return () => {
      isWanted = false;
    };
  }, [question]);
  return latest?.question === question ? latest : {};
}
