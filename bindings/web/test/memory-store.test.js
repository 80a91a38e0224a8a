import assert from "node:assert/strict";
import { test } from "node:test";
import { MemoryStore, sha256 } from "../src/index.ts";
import { encode } from "./text.js";

const failsAs = (tag) => (error) => error.payload.tag === tag;

function storeWith(...paths) {
  const store = new MemoryStore();
  for (const path of paths) {
    store.write(path, encode("abc"));
  }
  return store;
}

test("a listing has the files directly in the folder that end in the suffix", () => {
  const store = storeWith("top.json", "a/one.json", "a/two.txt", "a/b/deep.json", "ab/near.json");
  const digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  assert.deepEqual(store.list("working", "a", ".json"), [{ path: "a/one.json", size: 3n, digest }]);
  assert.deepEqual(store.list("working", "", ""), [{ path: "top.json", size: 3n, digest }]);
});

test("a range ends with the file, and a missing file is none", () => {
  const extent = { tag: "range", val: [1n, 10n] };
  const requests = ["a", "missing"].map((path) => ({ path, extent }));
  assert.deepEqual(storeWith("a").read("working", requests), [encode("bc"), undefined]);
});

test("reading a file that has moved is a conflict", () => {
  const request = { path: "a", extent: { tag: "unchanged", val: sha256(encode("old")) } };
  assert.throws(() => storeWith("a").read("working", [request]), failsAs("conflict"));
});

test("a commit with one unmet expectation changes nothing", () => {
  for (const expected of [{ tag: "absent" }, { tag: "digest", val: sha256(encode("old")) }]) {
    const store = storeWith("a", "b");
    const before = store.list("working", "", "");
    const changes = [
      { path: "a", expected: { tag: "anything" } },
      { path: "b", content: encode("new"), expected },
    ];
    assert.throws(() => store.commit(changes), failsAs("conflict"));
    assert.deepEqual(store.list("working", "", ""), before);
  }
});

test("a path that leaves the store is refused", () => {
  for (const path of ["../a", "/a", "a/../../b"]) {
    assert.throws(() => storeWith(path), failsAs("unsafe-path"));
  }
});
