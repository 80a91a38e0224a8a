/**
 * Tells the engine which packages are installed in a folder, and whether an interpreter is the same.
 *
 * The engine compares this with what `bindings/rust/src/packages.rs` saw when the run ended, so
 * names, versions and the stamp of a program must be written as they are there.
 */

import { createHash } from "node:crypto";
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Installation, Installed, InstalledPackage } from "@nightward/web/inspect";
import { namesIn, statOf, unlessFailing } from "./layout.ts";

export function observeInstallation(root: string, place: Installation): Installed | undefined {
  const path = resolve(root, place.path);
  const stats = statOf(path);
  if (stats === undefined) {
    return undefined;
  }
  if (place.kind === "program") {
    const stamp = `${stats.size}.${(stats.mtimeNs / 1_000_000_000n).toString(16)}`;
    return { stamp, packages: [] };
  }
  // No run records this stamp, so the engine always compares the packages themselves.
  const stamp = "unknown";
  return {
    stamp,
    packages: place.kind === "npm-packages" ? npmPackages(path) : distributions(path),
  };
}

/** Only a host that finishes a run needs to tell what is new, and this one starts none. */
function installed(name: string, version: string): InstalledPackage {
  return { name, version, isNew: false };
}

/** From folders such as `typing_extensions-4.12.2.dist-info`. */
function distributions(folder: string): InstalledPackage[] {
  return namesIn(folder).flatMap((entry) => {
    const [name, version] = /^(.*)\.(?:dist|egg)-info$/.exec(entry)?.[1]?.split("-") ?? [];
    if (name === undefined || version === undefined) {
      return [];
    }
    return installed(
      name.toLowerCase().replaceAll("_", "-"),
      version + buildOf(join(folder, entry)),
    );
  });
}

/** What came from a folder or a repository can change while its version stays. */
function buildOf(info: string): string {
  if (!existsSync(join(info, "direct_url.json"))) {
    return "";
  }
  const record = unlessFailing(() => readFileSync(join(info, "RECORD"))) ?? "";
  return ` build ${createHash("sha256").update(record).digest("hex").slice(0, 8)}`;
}

function npmPackages(modules: string): InstalledPackage[] {
  const found: InstalledPackage[] = [];
  for (const name of npmNames(modules)) {
    const folder = join(modules, name);
    const read = () => JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).version ?? "";
    const version: unknown = unlessFailing(read);
    if (typeof version !== "string") continue;
    found.push(installed(name, version));
    // A link leads to a package of the workspace, or into pnpm's folder below.
    if (unlessFailing(() => lstatSync(folder).isDirectory())) {
      found.push(...npmPackages(join(folder, "node_modules")));
    }
  }
  // pnpm names each folder `name@version`, with `+` for the slash of a scope.
  for (const entry of namesIn(join(modules, ".pnpm"))) {
    const [, name, version = ""] = /^(.[^@]*)@([^_(]*)/.exec(entry) ?? [];
    if (name !== undefined) found.push(installed(name.replaceAll("+", "/"), version));
  }
  return found;
}

/** The packages directly in a `node_modules` folder, with those of each scope. */
function npmNames(modules: string): string[] {
  return namesIn(modules)
    .filter((name) => !name.startsWith("."))
    .flatMap((name) =>
      name.startsWith("@") ? namesIn(join(modules, name)).map((inner) => `${name}/${inner}`) : name,
    );
}
