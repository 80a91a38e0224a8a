/** The types that 0.4.0 refused. Secrets are masked in these, and in whatever they hold. */

import { classesOf } from "../classes.ts";
import type { NewlyKept } from "../convert.ts";
import { instance, type Members } from "../members.ts";
import { ChildNode, isNode, isNodeList, nodeForm } from "./dom.ts";
import { isResponse, responseForm } from "./response.ts";

export function webForm(value: object, kept: NewlyKept): Members | undefined {
  if (value instanceof ChildNode) {
    return nodeForm(value.node, value.namespace);
  }
  // Most values are plain data.
  const prototype = Object.getPrototypeOf(value);
  if (Array.isArray(value) || prototype === null || Object.getPrototypeOf(prototype) === null) {
    return undefined;
  }
  const classes = classesOf(value);
  if (isNode(classes)) {
    // 0.4.0 took a form or a select for a list, and so stored one that was empty.
    if (Symbol.iterator in value && Reflect.get(value, "length") === 0) {
      kept.add("the attributes and the children of a form or a select");
    }
    return nodeForm(value as Node);
  }
  if (isNodeList(classes)) {
    return instance(classes[0]?.name ?? "", [["items", [...(value as NodeListOf<Node>)]]]);
  }
  return isResponse(value, classes) ? responseForm(value as Response) : undefined;
}
