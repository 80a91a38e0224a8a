/** Where the reader is. It lives in the address, so links, reloads and Back all work. */

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";

export interface Place {
  path: string;
  run?: string | undefined;
  file?: string | undefined;
}

function here(): Place {
  const query = new URLSearchParams(location.search);
  return {
    path: location.pathname.replace(/(.)\/$/, "$1"),
    run: query.get("run") ?? undefined,
    file: query.get("file") ?? undefined,
  };
}

export function address({ path, run, file }: Place): string {
  const query = new URLSearchParams({ ...(run && { run }), ...(file && { file }) });
  return query.size > 0 ? `${path}?${query}` : path;
}

export function go(place: Place): void {
  if (address(place) === address(here())) return;
  history.pushState(null, "", address(place));
  dispatchEvent(new PopStateEvent("popstate"));
  scrollTo(0, 0);
}

export function usePlace(): Place {
  const [place, setPlace] = useState(here);
  useEffect(() => {
    const follow = () => setPlace(here());
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);
  return place;
}

export function Link(props: { to: Place; current?: boolean; children: ComponentChildren }) {
  const follow = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(props.to);
  };
  return (
    <a href={address(props.to)} aria-current={props.current ? "page" : undefined} onClick={follow}>
      {props.children}
    </a>
  );
}
