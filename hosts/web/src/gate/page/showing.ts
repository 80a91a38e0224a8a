/** Chooses the bundle to show, and says how far it still speaks for the project. */

import { useEffect, useMemo, useState } from "preact/hooks";
import type { Problem } from "../engine/types.ts";
import { type Opened, type Runtime, type Source, sourceOf, useInspection } from "./inspection.ts";
import { keepShown, type Shown, shownBefore } from "./memory.ts";
import { type Server, useServer } from "./server.ts";

/** `behind`: the project has moved on, and its new bundle is being opened. */
export type Standing = "live" | "behind" | "gone" | "snapshot";

export interface Showing {
  opened?: Opened;
  problem?: Problem;
  standing: Standing;
  /** Only while the server's own bundle is shown. */
  server?: Server;
  /** Of a bundle that was opened in the page. */
  fileName?: string;
  /** The bundle that was open before a reload. Nothing is shown in its place until the user chooses. */
  lost?: Shown;
  /** The run that this same address showed before a reload, if it is now another. */
  replaced?: Shown;
  /** With no file, goes back to the page's own run. */
  open(file?: File): void;
}

const RETRY_MS = 5000;

export function useShowing(runtime: Runtime, read: Source["read"], mayBeServed: boolean): Showing {
  const found = useServer(mayBeServed);
  const [before, setBefore] = useState(shownBefore);
  const [chosen, setChosen] = useState<Source>();
  const [attempt, setAttempt] = useState(0);
  const lost = before?.fileName === undefined ? undefined : before;
  const server = chosen || lost ? undefined : (found ?? undefined);

  const own = useMemo(
    () =>
      found === undefined || found?.error
        ? undefined
        : { read, isServed: found !== null, overview: found?.overview ?? undefined },
    [found === undefined, found?.version, found?.error, attempt],
  );
  const source = lost ? undefined : (chosen ?? own);
  const progress = useInspection(runtime, source);
  const opened = progress && "report" in progress ? progress : undefined;
  const failure = progress && "problem" in progress ? progress : undefined;

  // A download can fail while the version stays as it is.
  useEffect(() => {
    if (!failure?.source.isServed) return;
    const timer = setTimeout(() => setAttempt(attempt + 1), RETRY_MS);
    return () => clearTimeout(timer);
  }, [failure]);

  const shown = opened && shownIn(opened);
  useEffect(() => {
    if (source) keepShown(source.isServed ? undefined : (shown ?? unread(source, before)));
  }, [source, opened]);
  const isAnother = shown && (shown.at !== before?.at || shown.digest !== before?.digest);

  return {
    opened,
    problem: server?.error ? { message: server.error } : failure?.problem,
    standing: standingOf(server, progress?.source === source),
    server,
    fileName: chosen?.fileName,
    lost,
    replaced: isAnother ? before : undefined,
    open(file) {
      setChosen(file && sourceOf(file));
      setBefore(undefined);
    },
  };
}

function shownIn({ source, report }: Opened): Shown | undefined {
  if (!report.thorough) return undefined;
  const { fileName } = source;
  return { fileName, at: report.status.generated_at, digest: report.verdict.digest };
}

/** What to remember of a source that has given no verdict yet. */
function unread({ fileName }: Source, before: Shown | undefined): Shown | undefined {
  return fileName === undefined ? before : { fileName, at: null, digest: "" };
}

function standingOf(server: Server | undefined, isCurrent: boolean): Standing {
  if (!server) return "snapshot";
  if (server.isGone) return "gone";
  return isCurrent ? "live" : "behind";
}
