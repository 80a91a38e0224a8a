/** The list of what moved, beside the behavior or the cause that is open. */

import { visible } from "@nightward/web/visible";
import { counted, number } from "../../look/words.ts";
import type { Item } from "../engine/types.ts";
import { usePage } from "../page/context.ts";
import { filterItems, isOutlier, STATES } from "../page/filter.ts";
import { useKeys } from "../page/keys.ts";
import { ABSENCES, KINDS, titleOf } from "../page/labels.ts";
import type { Route } from "../page/route.ts";
import { Behavior } from "./behavior.tsx";
import { CauseDetail } from "./cause.tsx";
import { BulkCommands } from "./commands.tsx";
import { KindBadge, Link } from "./parts.tsx";
import { VirtualList } from "./virtual-list.tsx";

/** A longer menu would be slow to draw. The search and the overview reach the others. */
const MOST_CHOICES = 300;

export function Changes() {
  const { report, route, marks, go } = usePage();
  const items = filterItems(report.items, route, marks);
  const selected = items.findIndex(({ name }) => name === route.behavior);
  const routeOf = ({ name }: Item): Route => ({ ...route, page: "changes", behavior: name });
  const step = (by: number) => {
    const item = items[selected + by];
    if (item) go(routeOf(item));
  };
  useKeys({ j: () => step(1), k: () => step(-1) });

  const cause = route.page === "cause" ? route.cause : undefined;
  const isOpen = route.behavior !== undefined || cause !== undefined;
  return (
    <main class={isOpen ? "split is-open" : "split"}>
      <section class="list" aria-label="Changes">
        <h1 class="visually-hidden">Changes</h1>
        <Filters />
        <p class="row faint tally-line">
          <span role="status">
            {items.length < report.items.length && `${number(items.length)} of `}
            {counted(report.items.length, "entry", "entries")}
          </span>
          {items.length < report.items.length && (
            <Link to={{ page: "changes" }}>Clear filters</Link>
          )}
        </p>
        {items.length > 0 ? (
          <VirtualList label="Behaviors" rowHeight={52} {...{ items, selected, routeOf }}>
            {(item) => <Entry item={item} isReviewed={marks.isReviewed(item)} />}
          </VirtualList>
        ) : (
          <p class="empty">
            {report.items.length > 0 ? "Nothing matches." : "Nothing is listed."}{" "}
            {route.search && (
              <Link to={{ ...route, page: "changes", behavior: route.search }}>
                Look up this name among all behaviors
              </Link>
            )}
          </p>
        )}
      </section>
      <section class="detail" aria-label="Detail" key={`${cause} ${route.behavior}`}>
        <Link to={{ ...route, page: "changes", behavior: undefined }} class="for-phones">
          ← Back to the list
        </Link>
        {route.behavior !== undefined ? (
          <Behavior name={route.behavior} />
        ) : cause !== undefined ? (
          <CauseDetail id={cause} />
        ) : (
          <>
            <p class="empty">
              Choose a behavior, or step through them with <kbd>j</kbd> and <kbd>k</kbd>.
            </p>
            <BulkCommands />
          </>
        )}
      </section>
    </main>
  );
}

function Entry({ item, isReviewed }: { item: Item; isReviewed: boolean }) {
  const notes = [
    item.group && visible(item.group),
    item.absence && ABSENCES[item.absence],
    item.change?.rejection && "rejected",
    item.change?.renamed !== undefined && "likely a rename",
    isOutlier(item) && "outlier",
  ];
  return (
    <span class="entry">
      <span class="name">{titleOf(item)}</span>
      <KindBadge kind={item.kind} />
      <span class="faint">{notes.filter(Boolean).join(" · ")}</span>
      {isReviewed && <span class="reviewed">✓ reviewed</span>}
    </span>
  );
}

function Filters() {
  const { report, route, refine } = usePage();
  const kinds = new Set(report.items.map(({ kind }) => kind));
  const groups = new Set(report.items.flatMap(({ group }) => group ?? []));
  return (
    <search class="filters">
      <input
        id="search"
        type="search"
        aria-label="Search"
        placeholder="Search names, groups and tests"
        autocomplete="off"
        spellcheck={false}
        value={route.search ?? ""}
        onInput={(event) => refine({ search: event.currentTarget.value })}
        onKeyDown={(event) => {
          if (event.key !== "Enter" && event.key !== "ArrowDown") return;
          event.preventDefault();
          document.querySelector<HTMLElement>(".list .virtual")?.focus();
        }}
      />
      <Choice field="kind" label="Kind" of={[...kinds].map((kind) => [kind, KINDS[kind].label])} />
      <Choice
        field="group"
        label="Group"
        of={[...groups].map((group) => [group, visible(group)])}
      />
      <Choice
        field="cause"
        label="Cause"
        of={report.causes.map(({ id, path, summary }) => [id, `${visible(path)} ${summary}`])}
      />
      <Choice field="only" label="State" of={[...STATES].map(([key, [label]]) => [key, label])} />
    </search>
  );
}

interface ChoiceProps {
  field: "kind" | "group" | "cause" | "only";
  label: string;
  of: [string, string][];
}

function Choice({ field, label, of }: ChoiceProps) {
  const { route, refine } = usePage();
  const value = route[field] ?? "";
  const choices = new Map(of.filter(([key], index) => index < MOST_CHOICES || key === value));
  if (value && !choices.has(value)) choices.set(value, visible(value));
  // Choosing a cause to filter by is not opening it.
  const leave = field === "cause" ? { page: "changes" as const } : {};
  return (
    <select
      aria-label={label}
      class={value ? "is-set" : undefined}
      value={value}
      onChange={(event) => refine({ ...leave, [field]: event.currentTarget.value })}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {[...choices].map(([key, text]) => (
        <option value={key}>{text}</option>
      ))}
    </select>
  );
}
