/** React's elements, as they were written: no component is called. */

import { types } from "node:util";
import { escapedKey } from "../fields.ts";
import { instance, type Member, Members, unsupported } from "../members.ts";
import { controlValue, VALUE_KEYS } from "./controls.ts";

type Fields = Record<string, unknown>;

/** Such as `memo`, for an object that React has marked. */
export function reactKind(value: object): string | undefined {
  // A proxy's traps may throw, or answer to any key.
  const mark = types.isProxy(value)
    ? undefined
    : Object.getOwnPropertyDescriptor(value, "$$typeof");
  return typeof mark?.value === "symbol"
    ? /^react\.(?:transitional\.)?(\w+)$/.exec(mark.value.description ?? "")?.[1]
    : undefined;
}

export function isReactElement(value: object): boolean {
  return reactKind(value) === "element";
}

/** The plain object that 0.4.0 saw, without the getters that React adds in order to warn. */
export function oldElementForm(element: object): Members {
  const members = listed(element).map(
    ([key, value]): Member => [
      key,
      (key === "props" || key === "_store") && value ? new Members(listed(value)) : value,
    ],
  );
  return new Members(members);
}

export function reactForm(value: object, kind: string): Members {
  const fields = value as Fields;
  const named = (name: unknown): Member[] => (name ? [["name", name]] : []);
  switch (kind) {
    case "element":
      return elementForm(fields);
    case "portal":
      return instance("ReactPortal", keyOf(fields), [
        ["children", fields.children],
        ["container", fields.containerInfo],
      ]);
    case "memo":
      return instance("ReactMemo", named(fields.displayName), [["of", fields.type]]);
    case "forward_ref":
      return instance("ReactForwardRef", named(fields.displayName), [["of", fields.render]]);
    case "context":
    case "provider":
    case "consumer": {
      const context = (fields._context ?? fields) as Fields;
      // Before React 19, a consumer is marked as a context.
      const isConsumer = kind === "consumer" || (kind === "context" && context.Provider !== value);
      return instance(isConsumer ? "ReactConsumer" : "ReactProvider", named(context.displayName));
    }
    default:
      return unsupported(`a ${kind} of React has no name to store: capture what it renders`);
  }
}

/** A component or a handler is known by its name. */
export function functionForm({ displayName, name }: { displayName?: unknown; name: string }) {
  return instance("Function", [["name", displayName ?? name]]);
}

function elementForm(element: Fields): Members {
  const given = Object(element.props) as Fields;
  const props = listed(given).map(
    ([key, value]): Member => [
      key,
      VALUE_KEYS.includes(key) ? controlValue(value, (name) => given[name]) : value,
    ],
  );
  // Since React 19 it is a prop, and the element's getter warns.
  const ref = Object.getOwnPropertyDescriptor(element, "ref")?.value;
  if (ref !== undefined && ref !== null && !props.some(([key]) => key === "ref")) {
    props.push(["ref", ref]);
  }
  return instance("ReactElement", [["type", element.type]], keyOf(element), [
    ["props", new Members(props)],
  ]);
}

function keyOf({ key }: Fields): Member[] {
  return key === null ? [] : [["key", key]];
}

function listed(value: object): Member[] {
  return Object.entries(value).map(([key, item]) => [escapedKey(key), item]);
}
