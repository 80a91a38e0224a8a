/** The frame: which bundle is open, the header, and the page that the address names. */

import { visible } from "@nightward/web/visible";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ThemeButton } from "../../look/theme.tsx";
import { useAnswer } from "../page/answer.ts";
import { PageContext, type Typing, usePage } from "../page/context.ts";
import { type Runtime, type Source, sourceOf, useInspection } from "../page/inspection.ts";
import { useKeys } from "../page/keys.ts";
import { headline } from "../page/labels.ts";
import { findServer, useMarks } from "../page/marks.ts";
import { type Route, useRouter } from "../page/route.ts";
import { Changes } from "./changes.tsx";
import { Evidence } from "./evidence.tsx";
import { Help } from "./help.tsx";
import { Overview } from "./overview.tsx";
import { Link, ProblemNotice } from "./parts.tsx";
import { RuleTrials } from "./rule.tsx";

interface AppProps {
  runtime: Runtime;
  ownBundle: Source["read"];
  mayBeServed: boolean;
}

const TABS: [Route["page"], string][] = [
  ["overview", "Overview"],
  ["changes", "Changes"],
  ["evidence", "Evidence"],
  ["rule", "Try a rule"],
];

export function App({ runtime, ownBundle, mayBeServed }: AppProps) {
  const [source, setSource] = useState<Source>({ read: ownBundle });
  const progress = useInspection(runtime, source);
  const router = useRouter();
  const found = useAnswer(async () => (mayBeServed ? findServer() : undefined), []).value;
  const server = source.fileName === undefined ? found : undefined;
  const marks = useMarks(server);
  const [typing, setTyping] = useState<Typing>({
    shell: navigator.userAgent.includes("Windows") ? "powershell" : "posix",
    signs: false,
  });
  const open = (file: File) => {
    setSource(sourceOf(file));
    router.go({ page: "overview" });
  };
  const isDragging = useDrop(open);

  const opened = progress && "report" in progress ? progress : undefined;
  const problem = progress && "problem" in progress ? progress.problem : undefined;
  const state = opened ? headline(opened.report).label : problem ? "No verdict" : "Opening…";
  useEffect(() => {
    document.title = `${state} · nightward`;
  }, [state]);

  const dir = server?.dir ?? undefined;
  return (
    <PageContext.Provider value={opened && { ...opened, ...router, marks, dir, typing, setTyping }}>
      <Header open={open}>{opened && <Navigation />}</Header>
      {opened ? (
        <Main />
      ) : (
        <main class="page">
          <section class="card stack" aria-live="polite">
            <h1>{state}</h1>
            {source.fileName && <p>{visible(source.fileName)}</p>}
            {problem && <ProblemNotice problem={problem} />}
            {problem && (
              <p class="faint">
                Drop a bundle on this page, or open one. <code>nightward bundle -o FILE.zip</code>{" "}
                makes one.
              </p>
            )}
          </section>
        </main>
      )}
      {isDragging && <div class="drop">Drop a bundle to open it. It stays in this browser.</div>}
    </PageContext.Provider>
  );
}

function Header({ open, children }: { open(file: File): void; children: ComponentChildren }) {
  const chooser = useRef<HTMLInputElement>(null);
  const choose = (input: HTMLInputElement) => {
    if (input.files?.[0]) open(input.files[0]);
    // Otherwise the same file could not be chosen again after it was packed anew.
    input.value = "";
  };
  return (
    <header class="top">
      <span class="brand">nightward</span>
      {children}
      <div class="row tools">
        <button type="button" onClick={() => chooser.current?.click()}>
          Open bundle…
        </button>
        <input
          ref={chooser}
          type="file"
          accept=".zip"
          hidden
          onChange={(event) => choose(event.currentTarget)}
        />
        <ThemeButton />
        <Help />
      </div>
    </header>
  );
}

function Navigation() {
  const { report, route, go } = usePage();
  const { label, tone } = headline(report);
  const current = route.page === "cause" ? "changes" : route.page;
  useKeys({
    "/": () => {
      go({ ...(current === "changes" ? route : {}), page: "changes", behavior: undefined });
      // The field may not have been drawn yet.
      setTimeout(() => document.getElementById("search")?.focus());
    },
    ...Object.fromEntries(TABS.map(([page], index) => [index + 1, () => go({ page })])),
  });
  return (
    <>
      <span class={`badge ${tone}`} role="status" aria-label="Verdict">
        {label}
      </span>
      <nav aria-label="Pages">
        {TABS.map(([page, title]) => (
          <Link to={{ page }} aria-current={page === current ? "page" : undefined}>
            {title}
          </Link>
        ))}
      </nav>
    </>
  );
}

function Main() {
  const { route } = usePage();
  useLayoutEffect(() => {
    scrollTo(0, 0);
  }, [route.page, route.behavior]);
  if (route.page === "overview") return <Overview />;
  if (route.page === "evidence") return <Evidence />;
  if (route.page === "rule") return <RuleTrials key={`${route.path} ${route.behavior}`} />;
  return <Changes />;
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
