// Files as values, and the clock that a test sees.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { readClock } from "../src/capture/clock.ts";
import { encode } from "../src/capture/encode.ts";
import { file } from "../src/capture/file.ts";
import { withBody } from "../src/capture/web/with-body.ts";
import { BACKENDS, behaviorOf, emptyFolder, open, writeFiles } from "./projects.js";

const CASE = join(import.meta.dirname, "../../../tests/conformance/cases/files-images.json");
const PNG = Buffer.from(
  JSON.parse(readFileSync(CASE, "utf8")).files[".nightward/baseline/files/shape.approved.png"],
);
const TOKEN = "k9Zq4tXw81Lm";

const stored = (value) => JSON.parse(encode(value));
const form = (extension, content) => ({ "!type": "file", extension, ...content });
const bodyOf = async (type, body) =>
  stored(await withBody(new Response(body, { headers: { "content-type": type } }))).body;
const payloadOf = (recorder, name, value) =>
  JSON.parse(recorder.capture(behaviorOf(name, encode(value)))).payload;

test("a file is text, or the bytes that a view of any realm shows", () => {
  const part = new Uint8Array([9, 0, 9]).subarray(1, 2);
  const foreign = runInNewContext("new ArrayBuffer(1)");
  assert.deepEqual(stored({ a: [file("é", "html"), file(part, "bin"), file(foreign, "bin")] }).a, [
    form("html", { text: "é" }),
    form("bin", { base64: "AA==" }),
    form("bin", { base64: "AA==" }),
  ]);
  assert.ok("!unsupported" in stored(file("\ud800", "txt")).text);
  assert.throws(() => file(Promise.resolve(PNG), "png"), TypeError);
  assert.throws(() => file("out/page.html"), TypeError);
});

test("a page or an image in a response is a file, unless it holds a secret", async () => {
  assert.deepEqual(await bodyOf("Text/HTML; charset=utf-8", "<p>"), form("html", { text: "<p>" }));
  assert.deepEqual(await bodyOf("image/png", PNG), form("png", { base64: PNG.toString("base64") }));
  for (const type of ["text/html", "application/pdf"]) {
    const body = await bodyOf(type, `<a href="/a?api_key=${TOKEN}">`);
    assert.deepEqual(body.content.parts[1], { "!secret": "field api_key" });
    assert.ok(!JSON.stringify(body).includes(TOKEN));
  }
});

test("the clock is the faked one, or the real one where a fake is of no use", (t) => {
  const before = Date.now() / 1000;
  for (const broken of [undefined, class {}]) {
    assert.ok(readClock({ Date: broken })[0] >= before);
  }
  t.mock.timers.enable({ apis: ["Date"], now: 5000 });
  assert.equal(readClock(globalThis)[0], 5);
});

for (const backend of BACKENDS) {
  test(`the ${backend} recorder masks by the clock that it is given, and by the root`, (t) => {
    const root = emptyFolder(t);
    const rules = '[[rule]]\nmask_as = "time"\n[[rule]]\nmask_as = "checkout"\n';
    writeFiles(root, { "nightward.toml": rules });
    const recorder = open(root, backend).recorder(false);
    assert.ok(recorder.needsClock());
    recorder.setClock(80_000, 9 * 3600);
    assert.equal(
      payloadOf(recorder, "a", `1970-01-03 in ${root}`),
      "<TIME now+1d as YYYY-MM-DD> in <ROOT>",
    );
  });

  test(`the ${backend} recorder knows an approved image, and needs no readable store`, (t) => {
    const root = emptyFolder(t);
    const sha256 = createHash("sha256").update(PNG).digest("hex");
    const payload = form("png", { pixels: "approved", width: 2, height: 2, sha256, stored: "" });
    writeFiles(root, {
      ".nightward/baseline/known.approved.json": JSON.stringify({ name: "known", payload }),
      ".nightward/baseline/folder.approved.json/file": "",
    });
    const recorder = open(root, backend).recorder(false);
    assert.ok(!recorder.needsClock());
    assert.equal(payloadOf(recorder, "known", file(PNG, "png")).pixels, "approved");
    assert.match(payloadOf(recorder, "folder", file(PNG, "png")).pixels, /^[0-9a-f]{64}$/);
  });
}
