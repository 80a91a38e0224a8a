// Which of a checkout's own packages lead elsewhere, in the layouts that npm, yarn and pnpm make.

import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { test } from "node:test";
import { findLinks } from "../src/capture/links.ts";
import { emptyFolder, writeFiles } from "./projects.js";

const manifest = (fields) => JSON.stringify(fields);
const ui = (folder) => ({
  [`${folder}/package.json`]: manifest({ name: "@acme/ui" }),
  [`${folder}/index.js`]: "",
});
const checkout = (folder, fields = { workspaces: ["packages/*"] }, place = "packages/ui") => ({
  [`${folder}/.git`]: "gitdir: ../.git/worktrees/x",
  [`${folder}/package.json`]: manifest({ name: "shop", ...fields }),
  ...ui(`${folder}/${place}`),
});
const BOTH = { ...checkout("main"), ...checkout("tree") };
const NPM = { "main/node_modules/@acme/ui": "main/packages/ui" };
const BORROWED = { ...NPM, "tree/node_modules": "main/node_modules" };
const FROM_MAIN = { "tree/packages/ui": "main/packages/ui" };
const asks = (wanted) => ({ dependencies: { "@acme/ui": wanted } });

/** The project's root, its files and links, and where each package of its own is taken from. */
const CASES = {
  "links into this checkout": ["main", BOTH, NPM, {}],
  "a borrowed node_modules": ["tree", BOTH, BORROWED, FROM_MAIN],
  "a project that is one member": ["tree/packages/ui", BOTH, BORROWED, FROM_MAIN],
  "a package that this worktree has deleted": [
    "tree",
    { ...checkout("main"), "tree/.git": BOTH["tree/.git"], "tree/package.json": "{}" },
    BORROWED,
    FROM_MAIN,
  ],
  "a nested worktree": [
    "main/.trees/a",
    { ...checkout("main"), ...checkout("main/.trees/a") },
    NPM,
    { "main/.trees/a/packages/ui": "main/packages/ui" },
  ],
  "a link into a nested worktree": [
    "main",
    { ...checkout("main"), ...checkout("main/trees/a") },
    { "main/node_modules/@acme/ui": "main/trees/a/packages/ui" },
    { "main/packages/ui": "main/trees/a/packages/ui" },
  ],
  "pnpm's node_modules of a member that has moved": [
    "tree",
    {
      ...checkout("main", {}),
      ...checkout("tree", {}, "libs/a/ui"),
      "tree/pnpm-workspace.yaml": "packages:\n  - 'app'\n  # all\n  - \"libs/**\"\nother: 1\n",
      "tree/app/package.json": "{}",
    },
    { "tree/app/node_modules/@acme/ui": "main/packages/ui" },
    { "tree/libs/a/ui": "main/packages/ui" },
  ],
  "a link to a build folder": [
    "tree",
    { ...BOTH, ...ui("main/packages/ui/dist") },
    { "tree/node_modules/@acme/ui": "main/packages/ui/dist" },
    FROM_MAIN,
  ],
  "npm link of the project itself": [
    "tree",
    BOTH,
    { "global/node_modules/shop": "main", "tree/node_modules/shop": "global/node_modules/shop" },
    { tree: "main" },
  ],
  "a link: dependency": [
    "tree",
    { ...checkout("tree", asks("link:lib"), "lib"), ...ui("other") },
    { "tree/node_modules/@acme/ui": "other" },
    { "tree/lib": "other" },
  ],
  "a file: dependency that was copied": [
    "main",
    { ...checkout("main", asks("file:./lib"), "lib"), ...ui("main/node_modules/@acme/ui") },
    {},
    { "main/lib": "main/node_modules/@acme/ui" },
  ],
  "a registry package with the name of a fixture": [
    "main",
    {
      ...checkout("main", asks("^1"), "fixtures/ui"),
      "main/fixtures/app/package.json": manifest(asks("file:../ui")),
      ...ui("main/node_modules/@acme/ui"),
    },
    {},
    {},
  ],
  "a linked package with the name of a fixture": [
    "main",
    { ...checkout("main", asks("^1"), "fixtures/ui"), ...ui("src/ui"), "src/ui/.git/HEAD": "" },
    { "main/node_modules/@acme/ui": "src/ui" },
    {},
  ],
};

function build(t, files, links) {
  const folder = emptyFolder(t);
  writeFiles(folder, files);
  for (const [from, to] of Object.entries(links)) {
    mkdirSync(dirname(join(folder, from)), { recursive: true });
    symlinkSync(join(folder, to), join(folder, from), "junction");
  }
  return folder;
}

for (const [title, [root, files, links, expected]] of Object.entries(CASES)) {
  test(title, (t) => {
    const folder = build(t, files, links);
    const short = (path) => relative(folder, path).replaceAll(sep, "/");
    const found = findLinks(join(folder, root)).map((link) =>
      [link.source, link.loaded].map(short),
    );
    assert.deepEqual(Object.fromEntries(found), expected);
  });
}

test("files that only one side has are reported, but not the other side's notes", (t) => {
  const files = ["tree/packages/ui/new.css", "main/packages/ui/old.js", "main/packages/ui/a.log"];
  const folder = build(t, { ...BOTH, ...Object.fromEntries(files.map((f) => [f, "x"])) }, BORROWED);
  const [{ copies }] = findLinks(join(folder, "tree"));
  assert.deepEqual(copies.map(({ source, digest }) => [source, digest.length]).sort(), [
    ["packages/ui/index.js", 64],
    ["packages/ui/new.css", 0],
    ["packages/ui/old.js", 64],
    ["packages/ui/package.json", 64],
  ]);
});
