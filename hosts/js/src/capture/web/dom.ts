/** The nodes of jsdom and happy-dom, in one form: their markup, and the state of their controls. */

import { type Class, libraryOf } from "../classes.ts";
import { escapedKey } from "../fields.ts";
import { instance, type Member, Members, unsupported } from "../members.ts";
import { controlValue, VALUE_KEYS } from "./controls.ts";

const HTML = "http://www.w3.org/1999/xhtml";
const [ELEMENT, ATTRIBUTE, TEXT, CDATA, INSTRUCTION, COMMENT, DOCUMENT, DOCTYPE] = [
  1, 2, 3, 4, 7, 8, 9, 10,
];

/** A node whose parent is stored too, and so has given its namespace. */
export class ChildNode {
  readonly node: Node;
  readonly namespace: string | null;

  constructor(node: Node, namespace: string | null) {
    this.node = node;
    this.namespace = namespace;
  }
}

export function isNode(classes: Class[]): boolean {
  return isOneOf(["Node"], classes);
}

export function isNodeList(classes: Class[]): boolean {
  return isOneOf(["NodeList", "HTMLCollection"], classes);
}

function isOneOf(names: string[], classes: Class[]): boolean {
  return classes.some(
    ({ name, code }) =>
      names.includes(name) && /[\\/](jsdom|happy-dom)[\\/]/.test(libraryOf(code[0])?.url ?? ""),
  );
}

export function nodeForm(node: Node, namespace: string | null = HTML): Members {
  const fields = (...keys: string[]) => keys.map((key): Member => [key, read(node, key as never)]);
  switch (read(node, "nodeType")) {
    case ELEMENT:
      return elementForm(node as Element, namespace);
    case ATTRIBUTE: {
      const attribute = node as Attr;
      return instance("Attr", [attributeOf(attribute, attribute.ownerElement)]);
    }
    case TEXT:
      return instance("Text", fields("data"));
    case CDATA:
      return instance("CDATASection", fields("data"));
    case INSTRUCTION:
      return instance("ProcessingInstruction", fields("target", "data"));
    case COMMENT:
      return instance("Comment", fields("data"));
    case DOCTYPE:
      return instance("DocumentType", fields("name", "publicId", "systemId"));
    case DOCUMENT:
      return instance("Document", childrenOf(node, HTML), adoptedStyles(node as Document));
    default:
      return "host" in node
        ? instance(
            "ShadowRoot",
            fields("mode"),
            childrenOf(node, HTML),
            adoptedStyles(node as ShadowRoot),
          )
        : instance("DocumentFragment", childrenOf(node, HTML));
  }
}

function elementForm(element: Element, outer: string | null): Members {
  const [prefix, name, namespace] = [
    read(element, "prefix"),
    read(element, "localName"),
    read(element, "namespaceURI"),
  ];
  const attributes = [...read(element, "attributes")].map((it) => attributeOf(it, element));
  const children = childrenOf(element, namespace);
  const isTextArea = name === "textarea" && children.length > 0;
  const text = isTextArea ? unlessSecret(read(element, "textContent"), element) : "";
  return instance(
    "Element",
    [["tag", prefix ? `${prefix}:${name}` : name]],
    namespace === outer ? [] : [["namespace", namespace]],
    attributes.length > 0 ? [["attributes", new Members(attributes)]] : [],
    typeof text === "string" ? children : [["children", [text]]],
    namespace === HTML ? stateOf(element, name).filter(([, value]) => value !== undefined) : [],
    shadowOf(element),
  );
}

function attributeOf({ name, namespaceURI, value }: Attr, owner: Element | null): Member {
  const key = escapedKey(namespaceURI ? `${name} (${namespaceURI})` : name);
  return [key, owner && VALUE_KEYS.includes(name) ? unlessSecret(value, owner) : value];
}

function unlessSecret(value: unknown, element: Element): unknown {
  return controlValue(value, (name) => read(element, "getAttribute").call(element, name));
}

/** Text that a framework has split is joined, as it is in markup. */
function childrenOf(parent: Node, namespace: string | null): Member[] {
  const children: (string | ChildNode)[] = [];
  for (const child of read(parent, "childNodes")) {
    if (read(child, "nodeType") !== TEXT) {
      children.push(new ChildNode(child, namespace));
    } else if (child.nodeValue) {
      const before = typeof children.at(-1) === "string" ? children.pop() : "";
      children.push(`${before}${child.nodeValue}`);
    }
  }
  return children.length > 0 ? [["children", children]] : [];
}

/** What a person sees of an element, and its markup does not say. */
function stateOf(element: Element, tag: string): Member[] {
  const input = element as HTMLInputElement;
  const unlessMarkup = (live: unknown, markup: unknown) => (live === markup ? undefined : live);
  const error = (): Member => [
    "customError",
    input.validity?.customError ? input.validationMessage : undefined,
  ];
  switch (tag) {
    case "input": {
      const isChoice = ["checkbox", "radio"].includes(input.type);
      const markup = input.getAttribute("value") ?? (isChoice ? "on" : "");
      return [
        ["value", unlessSecret(unlessMarkup(input.value, markup), input)],
        ["checked", unlessMarkup(input.checked, input.hasAttribute("checked"))],
        ["indeterminate", input.indeterminate || undefined],
        ["files", input.files?.length ? [...input.files] : undefined],
        error(),
      ];
    }
    case "textarea":
      return [
        ["value", unlessSecret(unlessMarkup(input.value, input.textContent), input)],
        error(),
      ];
    case "button":
    case "select":
      return [error()];
    case "option": {
      const { selected } = element as HTMLOptionElement;
      return [["selected", unlessMarkup(selected, element.hasAttribute("selected"))]];
    }
    case "template":
      return [["content", (element as HTMLTemplateElement).content]];
    case "iframe":
      return [["document", (element as HTMLIFrameElement).contentDocument ?? undefined]];
    case "style": {
      // Libraries of CSS in JavaScript leave the element empty, and insert rules into its sheet.
      const { sheet, textContent } = element as HTMLStyleElement;
      const rules = sheet && !textContent?.trim() ? rulesOf(sheet) : [];
      return [["rules", rules.length > 0 ? rules : undefined]];
    }
    case "canvas": {
      const why = "a canvas's pixels cannot be captured: capture its `toDataURL()`";
      return [["pixels", workings(element, "impl")?._canvas ? unsupported(why) : undefined]];
    }
    default:
      return [];
  }
}

function shadowOf(element: Element): Member[] {
  const open = read(element, "shadowRoot");
  const any = open ?? workings(element, "impl")?._shadowRoot ?? workings(element, "shadowRoot");
  const why = "a closed shadow root cannot be read: capture what attachShadow() returned";
  return any ? [["shadowRoot", open ?? unsupported(why)]] : [];
}

function adoptedStyles({ adoptedStyleSheets = [] }: DocumentOrShadowRoot): Member[] {
  return adoptedStyleSheets.length > 0 ? [["rules", adoptedStyleSheets.flatMap(rulesOf)]] : [];
}

function rulesOf(sheet: CSSStyleSheet): string[] {
  return [...sheet.cssRules].map((rule) => rule.cssText);
}

/** What the library keeps under a symbol of its own. */
function workings(node: Node, description: string): Record<string, unknown> | undefined {
  const key = Object.getOwnPropertySymbols(node).find((it) => it.description === description);
  return key && Reflect.get(node, key);
}

/** From the prototype, because a form's controls hide its properties, as one named `children` does. */
function read<T extends Node, Key extends keyof T>(node: T, key: Key): T[Key] {
  const prototype = Object.getPrototypeOf(node);
  return key in prototype ? Reflect.get(prototype, key, node) : node[key];
}
