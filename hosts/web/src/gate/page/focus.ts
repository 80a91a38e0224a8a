import { useLayoutEffect, useRef } from "preact/hooks";
import type { Route } from "./route.ts";

/** Where following a link took the focused element away, gives the focus to what was opened. */
export function useFocusFollowing(route: Route, isDrawn: boolean): void {
  const first = useRef(route);
  useLayoutEffect(() => {
    const focused = document.activeElement;
    const isKept = focused !== document.body && focused?.checkVisibility();
    if (route === first.current || isKept) return;
    const opened = document.querySelector<HTMLElement>(".is-open .detail");
    (opened ?? document.querySelector("main"))?.focus({ preventScroll: true });
  }, [route, isDrawn]);
}
