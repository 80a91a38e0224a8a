/** Snapshots for the tests that need no engine. */

import type { Change } from "../../src/engine.ts";
import type { Snapshot } from "../../src/snapshot.ts";

export function changed(name: string, causes: string[], more: Partial<Change> = {}): Change {
  const explained = causes.length > 0;
  const plain = { kind: "changed", token: name, depth: "standard", reviewed: false } as const;
  return { ...plain, name, causes, explained, ...more };
}

export function snapshotOf(changes: Change[], more: Partial<Snapshot> = {}): Snapshot {
  const causes = [...new Set(changes.flatMap(({ causes }) => causes))].map((id) => {
    const behaviors = changes.filter(({ causes }) => causes.includes(id)).length;
    return {
      id,
      path: `$.${id}`,
      summary: "moved",
      differences: behaviors,
      behaviors,
      example: "",
    };
  });
  const counts = {
    total: 0,
    unchanged: 0,
    new: 0,
    changed: 0,
    removed: 0,
    notRun: 0,
    judgedSame: 0,
  };
  const reasons = { staleBecause: [], incompleteBecause: [], conflicts: [] };
  return {
    verdict: { boundary: "breached", digest: "", counts, ...reasons },
    changes,
    causes,
    joined: [],
    notRun: [],
    hunks: { ofChange: new Map(), ofCause: new Map() },
    unreached: [],
    reachUnknown: [],
    carried: 0,
    watchedRoots: [],
    listsSigners: false,
    ...more,
  };
}
