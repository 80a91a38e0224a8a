/**
 * Keeps Jest from failing over a snapshot file whose test file is gone, and from deleting it.
 *
 * Jest looks for those in its main process, which may never load a test runner. So this starts
 * from the preload, and learns from each project's configuration whether we take its snapshots.
 */

import Module from "node:module";

interface Loader {
  _load(request: string, parent?: { filename?: string }, ...rest: unknown[]): unknown;
}

/** The part of `jest-snapshot` that Jest's scheduler calls once the tests have ended. */
interface Library {
  buildSnapshotResolver(config: { testRunner?: string }, ...rest: unknown[]): Promise<object>;
  cleanup(files: unknown, update: unknown, resolver: object, ...rest: unknown[]): unknown;
}

const JEST = /[\\/]jest(\.js)?$/;
const SCHEDULER = /[\\/]@jest[\\/]core[\\/]/;
const OUR_RUNNER = /[\\/]dist[\\/]jest-snapshots\.cjs$/;

const ours = new WeakSet<object>();

/** Any program other than Jest is left as it is. */
export function ignoreObsoleteFiles(): void {
  if (!JEST.test(process.argv[1] ?? "")) {
    return;
  }
  const loader = Module as unknown as Loader;
  const own = loader._load;
  loader._load = function load(request, parent, ...rest) {
    const loaded = own.call(this, request, parent, ...rest);
    const isLibrary = request === "jest-snapshot" && SCHEDULER.test(parent?.filename ?? "");
    return isLibrary ? withoutCleanup(loaded as Library) : loaded;
  };
}

function withoutCleanup(own: Library): Library {
  return {
    ...own,
    async buildSnapshotResolver(config, ...rest) {
      const resolver = await own.buildSnapshotResolver(config, ...rest);
      if (!OUR_RUNNER.test(config.testRunner ?? "")) {
        return resolver;
      }
      // Projects with one root share a resolver, and may differ in their runners.
      const marked: object = Object.create(resolver);
      ours.add(marked);
      return marked;
    },
    cleanup: (files, update, resolver, ...rest) =>
      ours.has(resolver)
        ? { filesRemoved: 0, filesRemovedList: [] }
        : own.cleanup(files, update, resolver, ...rest),
  };
}
