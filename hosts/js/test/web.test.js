// DOM nodes, React elements and responses: their forms, and the secrets in them.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { Window } from "happy-dom";
import { JSDOM } from "jsdom";
import React from "react";
import React18 from "react-18";
import { encode } from "../src/capture/encode.ts";
import { withBody } from "../src/capture/web/with-body.ts";

const KEY = "k9Zq 4t/Xw81";
const TOKEN = "t0k3nT0k3n77";
const WINDOWS = { jsdom: new JSDOM().window, "happy-dom": new Window() };

const stored = (value) => JSON.parse(encode(value, new Set(), { STRIPE_SECRET: KEY }));
const secret = (what) => ({ "!secret": what });
const text = (...parts) => ({ "!type": "str", parts });
const element = (tag, more) => ({ "!type": "Element", tag, ...more });
const cell = () => {};
const code = (name) => ({ "!type": "Function", name });

for (const [library, { document }] of Object.entries(WINDOWS)) {
  const parsed = (html) => Object.assign(document.createElement("div"), { innerHTML: html });

  test(`a node of ${library} is its markup and the state of its controls`, () => {
    const root = parsed(
      '<form id="f">a<!--b--><input name="attributes"><input type="checkbox"></form><svg><g/></svg>',
    );
    const [typed, box] = root.querySelectorAll("input");
    typed.value = "c";
    box.checked = true;
    root.firstChild.firstChild.after("", "z");
    const children = [
      "az",
      { "!type": "Comment", data: "b" },
      element("input", { attributes: { name: "attributes" }, value: "c" }),
      element("input", { attributes: { type: "checkbox" }, checked: true }),
    ];
    const items = [
      element("form", { attributes: { id: "f" }, children }),
      element("svg", { namespace: "http://www.w3.org/2000/svg", children: [element("g")] }),
    ];
    assert.deepEqual(stored(root.children), { "!type": "HTMLCollection", items });
    assert.equal(encode(root.querySelectorAll("q")), '{"!type":"NodeList","items":[]}');
    assert.deepEqual(
      stored(document).children.at(-1).children,
      ["head", "body"].map((tag) => element(tag)),
    );
  });

  test(`what a node of ${library} hides is refused`, () => {
    const root = parsed("<p></p>");
    const shadow = root.firstChild.attachShadow({ mode: "closed" });
    assert.match(stored(root).children[0].shadowRoot["!unsupported"], /closed shadow root/);
    assert.deepEqual(stored(shadow), { "!type": "ShadowRoot", mode: "closed" });
  });

  test(`the secrets in a node of ${library} are masked`, () => {
    const root = parsed(
      `<a href="/go?csrf=${TOKEN}&n=1" data-api-key="abc">${KEY}!</a>` +
        `<input type="password" value="old"><meta name="csrf-token" content="${TOKEN}">` +
        '<textarea name="user[secret]">mine</textarea><input type="password" value="">',
    );
    root.querySelector("input").value = "new";
    const href = text("/go?csrf=", secret("field csrf-token"), "&n=1");
    const password = secret("field password");
    assert.deepEqual(stored(root).children, [
      element("a", {
        attributes: { href, "data-api-key": secret("header data-api-key") },
        children: [text(secret("variable STRIPE_SECRET"), "!")],
      }),
      element("input", { attributes: { type: "password", value: password }, value: password }),
      element("meta", { attributes: { name: "csrf-token", content: secret("field csrf-token") } }),
      element("textarea", {
        attributes: { name: "user[secret]" },
        children: [secret("field user[secret]")],
      }),
      element("input", { attributes: { type: "password", value: "" } }),
    ]);
  });
}

for (const { createElement: h, createContext, memo, forwardRef, lazy, version } of [
  React,
  React18,
]) {
  test(`an element of React ${version} names its components and handlers`, () => {
    const Theme = Object.assign(createContext(), { displayName: "Theme" });
    const row = memo(forwardRef(cell));
    const props = { key: 1, ref: { current: null }, onClick() {}, apiKey: "abc" };
    const input = h("input", { type: "password", defaultValue: "abc" });
    const node = (type, props, more) => ({ "!type": "ReactElement", type, props, ...more });
    const children = node(
      { "!type": "ReactMemo", of: { "!type": "ReactForwardRef", of: code("cell") } },
      {
        ref: { current: null },
        onClick: code("onClick"),
        apiKey: secret("field apiKey"),
        children: node("input", { type: "password", defaultValue: secret("field password") }),
      },
      { key: "1" },
    );
    assert.deepEqual(
      stored(h(Theme.Provider, { value: 1 }, h(row, props, input))),
      node({ "!type": "ReactProvider", name: "Theme" }, { value: 1, children }),
    );
    assert.equal(stored(h(Theme.Consumer)).type["!type"], "ReactConsumer");
    assert.ok(stored(h(lazy(() => {}))).type["!unsupported"]);
    assert.ok(stored([h(row), () => {}])[1]["!unsupported"]);
  });

  test(`an element of React ${version} that 0.4.0 stored keeps its bytes`, () => {
    const tree = h("p", { key: "k", password: "abc", "!secret": 1 }, h("br"), "a");
    // 0.4.0 stored what `Object.keys` lists.
    const symbols = (_key, value) =>
      typeof value === "symbol" ? { "!type": "Symbol", description: value.description } : value;
    const kept = new Set();
    assert.deepEqual([encode(tree, kept), [...kept]], [JSON.stringify(tree, symbols), []]);
  });
}

test("a response leaves out what repeats the body or the clock, and can still be read", async (t) => {
  const body = `{"id": 12345678901234567890, "price": 1.0, "next": "/a?s=${TOKEN}"}`;
  const digest = createHash("sha1").update(body).digest("base64").slice(0, 27);
  const server = createServer((request, response) => {
    const moved = [302, { location: "/new" }];
    const cookies = [
      `sid=${TOKEN}; HttpOnly; Max-Age=9; Expires=${new Date().toUTCString()}`,
      "a=",
    ];
    const etag = `W/"${body.length.toString(16)}-${digest}"`;
    const headers = { "Content-Type": "application/json", "Set-Cookie": cookies, etag };
    response.setHeader("Connection", "close");
    response.writeHead(...(request.url === "/old" ? moved : [201, headers])).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const response = await fetch(`http://127.0.0.1:${server.address().port}/old`);
  assert.match(stored(response)["!unsupported"], /await withBody/);

  assert.equal(await withBody(response), response);
  assert.equal(await response.text(), body);
  assert.match(encode(response), /"id":12345678901234567890,"price":1\.0,/);
  const { body: parsed, ...rest } = stored(await withBody(response));
  assert.deepEqual(parsed.next, text("/a?s=", secret("cookie sid")));
  assert.deepEqual(rest, {
    "!type": "Response",
    status: 201,
    url: "http://127.0.0.1/new",
    headers: {
      connection: "close",
      "content-type": "application/json",
      etag: 'W/"<sha1 of the body>"',
      "set-cookie": [
        { name: "sid", value: secret("cookie sid"), settings: { httponly: true, "max-age": "9" } },
        { name: "a", value: "", settings: {} },
      ],
    },
  });
});

test("a response with no body needs no reading, and one that was read is too late", async () => {
  for (const Type of [Response, WINDOWS["happy-dom"].Response]) {
    const empty = new Type(null, { status: 204 });
    assert.deepEqual(stored(empty), { "!type": "Response", status: 204, headers: {} });
    assert.equal(stored(await withBody(new Type("a"))).body, "a");
    const read = new Type("a");
    await read.text();
    await assert.rejects(withBody(read), /already read/);
  }
});

test("secrets are masked in a response wherever they are, and look-alikes are not", async () => {
  const plain = {
    token: "LEFT_PAREN",
    tokenCount: "abc",
    nextPageToken: TOKEN.toUpperCase(),
    hasPassword: "yes",
    errors: { password: ["too short"], secret: "This field is required." },
    user: { password: "***", key: "abc" },
  };
  const body = {
    plain,
    password: 1234,
    apiKeys: { live: "abc" },
    link: `postgres://me:abc@db/?k=${encodeURIComponent(KEY)}`,
    byKey: { [KEY]: 1 },
    "!secret": true,
  };
  const headers = { Authorization: "Bearer abc", "X-Api-Key": "abc" };
  const variable = secret("variable STRIPE_SECRET");
  const { response, beside } = stored({
    response: await withBody(Response.json(body, { headers })),
    beside: { password: KEY },
  });
  assert.deepEqual(response.headers, {
    authorization: secret("Bearer credential of header authorization"),
    "content-type": "application/json",
    "x-api-key": secret("header x-api-key"),
  });
  assert.deepEqual(response.body, {
    plain,
    password: secret("field password"),
    apiKeys: { live: secret("field apiKeys") },
    link: text("postgres://me:", secret("password of a URL"), "@db/?k=", variable),
    byKey: { "!map": [[variable, 1]] },
    "!!secret": true,
  });
  assert.deepEqual(beside, { password: KEY });
});

test("a header that has lost its token or its scheme is another value", () => {
  const held = (authorization) =>
    stored(new Response(null, { headers: { authorization } })).headers.authorization;
  assert.deepEqual(held(`Basic ${TOKEN}`), secret("Basic credential of header authorization"));
  assert.deepEqual(held(`${TOKEN} a`), secret("header authorization"));
  for (const text of ["Bearer", "Bearer undefined", "Bearer null", "Bearer ***", "undefined"]) {
    assert.equal(held(text), text);
  }
});

test("a length is left out only where the body gives it", async () => {
  const length = async (headers) =>
    stored(await withBody(new Response("é", { headers }))).headers["content-length"];
  assert.equal(await length({ "content-length": "1" }), "1");
  assert.equal(await length({ "content-length": "2" }), undefined);
  assert.equal(await length({ "content-length": "22", "content-encoding": "gzip" }), undefined);
});

test("a body with one very long text is searched to its end", async () => {
  const long = `{"a":"${"a".repeat(10_000_000)}","password":"abc"}`;
  const { body } = stored(await withBody(new Response(long)));
  assert.deepEqual(body.parts.slice(1), [secret("field password"), '"}']);
});

test("secrets are masked in the older types that a new one holds", () => {
  const held = [
    Buffer.concat([Buffer.alloc(99), Buffer.from(KEY)]),
    new TextEncoder().encode(KEY).buffer,
    new Headers({ cookie: "hidden-1" }),
    new URLSearchParams({ password: "hidden-1" }),
    new URL("https://me:hidden-1@a"),
    new Map([["password", "hidden-1"]]),
    { passwords: new Set(["hidden-1"]) },
    new Error(KEY),
    [["Authorization", "hidden-1"]],
  ];
  for (const value of held) {
    const json = JSON.stringify(stored(React.createElement(() => {}, { value })));
    assert.match(json, /"!secret"/);
    assert.doesNotMatch(json, /hidden-1|k9Zq|t0k3n|!unsupported/);
  }
});
