/** Which values of form controls are secrets, in the DOM and in React's props alike. */

import { isCredential, isNoSecret } from "../secrets/credentials.ts";
import { Secret } from "../secrets/masking.ts";

/** The keys under which an element holds what was typed, or what a page hands to its scripts. */
export const VALUE_KEYS = ["value", "defaultValue", "content"];
/** The value of these is part of the page. */
const FIXED = ["button", "checkbox", "radio", "reset", "submit"];

/** `value`, unless the element's `type`, `name` or `id` makes a secret of it. */
export function controlValue(value: unknown, attribute: (name: string) => unknown): unknown {
  const type = attribute("type");
  const kind = typeof type === "string" ? type.toLowerCase() : "";
  if (typeof value !== "string" || isNoSecret(value) || FIXED.includes(kind)) {
    return value;
  }
  // Forms nest their fields, as in `user[password]`.
  const name = [attribute("name"), attribute("id")].find(
    (name) => typeof name === "string" && isCredential(name.replace(/^.*\[|\]$/g, ""), value),
  );
  return name || kind === "password" ? new Secret(value, `field ${name ?? "password"}`) : value;
}
