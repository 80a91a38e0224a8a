/** The rule that the address describes. */

import type { Route } from "./route.ts";

export const ACTIONS = {
  tolerance: "Tolerance: let numbers drift a little",
  mask: "Mask: ignore a value, or part of a text",
  unordered: "Unordered: ignore the order of a list",
  number: "Number: replace ids by 1, 2, 3…",
};

type Action = keyof typeof ACTIONS;

/** The keys of a rule in TOML, or why the form describes none. */
export type Draft = { rule: string; note?: string } | { refusal: string };

/** How a diff writes a path into JSON text: `$.body(json).took`. Quoted keys can hold anything. */
const INTO_JSON = /^((?:[^'(]|'(?:\\.|[^'\\])*')*)\(json\)(.*)$/s;
const LAST_KEY = /(?:\.([^.[\]()*]+)|\['([^'\\]*)'\])$/;
const JSON_SCALAR = String.raw`(?:"(?:\\.|[^"\\])*"|[\w.+-]+)`;

export function actionOf({ action = "", path = "" }: Route): Action {
  if (Object.hasOwn(ACTIONS, action)) return action as Action;
  return INTO_JSON.test(path) ? "mask" : "tolerance";
}

export function draftOf(route: Route): Draft {
  const { behaviors, group, path, pattern } = route;
  const action = actionOf(route);
  const [, text, inside] = INTO_JSON.exec(path ?? "") ?? [];
  if (inside !== undefined) return insideJson({ ...route, path: text }, action, inside);
  if (action !== "tolerance") {
    const keys = { behaviors, group, path, pattern: action === "mask" ? pattern : undefined };
    return { rule: toml({ ...keys, [action]: true }) };
  }
  const bounds = (["abs", "rel"] as const).flatMap((key) =>
    route[key] ? `${key} = ${Number(route[key])}` : [],
  );
  if (bounds.length === 0) return { refusal: "A tolerance needs an absolute or a relative bound." };
  return { rule: `${toml({ behaviors, group, path })}tolerance = { ${bounds.join(", ")} }` };
}

/** A rule's path ends at the text, so a pattern finds the field in it. */
function insideJson({ behaviors, group, path, pattern }: Route, action: Action, steps: string) {
  const advice = "Capture the parsed value, and any rule can reach into it.";
  if (action !== "mask") return { refusal: `Inside JSON text, only a mask can act. ${advice}` };
  if (pattern) return { rule: toml({ behaviors, group, path, pattern, mask: true }) };
  const [, plain, quoted] = LAST_KEY.exec(steps) ?? [];
  const key = plain ?? quoted;
  if (key === undefined) return { refusal: `This part of JSON text needs a pattern. ${advice}` };
  const name = JSON.stringify(key);
  const field = String.raw`${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}\s*:\s*${JSON_SCALAR}`;
  return {
    // The text stays JSON, so that its other fields are still compared one by one.
    rule: toml({ behaviors, group, path, pattern: field, mask: `${name}: "<MASKED>"` }),
    note: `This is inside JSON text, so the rule masks each ${name} in that text, at any depth.`,
  };
}

function toml(keys: Record<string, string | true | undefined>): string {
  // TOML's basic strings are JSON's. Its literal ones need no escapes, which suits a pattern.
  const write = (value: string | true) => {
    const basic = JSON.stringify(value);
    return basic.includes("\\") && /^[ -&(-~]*$/.test(`${value}`) ? `'${value}'` : basic;
  };
  const lines = Object.entries(keys).map(([key, value]) => value && `${key} = ${write(value)}\n`);
  return lines.join("");
}
