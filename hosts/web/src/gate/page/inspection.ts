/** Shows the server's overview, then opens the bundle twice: quickly, and thoroughly for the verdict. */

import { type Remote, wrap } from "comlink";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Overview, readOverview } from "../engine/overview.ts";
import type { Problem, Report } from "../engine/types.ts";
import type { Modules, Session } from "../engine/worker.ts";
import { problemOf } from "./answer.ts";

export interface Runtime {
  /** They are loaded at the first call, so that the overview does not compete with them. */
  modules(): Promise<Modules>;
  workerUrl: Promise<string>;
}

export interface Source {
  /** None for the bundle that came with the page. */
  fileName?: string;
  /** It is one of the bundles that `nightward view` packs as the project moves. */
  isServed?: boolean;
  /** Stands in for the bundle until that is open. */
  overview?: Overview;
  read(): Promise<ArrayBuffer>;
}

export interface Opened {
  source: Source;
  /** None while only the overview is known. */
  session?: Remote<Session>;
  report: Report;
  /** The run's cached fingerprints gave another verdict than its values do. */
  corrected: boolean;
  worker?: Worker;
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

/** None until there is something to say of this source. A served bundle stays until its successor opens. */
export function useInspection(runtime: Runtime, source: Source | undefined): Progress | undefined {
  const [progress, setProgress] = useState<Progress>();
  const workers = useRef(new Set<Worker>()).current;
  // Drawn at once. The effect below, which starts the long work, runs after that has been painted.
  const overview = useMemo(
    () => source?.overview && { source, report: readOverview(source.overview), corrected: false },
    [source],
  );
  useEffect(() => {
    if (!source) return setProgress(undefined);
    const wanted = new AbortController();
    const show = (next: Progress) => {
      if (wanted.signal.aborted) return;
      if ("worker" in next && next.worker) workers.add(next.worker);
      setProgress(next);
    };
    inspect(runtime, source, wanted.signal, show).catch((error) => {
      show({ source, problem: problemOf(error) });
    });
    return () => wanted.abort();
  }, [runtime, source]);

  // The set is in the order of showing, so those before the current one are not needed again.
  // A deferred effect could run after the next worker was added, and end that one.
  useLayoutEffect(() => {
    for (const worker of workers) {
      if (progress && "worker" in progress && progress.worker === worker) break;
      worker.terminate();
      workers.delete(worker);
    }
  }, [progress]);

  const stays = progress?.source.isServed && source?.isServed;
  return progress?.source === source || stays ? progress : overview;
}

async function inspect(
  runtime: Runtime,
  source: Source,
  signal: AbortSignal,
  show: (opened: Opened) => void,
): Promise<void> {
  const inputs = Promise.all([runtime.modules(), source.read()]);
  // Each pass has its own worker, so that the first answers while the second is busy.
  const pass = async (thorough: boolean) => {
    const url = await runtime.workerUrl;
    signal.throwIfAborted();
    const worker = new Worker(url);
    const stopped = new Promise<never>((_, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      worker.onerror = ({ message }) => reject(new Error(message ?? "the engine did not start"));
    });
    const session = wrap<Session>(worker);
    const opening = inputs.then(([modules, bytes]) => session.open(modules, bytes, thorough));
    try {
      return { source, worker, session, report: await Promise.race([opening, stopped]) };
    } catch (error) {
      worker.terminate();
      throw error;
    }
  };

  // If the fault is not in the caches, the thorough pass meets it too, and reports it.
  const quick = await pass(false).catch(() => undefined);
  if (quick) show({ ...quick, corrected: false });
  const thorough = await pass(true);
  const { digest } = thorough.report.verdict;
  show({ ...thorough, corrected: quick !== undefined && quick.report.verdict.digest !== digest });
}
