/** Opens a bundle twice: quickly, for the first screen, and then thoroughly, for the verdict. */

import { type Remote, wrap } from "comlink";
import { useEffect, useState } from "preact/hooks";
import type { Problem, Report } from "../engine/types.ts";
import type { Modules, Session } from "../engine/worker.ts";
import { problemOf } from "./answer.ts";

export interface Runtime {
  modules: Promise<Modules>;
  workerUrl: Promise<string>;
}

export interface Source {
  /** None for the bundle that came with the page. */
  fileName?: string;
  read(): Promise<ArrayBuffer>;
}

export interface Opened {
  source: Source;
  session: Remote<Session>;
  report: Report;
  /** The run's cached fingerprints gave another verdict than its values do. */
  corrected: boolean;
}

export type Progress = Opened | { source: Source; problem: Problem };

/** The reader's own limit. A file past it is refused before it is read into memory. */
const MOST_BYTES = 256 * 2 ** 20;

export function sourceOf(file: File): Source {
  return {
    fileName: file.name,
    async read() {
      if (file.size > MOST_BYTES) throw new Error("the bundle is larger than the limit of 256 MiB");
      return file.arrayBuffer();
    },
  };
}

/** None until there is something to say of this very source. */
export function useInspection(runtime: Runtime, source: Source): Progress | undefined {
  const [progress, setProgress] = useState<Progress>();
  useEffect(() => {
    const wanted = new AbortController();
    const show = (next: Progress) => wanted.signal.aborted || setProgress(next);
    inspect(runtime, source, wanted.signal, show).catch((error) => {
      show({ source, problem: problemOf(error) });
      wanted.abort();
    });
    return () => wanted.abort();
  }, [runtime, source]);
  return progress?.source === source ? progress : undefined;
}

async function inspect(
  runtime: Runtime,
  source: Source,
  signal: AbortSignal,
  show: (opened: Opened) => void,
): Promise<void> {
  const inputs = Promise.all([runtime.modules, source.read()]);
  // Each pass has its own worker, so that the first answers while the second is busy.
  const pass = async (thorough: boolean) => {
    const worker = new Worker(await runtime.workerUrl);
    signal.addEventListener("abort", () => worker.terminate());
    if (signal.aborted) worker.terminate();
    const crash = new Promise<never>((_, reject) => {
      worker.onerror = ({ message }) => reject(new Error(message ?? "the engine did not start"));
    });
    const session = wrap<Session>(worker);
    const opening = inputs.then(([modules, bytes]) => session.open(modules, bytes, thorough));
    return { worker, session, report: await Promise.race([opening, crash]) };
  };

  // If the fault is not in the caches, the thorough pass meets it too, and reports it.
  const quick = await pass(false).catch(() => undefined);
  if (quick) show({ source, session: quick.session, report: quick.report, corrected: false });
  const { session, report } = await pass(true);
  const corrected = quick !== undefined && quick.report.verdict.digest !== report.verdict.digest;
  show({ source, session, report, corrected });
  quick?.worker.terminate();
}
