/** Draws the project's text: nothing in it is hidden, and it reorders nothing around it. */

import { visible } from "@nightward/web/visible";
import type { ComponentChildren } from "preact";
import { visibleLines } from "../../look/words.ts";
import { stretchesOf, withIsolates } from "../page/direction.ts";
import { startOfEnd } from "../page/telling-apart.ts";

/** Sets each right-to-left phrase apart. `draw` gives what stands between two offsets of the text. */
export function inOrder(
  text: string,
  draw = (start: number, end: number): ComponentChildren => text.slice(start, end),
): ComponentChildren {
  return stretchesOf(text).map(({ start, end, isRightToLeft }) =>
    isRightToLeft ? <bdi>{draw(start, end)}</bdi> : draw(start, end),
  );
}

export function shown(text: string): ComponentChildren {
  return inOrder(visible(text));
}

/** For text whose line feeds and tabs are its layout. */
export function shownLines(text: string): ComponentChildren {
  return inOrder(visibleLines(text));
}

/** For a tooltip or a menu's option. */
export function shownPlain(text: string): string {
  return withIsolates(visible(text));
}

/** A name on one line. If it is too long, what goes is the middle that its neighbours share. */
export function ListedName({ name, beside }: { name: string; beside: (string | undefined)[] }) {
  const text = visible(name);
  const neighbours = beside.map((other) => visible(other ?? ""));
  const cut = startOfEnd(text, neighbours);
  return (
    <span class="name" title={shownPlain(name)}>
      {cut > 0 && <span class="start">{inOrder(text.slice(0, cut))}</span>}
      <span>{inOrder(text.slice(cut))}</span>
    </span>
  );
}
