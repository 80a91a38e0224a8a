/** Finds the project's own packages whose names lead, through `node_modules`, to another place. */

import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { fromRoot, namesIn, real, unlessFailing } from "../engine/wasm/layout.ts";
import {
  ancestors,
  filesIn,
  isCheckout,
  isMember,
  localFolder,
  type Package,
  readPackage,
  repositoryOf,
  textOf,
  topOf,
} from "./packages.ts";

/** An item of `copies` in `docs/formats.md`. */
export interface Copy {
  source: string;
  loaded: string;
  digest: string;
  fix: string;
}

export interface Link {
  /** As it is imported. */
  name: string;
  /** The package's folder in this checkout. */
  source: string;
  /** The entry of `node_modules`, and where that really is. */
  entry: string;
  loaded: string;
  /** It has a command, or the project's code names it. */
  isNamed: boolean;
  /**
   * Every file of the package, and not only those that run: the tests may load a build, whose
   * sources are what differs.
   */
  copies: Copy[];
}

const CODE = /\.([cm]?[jt]sx?|vue|svelte)$/;
/** Of the files that only the other place has, the rest may be logs and notes. */
const LOADABLE = /\.([cm]?[jt]sx?|json|node|wasm|vue|svelte)$/;

export function findLinks(root: string): Link[] {
  const top = topOf(root);
  const files = filesIn(top);
  const packages = files
    .filter((file) => basename(file) === "package.json")
    .map((file) => readPackage(dirname(join(top, file))));
  const local = localDependencies(packages);
  const links = new Map<string, Link>();
  // Grows as it is walked: a package elsewhere finds its own dependencies from there.
  const importers = new Set([top, ...packages.map(({ folder }) => folder)].flatMap(ancestors));
  for (const importer of importers) {
    const modules = join(importer, "node_modules");
    const realModules = real(modules);
    for (const name of namesInstalledIn(modules)) {
      const entry = join(modules, name);
      const place = real(entry);
      const isInstalled = place.split(sep).includes("node_modules") || isIn(place, realModules);
      const loaded = isInstalled ? place : aboveBuild(place);
      const source = isInstalled
        ? copiedFrom(loaded, local.get(name))
        : linkedFrom(loaded, top, packages, local.get(name));
      if (source !== undefined && !links.has(loaded)) {
        const copies = compare(root, source, loaded, isInstalled);
        links.set(loaded, {
          name,
          source,
          entry,
          loaded,
          copies,
          isNamed: readPackage(source).hasBin,
        });
        for (const folder of ancestors(loaded)) {
          importers.add(folder);
        }
      }
    }
  }
  for (const file of links.size > 0 ? files.filter((file) => CODE.test(file)) : []) {
    const text = textOf(join(top, file)) ?? "";
    for (const link of links.values()) {
      link.isNamed ||= text.includes(link.name) && quoting(link.name, `["'/]`).test(text);
    }
  }
  return [...links.values()];
}

/** Matches a quote, then `name`, then the pattern `rest`. */
export function quoting(name: string, rest: string): RegExp {
  return new RegExp(`["']${name.replace(/\W/g, "\\$&")}${rest}`);
}

export function isIn(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder + sep);
}

/** The packages of this checkout that others ask for by place, under the name that they use. */
function localDependencies(packages: Package[]): Map<string, Package> {
  const local = new Map<string, Package>();
  for (const owner of packages.filter(({ folder }) => !isFixture(folder, packages))) {
    for (const [name, wanted] of owner.dependencies) {
      const folder = localFolder(owner, wanted);
      const found = wanted.startsWith("workspace:")
        ? packages.find((each) => each.name === name && isInWorkspace(each.folder, packages))
        : folder && packages.find((each) => each.folder === folder);
      if (found) {
        local.set(name, found);
      }
    }
  }
  return local;
}

/** Such a package has nothing installed, and no workspace installs for it. */
function isFixture(folder: string, packages: Package[]): boolean {
  const isTop = packages.every((each) => each.folder === folder || !isIn(folder, each.folder));
  return !isTop && !existsSync(join(folder, "node_modules")) && !isInWorkspace(folder, packages);
}

function isInWorkspace(folder: string, packages: Package[]): boolean {
  return packages.some((workspace) => isMember(folder, workspace));
}

/** yarn and pnpm install a `file:` dependency as a copy. Any other is from a registry. */
function copiedFrom(loaded: string, local: Package | undefined): string | undefined {
  return local && readPackage(loaded).name === local.name ? local.folder : undefined;
}

function linkedFrom(loaded: string, top: string, packages: Package[], local: Package | undefined) {
  const between = ancestors(loaded).filter((folder) => isIn(folder, top) && folder !== top);
  if (isIn(loaded, top) && !between.some(isCheckout)) {
    return undefined;
  }
  const { name } = readPackage(loaded);
  const namesakes = packages.filter((each) => name !== undefined && each.name === name);
  const isMirrored = ({ folder }: Package) => loaded.endsWith(folder.slice(top.length));
  const member = namesakes.find(({ folder }) => isInWorkspace(folder, packages));
  return (local ?? namesakes.findLast(isMirrored) ?? member)?.folder ?? counterpart(loaded, top);
}

/** The same place here, if `loaded` is in another worktree. It may have been deleted or renamed. */
function counterpart(loaded: string, top: string): string | undefined {
  const [ours, theirs] = [top, loaded].map((folder) => ancestors(folder).find(isCheckout));
  if (ours === undefined || theirs === undefined || ours === theirs) {
    return undefined;
  }
  return repositoryOf(ours) === repositoryOf(theirs)
    ? join(ours, relative(theirs, loaded))
    : undefined;
}

/** pnpm can link to a package's build folder, which has a package.json of the same name. */
function aboveBuild(folder: string): string {
  const { name } = readPackage(folder);
  return name !== undefined && name === readPackage(dirname(folder)).name
    ? dirname(folder)
    : folder;
}

function namesInstalledIn(modules: string): string[] {
  return namesIn(modules)
    .filter((name) => !name.startsWith("."))
    .flatMap((name) =>
      name.startsWith("@") ? namesIn(join(modules, name)).map((inner) => `${name}/${inner}`) : name,
    );
}

function compare(root: string, source: string, loaded: string, isInstalled: boolean): Copy[] {
  const [ours, theirs] = [new Set(filesIn(source)), filesIn(loaded)];
  const shared = theirs.filter((file) => ours.has(file) || LOADABLE.test(file));
  // An installed copy lacks whatever the package does not publish.
  const files = new Set(isInstalled ? shared : [...shared, ...ours]);
  const fix = isInstalled
    ? "install the dependencies again so that the copy is renewed, or depend on it through a link"
    : "install the dependencies in this checkout, into a node_modules of its own";
  return [...files].flatMap((file) => {
    const [own, other] = [join(source, file), join(loaded, file)];
    const digest = digestOf(other);
    // The engine cannot compare a file outside the project, and would take it to differ.
    if (!isIn(own, root) && digest === digestOf(own)) {
      return [];
    }
    return [{ source: fromRoot(root, own), loaded: other, digest, fix }];
  });
}

function digestOf(path: string): string {
  return unlessFailing(() => createHash("sha256").update(readFileSync(path)).digest("hex")) ?? "";
}
