/** A list of links of any length. Only the rows in sight are in the document. */

import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { usePage } from "../page/context.ts";
import { hashOf, type Route } from "../page/route.ts";
import { follow } from "./parts.tsx";

interface Props<T> {
  label: string;
  items: T[];
  /** In pixels. */
  rowHeight: number;
  /** The place of the item that is open, or -1. */
  selected?: number;
  routeOf(item: T): Route;
  children(item: T, index: number): ComponentChildren;
}

/** Rows are drawn in steps of this many, with as many to spare, so that most frames draw none. */
const SPARE_ROWS = 6;

export function VirtualList<T>(props: Props<T>) {
  const { label, items, rowHeight, selected = -1, routeOf, children } = props;
  const { go } = usePage();
  const id = useId();
  const box = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const [height, setHeight] = useState(innerHeight);
  const [pointed, setPointed] = useState(0);
  const cursor = Math.min(pointed, items.length - 1);

  const measure = () => {
    const { scrollTop = 0, clientHeight = 0 } = box.current ?? {};
    setTop(Math.floor(scrollTop / rowHeight / SPARE_ROWS) * SPARE_ROWS);
    setHeight(clientHeight);
  };
  const pointAt = (wanted: number) => {
    const index = Math.max(0, Math.min(wanted, items.length - 1));
    setPointed(index);
    if (!box.current) return;
    const { scrollTop, clientHeight } = box.current;
    const lowest = (index + 1) * rowHeight - clientHeight;
    box.current.scrollTop = Math.min(index * rowHeight, Math.max(scrollTop, lowest));
    measure();
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (selected >= 0) pointAt(selected);
    else measure();
  }, [selected, items.length]);

  const screenful = Math.ceil(height / rowHeight);
  const onKeyDown = (event: KeyboardEvent) => {
    const moves: Record<string, number> = {
      ArrowDown: cursor + 1,
      ArrowUp: cursor - 1,
      PageDown: cursor + screenful,
      PageUp: cursor - screenful,
      Home: 0,
      End: items.length,
    };
    const [target, item] = [moves[event.key], items[cursor]];
    if (target !== undefined) pointAt(target);
    else if (event.key === "Enter" && event.isTrusted && item !== undefined) go(routeOf(item));
    else return;
    event.preventDefault();
  };

  const first = Math.max(0, top - SPARE_ROWS);
  const drawn = items.slice(first, top + screenful + 2 * SPARE_ROWS);
  const isCursorDrawn = cursor >= first && cursor < first + drawn.length;
  return (
    <div
      ref={box}
      class="virtual"
      role="listbox"
      tabIndex={0}
      aria-label={label}
      aria-activedescendant={isCursorDrawn ? `${id}-${cursor}` : undefined}
      onScroll={measure}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: `${items.length * rowHeight}px` }}>
        {drawn.map((item, offset) => {
          const [index, route] = [first + offset, routeOf(item)];
          return (
            <a
              key={index}
              id={`${id}-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === selected}
              aria-posinset={index + 1}
              aria-setsize={items.length}
              class={index === cursor ? "cursor" : undefined}
              style={{ top: `${index * rowHeight}px`, height: `${rowHeight}px` }}
              href={hashOf(route)}
              onClick={(event) => {
                follow(event, () => go(route));
                box.current?.focus({ preventScroll: true });
              }}
            >
              {children(item, index)}
            </a>
          );
        })}
      </div>
    </div>
  );
}
