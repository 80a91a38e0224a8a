/** The list of what moved, beside the behavior or the cause that is open. */

import { counted, number } from "../../look/words.ts";
import type { Item } from "../engine/types.ts";
import { usePage } from "../page/context.ts";
import { candidates, filterItems, isOutlier, STATES } from "../page/filter.ts";
import { useKeys } from "../page/keys.ts";
import { ABSENCES, KINDS, titleOf } from "../page/labels.ts";
import type { Route } from "../page/route.ts";
import { Behavior } from "./behavior.tsx";
import { CauseDetail } from "./cause.tsx";
import { BulkCommands } from "./commands.tsx";
import { KindBadge, Link } from "./parts.tsx";
import { ListedName, shown, shownPlain } from "./text.tsx";
import { VirtualList } from "./virtual-list.tsx";

/** A longer menu would be slow to draw. The search and the overview reach the others. */
const MOST_CHOICES = 300;

export function Changes() {
  const { report, route, marks, go } = usePage();
  const all = candidates(report, route);
  const items = filterItems(all, route, marks);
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
    <main class={isOpen ? "split is-open" : "split"} tabIndex={-1}>
      <section class="list" aria-label="Changes">
        <h1 class="visually-hidden">Changes</h1>
        <Filters />
        <p class="row faint tally-line">
          <span role="status">
            {items.length < all.length && `${number(items.length)} of `}
            {counted(all.length, "entry", "entries")}
          </span>
          {(items.length < all.length || all !== report.items) && (
            <Link to={{ page: "changes" }}>Clear filters</Link>
          )}
        </p>
        {items.length > 0 ? (
          <VirtualList label="Behaviors" rowHeight={52} {...{ items, selected, routeOf }}>
            {(item, index) => <Entry item={item} beside={[items[index - 1], items[index + 1]]} />}
          </VirtualList>
        ) : (
          <p class="empty">
            {all.length > 0 ? "Nothing matches." : "Nothing moved. The search finds any behavior."}
          </p>
        )}
      </section>
      <section class="detail" aria-label="Detail" tabIndex={-1} key={`${cause} ${route.behavior}`}>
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

function Entry({ item, beside }: { item: Item; beside: (Item | undefined)[] }) {
  const { marks } = usePage();
  const notes = [
    item.group,
    item.absence && ABSENCES[item.absence],
    item.change?.rejection && "rejected",
    item.change?.renamed !== undefined && "likely a rename",
    isOutlier(item) && "outlier",
  ];
  return (
    <span class="entry">
      <ListedName name={titleOf(item)} beside={beside.map((other) => other?.name)} />
      <KindBadge kind={item.kind} />
      <span class="faint">{shown(notes.filter(Boolean).join(" · "))}</span>
      {marks.isReviewed(item) && <span class="reviewed">✓ reviewed</span>}
    </span>
  );
}

function Filters() {
  const { report, route, refine } = usePage();
  const kinds = new Set([...report.items, ...report.others.slice(0, 1)].map(({ kind }) => kind));
  const groups = new Set(candidates(report, route).flatMap(({ group }) => group ?? []));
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
      <Choice field="group" label="Group" of={[...groups].map((group) => [group, group])} />
      <Choice
        field="cause"
        label="Cause"
        of={report.causes.map(({ id, path, summary }) => [id, `${path} · ${summary}`])}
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
  if (value && !choices.has(value)) choices.set(value, value);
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
        <option value={key}>{shownPlain(text)}</option>
      ))}
    </select>
  );
}
