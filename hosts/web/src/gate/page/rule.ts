/** The rule that the address describes. */

import type { Route } from "./route.ts";

export const ACTIONS = {
  tolerance: "Tolerance: let numbers drift a little",
  mask: "Mask: ignore a value, or part of a text",
  unordered: "Unordered: ignore the order of a list",
  number: "Number: replace ids by 1, 2, 3…",
};

type Action = keyof typeof ACTIONS;

export function actionOf({ action = "" }: Route): Action {
  return Object.hasOwn(ACTIONS, action) ? (action as Action) : "tolerance";
}

/** Its keys, in TOML. None for a tolerance with no bound. */
export function ruleOf(route: Route): string | undefined {
  const set = (keys: (keyof Route)[], write: (text: string) => string) =>
    keys.flatMap((key) => (route[key] ? `${key} = ${write(route[key])}` : []));
  const action = actionOf(route);
  // TOML's basic strings are JSON's.
  const keys = set(["behaviors", "group", "path"], JSON.stringify);
  if (action === "mask") keys.push(...set(["pattern"], JSON.stringify));
  if (action !== "tolerance") return [...keys, `${action} = true`].join("\n");
  const bounds = set(["abs", "rel"], (text) => String(Number(text)));
  if (bounds.length === 0) return undefined;
  return [...keys, `tolerance = { ${bounds.join(", ")} }`].join("\n");
}
