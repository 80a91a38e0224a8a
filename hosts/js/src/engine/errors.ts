import type { EngineError } from "./types.ts";

/** An `error` of `wit/types.wit`. Unlike an `Error`, it keeps its fields between threads. */
export interface Problem {
  kind: string;
  message: string;
  hint?: string;
}

export function engineError({ kind, message, hint }: Problem): EngineError {
  return Object.assign(new Error(message), { kind, hint });
}

export function isEngineError(error: unknown): error is EngineError {
  return typeof (error as EngineError | undefined)?.kind === "string";
}

/** Whether the instance that threw this must not be called again. */
export function isTrap(error: unknown): boolean {
  return !isEngineError(error) && !isEngineError((error as { payload?: unknown })?.payload);
}

/** Describes whatever a call into the jco build threw. */
export function problemOf(error: unknown): Problem {
  if (isTrap(error)) {
    return {
      kind: "io",
      message: `the engine stopped: ${error instanceof Error ? error.message : error}`,
      hint: "it has 4 GiB of memory, so try smaller values; anything else is a bug in nightward",
    };
  }
  const { kind, message, hint } = isEngineError(error)
    ? error
    : (error as { payload: Problem }).payload;
  return { kind, message, hint };
}
