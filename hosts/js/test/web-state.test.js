// The property of state.test.js, for DOM nodes, React elements and responses.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { Window } from "happy-dom";
import { JSDOM } from "jsdom";
import React from "react";
import React18 from "react-18";
import { encode } from "../src/capture/encode.ts";
import { withBody } from "../src/capture/web/with-body.ts";
import { generator, ROUNDS } from "./random.js";

/**
 * `make` builds a value from its choices, no two of which may mean the same. It is built again
 * with one choice changed.
 */
async function checkChanges(make) {
  const pick = generator(19);
  let stored = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const choices = [];
    const before = await make((list) => {
      choices.push({ list, index: pick([...list.keys()]) });
      return list[choices.at(-1).index];
    });
    const changed = pick([...choices.keys()]);
    const shift = pick([...choices[changed].list.keys()].slice(1));
    const replay = (by) => {
      let step = -1;
      return make((list) => {
        step += 1;
        return list[((choices[step]?.index ?? 0) + (step === changed ? by : 0)) % list.length];
      });
    };
    const [first, again, after] = [before, await replay(0), await replay(shift)].map((it) =>
      encode(it),
    );
    assert.equal(again, first);
    const isRefused = after.includes('"!unsupported"');
    assert.ok(
      isRefused || after !== first,
      `choice ${changed}: ${inspect(choices[changed].list)}\n${after}`,
    );
    stored += isRefused ? 0 : 1;
  }
  assert.ok(stored > ROUNDS / 2, `only ${stored} were stored`);
}

const TEXTS = ["a", "b", " a", "a ", "<i></i>", "&lt;", "é", "1"];
const SVG = "http://www.w3.org/2000/svg";

function randomNode(document, choose, depth = 0) {
  const make = (tag, set = () => {}) => {
    const node = document.createElement(tag);
    set(node);
    return node;
  };
  const child = () => randomNode(document, choose, depth + 1);
  const control = (tag, key, values, type) => () =>
    make(tag, (node) => Object.assign(node, type && { type }, { [key]: choose(values) }));
  const leaves = [
    () => document.createTextNode(choose(TEXTS)),
    () => document.createComment(choose(TEXTS)),
    () => document.createElementNS(choose([SVG, "urn:a", null]), choose(["a", "g", "G"])),
    control("input", "value", ["", ...TEXTS]),
    control("textarea", "value", ["", ...TEXTS]),
    control("input", "checked", [true, false], "radio"),
    control("input", "indeterminate", [true, false], "checkbox"),
    () => make("button", (node) => node.setCustomValidity(choose(["", "a", "b"]))),
    () =>
      make("select", (node) => {
        node.innerHTML = "<option>a</option><option>b</option>";
        node.selectedIndex = choose([0, 1]);
      }),
    () =>
      make("b", (node) =>
        node.setAttribute(choose(["id", "class", "tag"]), choose(["", ...TEXTS])),
      ),
    () => make("i", (node) => node.setAttributeNS(choose(["urn:a", "urn:b"]), "x:y", "")),
    () => make("u", (node) => node.style.setProperty("color", choose(["red", "blue"]))),
  ];
  const parents = [
    () => make("p", (node) => node.append(child(), make("br"), child())),
    () => make("form", (node) => node.append(child())),
    () => make("template", (node) => node.content.append(child())),
    () =>
      make("span", (node) =>
        node.attachShadow({ mode: choose(["open", "closed"]) }).append(child()),
      ),
  ];
  return choose(depth < 3 ? [...leaves, ...parents] : leaves)();
}

for (const [library, { document }] of Object.entries({
  jsdom: new JSDOM().window,
  "happy-dom": new Window(),
})) {
  test(`one change to a random node of ${library} changes its form, or it is refused`, () =>
    checkChanges((choose) => {
      const root = document.createElement("div");
      root.append(
        randomNode(document, choose),
        document.createElement("hr"),
        randomNode(document, choose),
      );
      return root;
    }));
}

for (const { createElement, createContext, Fragment, Suspense, memo, forwardRef, version } of [
  React,
  React18,
]) {
  const [A, B] = [function A() {}, function B() {}];
  const context = createContext();
  const types = ["a", "A", A, B, memo(A), memo(B), forwardRef(A), Fragment, Suspense];
  const values = [1, "1", null, undefined, "A", A, B, [1], { name: "A" }, { "!ref": "a" }];
  const random = (choose, depth) => {
    const props = {
      [choose(["a", "b", "type", "!type", "!!type", "!ref", "!!ref"])]: choose(values),
    };
    const identity = choose([
      {},
      { key: "a" },
      { key: "null" },
      { ref: A },
      { ref: { current: 1 } },
    ]);
    const children = choose(
      depth < 2 ? [() => "a", () => 0, () => random(choose, depth + 1)] : [() => "a", () => 0],
    )();
    const type = choose([...types, context.Provider, context.Consumer]);
    return createElement(type, { ...props, ...identity, children });
  };
  test(`one change to a random element of React ${version} changes its form, or it is refused`, (t) => {
    t.mock.method(console, "error", () => {});
    return checkChanges((choose) => random(choose, 0));
  });
}

const BODIES = [
  ...["", "a", '"a"', "null", "1", "1.0", "1.5", "1e999", "2e999", "0.1", "0.10000000000000000001"],
  ...["9007199254740992", "9007199254740993", '"n1"', '"s"', '""', "[]", "{}", "\ufeff{}"],
  ...['{"a":2}', '{"a":1,"a":2}', '{"a":0,"a":2}', '{"!bytes":"a"}', '{"__proto__":1}'],
  ...[
    '{"!secret":"field password"}',
    '{"password":"a"}',
    '{"password":{"!secret":"field password"}}',
  ],
  ...[new Uint8Array([255]), new Uint8Array([254]), "\ufffd", "\\xff"],
];
const HEADERS = [
  ...[{}, { a: "1" }, { a: "2" }, { b: "1" }, { "!type": "1" }, { etag: "1" }, { expires: "0" }],
  ...[{ authorization: "a" }, { authorization: "" }, { "set-cookie": "a=1" }],
  ...["b=1", "a=", "a=1; Secure", "a=1; Path=/", "a=1; Path=/b"].map((it) => ({
    "set-cookie": it,
  })),
];
const SUBCLASSES = [1, 2].flatMap((n) => [
  class extends Response {
    n = n;
  },
  class extends Response {
    [Symbol.for("n")] = n;
  },
]);
class Hiding extends Response {
  #n = 1;
  get n() {
    return this.#n;
  }
}

test("one change to a random response changes its form, or it is refused", () =>
  checkChanges((choose) => {
    const type = choose(["application/json", "text/plain", "image/png"]);
    const Type = choose([Response, ...SUBCLASSES, Hiding]);
    return withBody(
      new Type(choose(BODIES), {
        status: choose([200, 201, 404]),
        statusText: choose(["", "a", "b"]),
        headers: { "content-type": type, ...choose(HEADERS) },
      }),
    );
  }));
