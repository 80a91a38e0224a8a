/** Lists the npm packages that a checkout holds. */

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fromRoot, real, unlessFailing } from "../engine/wasm/layout.ts";

export interface Package {
  folder: string;
  name?: string;
  hasBin: boolean;
  /** The version or the place that it asks for, by the name of each dependency. */
  dependencies: [name: string, wanted: string][];
  /** Matches the folders of its workspace's members, as paths from its own. */
  members: RegExp[];
}

const SKIPPED = /^(node_modules|__pycache__|\.(git|nightward|yarn|cache|next|turbo|venv|tox))$/;
const DEPENDENCIES = ["dependencies", "devDependencies", "optionalDependencies"];

/** A project may be one member of a workspace, whose top is then that of the checkout. */
export function topOf(root: string): string {
  const checkout = ancestors(root).find((folder) => existsSync(join(folder, ".git")));
  return checkout !== undefined && existsSync(join(checkout, "package.json")) ? checkout : root;
}

export function ancestors(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...ancestors(dirname(path))];
}

/** As paths from `folder`, without what is installed and what belongs to another checkout. */
export function filesIn(folder: string): string[] {
  const entries = unlessFailing(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!entry.isDirectory()) {
      return entry.isFile() && entry.name !== ".git" ? [entry.name] : [];
    }
    const isSkipped = SKIPPED.test(entry.name) || isCheckout(path) || isToolFolder(path);
    return isSkipped ? [] : filesIn(path).map((file) => `${entry.name}/${file}`);
  });
}

/** A clone or a worktree. A submodule is part of the checkout around it. */
export function isCheckout(folder: string): boolean {
  const git = join(folder, ".git");
  const pointer = existsSync(git) ? (textOf(git) ?? "") : undefined;
  return pointer !== undefined && !/[\\/]modules[\\/](?!.*[\\/]worktrees[\\/])/.test(pointer);
}

/** The git folder that all worktrees of a repository share. */
export function repositoryOf(checkout: string): string {
  const [, shared = ".git"] =
    /^gitdir: (.+)[\\/]worktrees[\\/]/.exec(textOf(join(checkout, ".git")) ?? "") ?? [];
  return real(resolve(checkout, shared));
}

export function readPackage(folder: string): Package {
  const manifest = Object(
    unlessFailing(() => JSON.parse(textOf(join(folder, "package.json")) ?? "")),
  );
  const listed: unknown = manifest.workspaces?.packages ?? manifest.workspaces;
  const pnpm = /^packages:(.*(?:\r?\n(?:[\s#-].*)?)*)/m.exec(
    textOf(join(folder, "pnpm-workspace.yaml")) ?? "",
  );
  const globs = [Array.isArray(listed) ? listed : [], pnpm?.[1]?.match(/[^\s"',[\]]+/g) ?? []];
  return {
    folder,
    name: manifest.name,
    hasBin: Boolean(manifest.bin),
    dependencies: DEPENDENCIES.flatMap((key) => Object.entries(Object(manifest[key]))).map(
      ([name, wanted]) => [name, String(wanted)],
    ),
    members: globs.flat().map((glob) => folderPattern(String(glob))),
  };
}

export function isMember(folder: string, workspace: Package): boolean {
  return workspace.members.some((pattern) => pattern.test(fromRoot(workspace.folder, folder)));
}

/** The folder that a `file:`, `link:` or `portal:` dependency of `owner` names. */
export function localFolder(owner: Package, wanted: string): string | undefined {
  const [, path] = /^(?:(?:file|link|portal):|(?=\.\.?\/))(.+)$/.exec(wanted) ?? [];
  return path === undefined ? undefined : real(resolve(owner.folder, path));
}

function folderPattern(glob: string): RegExp {
  const wildcards = new Map([
    ["**", ".*"],
    ["*", "[^/]*"],
  ]);
  const tidy = glob.replace(/^\.\/|\/$/g, "");
  return new RegExp(`^${tidy.replace(/\*\*|\W/g, (part) => wildcards.get(part) ?? `\\${part}`)}$`);
}

/** A virtualenv, or a cache such as Cargo's `target`. */
function isToolFolder(folder: string): boolean {
  return ["pyvenv.cfg", "CACHEDIR.TAG"].some((marker) => existsSync(join(folder, marker)));
}

export function textOf(path: string): string | undefined {
  return unlessFailing(() => readFileSync(path, "utf8").replace(/^\ufeff/, ""));
}
