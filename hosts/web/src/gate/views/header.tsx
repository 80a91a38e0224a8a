/** What every page starts with: the verdict, the way to the other pages, and which run this is. */

import { useRef } from "preact/hooks";
import { ThemeButton } from "../../look/theme.tsx";
import { usePage } from "../page/context.ts";
import { useKeys } from "../page/keys.ts";
import { headline } from "../page/labels.ts";
import { keepTheme } from "../page/memory.ts";
import type { Route } from "../page/route.ts";
import type { Showing } from "../page/showing.ts";
import { Help } from "./help.tsx";
import { Link, Time } from "./parts.tsx";
import { shown } from "./text.tsx";

const TABS: [Route["page"], string][] = [
  ["overview", "Overview"],
  ["changes", "Changes"],
  ["evidence", "Evidence"],
  ["rule", "Try a rule"],
];

export function Header(showing: Showing) {
  const chooser = useRef<HTMLInputElement>(null);
  const choose = (input: HTMLInputElement) => {
    if (input.files?.[0]) showing.open(input.files[0]);
    // Otherwise the same file could not be chosen again after it was packed anew.
    input.value = "";
  };
  return (
    <header class="masthead">
      <div class="top">
        <span class="brand">nightward</span>
        {showing.opened && <Navigation />}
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
          <ThemeButton onSwitch={keepTheme} />
          <Help />
        </div>
      </div>
      {(showing.opened || showing.problem) && <WhichRun {...showing} />}
    </header>
  );
}

function Navigation() {
  const { report, standing, route, go } = usePage();
  const { label, tone } = headline(report, standing);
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

/** The name under which a single file was saved. */
function ownFileName(): string | undefined {
  const name = location.pathname.split("/").at(-1);
  if (!name || name === "index.html") return undefined;
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

function WhichRun({ opened, standing, fileName, replaced, open }: Showing) {
  const { origin, status } = opened?.report ?? {};
  const file = standing === "snapshot" ? (fileName ?? ownFileName()) : undefined;
  const names = [file, origin?.project, origin?.dir].flatMap((name) => name || []);
  const isAmiss = standing === "gone" || replaced !== undefined;
  return (
    <section class={isAmiss ? "which-run warning" : "which-run"} aria-label="Which run">
      <p>
        <strong role="status">
          {{ live: "Live", behind: "Live", gone: "Not live", snapshot: "Snapshot" }[standing]}
        </strong>
        {names.map((name) => [" · ", shown(name)])}
        {status?.generated_at && [" · verdict of ", <Time at={status.generated_at} />]}
        {standing === "behind" && " · updating…"}
      </p>
      {standing === "gone" && (
        <p role="alert">
          <code>nightward view</code> no longer answers, so this may be out of date.
        </p>
      )}
      {replaced && (
        <p role="alert">
          This is not what the page showed before the reload
          {replaced.at && [": that was the verdict of ", <Time at={replaced.at} />]}.
        </p>
      )}
      {fileName !== undefined && (
        <button type="button" onClick={() => open()}>
          Close bundle
        </button>
      )}
    </section>
  );
}
