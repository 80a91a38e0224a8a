import assert from "node:assert/strict";
import { test } from "node:test";
import { zipSync } from "fflate";
import { modules } from "../files.js";
import { openBundle, sha256 } from "../src/index.ts";
import { encode } from "./text.js";

const WHOLE = { tag: "whole" };
const failsAs = (tag) => (error) => error.payload.tag === tag;
const readOne = (store, path, extent) => store.read("working", [{ path, extent }])[0];

function bundleWith(paths, text = "abc", maxUnpackedBytes = undefined) {
  const zip = zipSync(Object.fromEntries(paths.map((path) => [path, encode(text)])));
  return openBundle(modules, zip, maxUnpackedBytes);
}

test("a listing has the files directly in the folder that end in the suffix", async () => {
  const paths = ["top.json", "a/one.json", "a/two.txt", "a/b/deep.json", "ab/near.json"];
  const store = await bundleWith(paths);
  const digest = sha256(encode("abc"));
  assert.deepEqual(store.list("working", "a", ".json"), [{ path: "a/one.json", size: 3n, digest }]);
  assert.deepEqual(store.list("working", "", ""), [{ path: "top.json", size: 3n, digest }]);
  assert.deepEqual(store.list("working", "missing", ""), []);
});

test("a range ends with the file, however large its numbers, and a missing file is none", async () => {
  const store = await bundleWith(["a"]);
  const range = (...val) => ({ tag: "range", val });
  assert.deepEqual(readOne(store, "a", range(1n, 2n ** 32n)), encode("bc"));
  assert.deepEqual(readOne(store, "a", range(2n ** 32n, 2n ** 63n)), encode(""));
  assert.equal(readOne(store, "missing", range(0n, 1n)), undefined);
  assert.equal(readOne(store, "missing", WHOLE), undefined);
});

test("a file must have the digest that is asked for, listed or not", async () => {
  const store = await bundleWith(["a"]);
  const holding = (text) => ({ tag: "unchanged", val: sha256(encode(text)) });
  for (const _ of ["before the listing", "after it"]) {
    assert.deepEqual(readOne(store, "a", holding("abc")), encode("abc"));
    assert.throws(() => readOne(store, "a", holding("old")), failsAs("conflict"));
    store.list("working", "", "");
  }
});

test("a bundle cannot be changed or left, and has no history", async () => {
  const store = await bundleWith(["a"]);
  assert.throws(() => store.commit([{ path: "a", expected: { tag: "anything" } }]), failsAs("io"));
  assert.throws(() => store.list("base", "", ""), failsAs("io"));
  assert.throws(() => readOne(store, "../a", WHOLE), failsAs("unsafe-path"));
});

test("closing one bundle leaves another open", async () => {
  const [first, second] = [await bundleWith(["a"], "one"), await bundleWith(["a"], "two")];
  first.close();
  first.close();
  assert.throws(() => readOne(first, "a", WHOLE), failsAs("io"));
  assert.deepEqual(readOne(second, "a", WHOLE), encode("two"));
});

test("an archive that is refused says why", async () => {
  const unsound = (message) => ({ name: "Error", message, tooLarge: false });
  await assert.rejects(openBundle(modules, encode("not a zip")), unsound(/bundle/));
  await assert.rejects(bundleWith(["../escaped"]), unsound(/escaped/));
  await assert.rejects(bundleWith(["../too large"]), unsound(/too large/));
  await assert.rejects(bundleWith(["a", "b"], "abc", 5), { message: /unpack/, tooLarge: true });
  assert.equal((await bundleWith(["a", "b"], "abc", 6)).list("working", "", "").length, 2);
});
