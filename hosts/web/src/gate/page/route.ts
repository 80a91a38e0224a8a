/** Where the page is, kept in the address so that it can be linked to. */

import { useEffect, useState } from "preact/hooks";

const PAGES = ["overview", "changes", "cause", "evidence", "rule"] as const;
const LIST_FIELDS = ["behavior", "cause", "group", "kind", "only", "search", "view"] as const;
const RULE_FIELDS = ["action", "abs", "rel", "pattern", "path", "behaviors", "tried"] as const;
const FIELDS = [...LIST_FIELDS, ...RULE_FIELDS];

export type Route = { page: (typeof PAGES)[number] } & {
  [field in (typeof FIELDS)[number]]?: string;
};

export interface Router {
  route: Route;
  /**
   * The user asked for this place from inside the page, while it showed the bundle that it shows now.
   * Another site can set the address, even of a page that is open, and a run can replace a value with
   * nobody at the screen. Neither shows that anybody looked.
   */
  byUser: boolean;
  /** Call it only in answer to a click or a key. */
  go(route: Route): void;
  /** Changes filters or a form, with no new entry in the history. */
  refine(fields: Partial<Route>): void;
}

export function hashOf(route: Route): string {
  const fields = FIELDS.flatMap((field) => (route[field] ? [[field, route[field]]] : []));
  return fields.length > 0 ? `#${route.page}?${new URLSearchParams(fields)}` : `#${route.page}`;
}

function fromAddress(): Route {
  const [, name, query] = /^#(\w*)\??(.*)$/.exec(location.hash) ?? [];
  const parameters = new URLSearchParams(query);
  const fields = FIELDS.map((field) => [field, parameters.get(field) || undefined]);
  return { ...Object.fromEntries(fields), page: PAGES.find((page) => page === name) ?? "overview" };
}

/** `bundle` stands for what the page shows. */
export function useRouter(bundle: object | undefined): Router {
  const [place, setPlace] = useState<{ route: Route; askedOf?: object }>({ route: fromAddress() });
  useEffect(() => {
    const follow = () => setPlace({ route: fromAddress() });
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return {
    route: place.route,
    byUser: bundle !== undefined && place.askedOf === bundle,
    go(route) {
      if (hashOf(route) !== location.hash) history.pushState(null, "", hashOf(route));
      setPlace({ route, askedOf: bundle });
    },
    refine(fields) {
      const route = { ...place.route, ...fields };
      history.replaceState(null, "", hashOf(route));
      setPlace({ ...place, route });
    },
  };
}
