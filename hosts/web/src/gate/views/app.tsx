/** The frame: which bundle is open, the header, and the page that the address names. */

import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { PageContext, type Typing, usePage } from "../page/context.ts";
import { useFocusFollowing } from "../page/focus.ts";
import type { Runtime, Source } from "../page/inspection.ts";
import { headline } from "../page/labels.ts";
import { useMarks } from "../page/marks.ts";
import { restoreTheme } from "../page/memory.ts";
import { useRouter } from "../page/route.ts";
import { type Showing, useShowing } from "../page/showing.ts";
import { Changes } from "./changes.tsx";
import { Evidence } from "./evidence.tsx";
import { Header } from "./header.tsx";
import { Overview } from "./overview.tsx";
import { Pending, ProblemNotice, Time } from "./parts.tsx";
import { RuleTrials } from "./rule.tsx";
import { shown } from "./text.tsx";

interface AppProps {
  runtime: Runtime;
  ownBundle: Source["read"];
  mayBeServed: boolean;
}

export function App({ runtime, ownBundle, mayBeServed }: AppProps) {
  useLayoutEffect(restoreTheme, []);
  const showing = useShowing(runtime, ownBundle, mayBeServed);
  const { opened, standing } = showing;
  const router = useRouter(opened?.source);
  const marks = useMarks(opened?.report, showing.server);
  const [typing, setTyping] = useState<Typing>({
    shell: navigator.userAgent.includes("Windows") ? "powershell" : "posix",
    signs: false,
  });
  const open = (file?: File) => {
    showing.open(file);
    router.go({ page: "overview" });
  };
  const isDragging = useDrop(open);

  const state = stateOf(showing);
  useEffect(() => {
    document.title = `${state} · nightward`;
  }, [state]);

  const page = opened && { ...opened, ...router, standing, marks, typing, setTyping };
  return (
    <PageContext.Provider value={page}>
      <Header {...showing} open={open} />
      {opened ? <Main /> : <NoVerdict {...showing} open={open} />}
      {isDragging && <div class="drop">Drop a bundle to open it. It stays in this browser.</div>}
    </PageContext.Provider>
  );
}

function stateOf({ opened, standing, problem, lost }: Showing): string {
  if (opened) return headline(opened.report, standing).label;
  return problem || lost ? "No verdict" : "Opening…";
}

function NoVerdict(showing: Showing) {
  const { problem, lost, server, open } = showing;
  return (
    <main class="page">
      <section class="card stack" aria-live="polite">
        <h1>{stateOf(showing)}</h1>
        {problem && <ProblemNotice problem={problem} />}
        {problem && !server && (
          <p class="faint">
            Drop a bundle on this page, or open one. <code>nightward bundle -o FILE.zip</code> makes
            one.
          </p>
        )}
        {lost && (
          <>
            <p>
              Before the reload this page showed <strong>{shown(lost.fileName ?? "")}</strong>
              {lost.at && [", the verdict of ", <Time at={lost.at} />]}. It kept no copy, so open
              that bundle again.
            </p>
            <button type="button" class="more" onClick={() => open()}>
              Show this page's own run
            </button>
          </>
        )}
      </section>
    </main>
  );
}

function Main() {
  const { route, session } = usePage();
  useFocusFollowing(route, session !== undefined);
  useLayoutEffect(() => {
    scrollTo(0, 0);
  }, [route.page, route.behavior]);
  if (route.page === "overview") return <Overview />;
  if (!session) return <Reading />;
  if (route.page === "evidence") return <Evidence />;
  if (route.page === "rule") return <RuleTrials />;
  return <Changes />;
}

function Reading() {
  return (
    <main class="page" tabIndex={-1}>
      <Pending answer={{}} />
    </main>
  );
}

/** Takes a file that is dropped anywhere, and says whether one is being dragged over the page. */
function useDrop(open: (file: File) => void): boolean {
  const [isDragging, setDragging] = useState(false);
  useLayoutEffect(() => {
    const listen = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(event.type === "dragover" || (event.type !== "drop" && !!event.relatedTarget));
      const [file] = event.dataTransfer.files;
      if (event.type === "drop" && file) open(file);
    };
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, listen, { signal: listening.signal });
    }
    return () => listening.abort();
  });
  return isDragging;
}
