/** Turns the hits of Vitest's workers into `ran`, `loaded` and `traced`. */

import type { RunnerTask, RunnerTestFile } from "vitest";
import type { Positions } from "../capture/shard.ts";
import { ids } from "../runners/vitest-ids.ts";
import { type Hits, KEY, type Position, type RequestedFile } from "./protocol.ts";
import type { Request } from "./request.ts";

export class Reach {
  readonly #files: RequestedFile[];
  readonly #probes: [RequestedFile, Position][];
  readonly #unknown: Set<string | undefined>;
  readonly #loaded = new Set<number>();

  /** Each of a run's Vitest projects reads the same request. */
  constructor(requests: Request[]) {
    this.#files = [...(requests[0]?.files.values() ?? [])];
    this.#probes = this.#files.flatMap((file) =>
      file.positions.map((position): [RequestedFile, Position] => [file, position]),
    );
    this.#unknown = new Set(requests.flatMap(({ unprobed }) => [...unprobed]));
  }

  add(file: RunnerTestFile): void {
    const { loaded = [], unclear = [], bypassed = [] } = hitsOf(file) ?? {};
    for (const probe of loaded) {
      this.#loaded.add(probe);
    }
    for (const path of [...bypassed, ...unclear.map((probe) => this.#probes[probe]?.[0].path)]) {
      this.#unknown.add(path);
    }
  }

  /** What the hooks of a `describe` or a file ran counts for each test in it. */
  ran(test: RunnerTask): Positions | undefined {
    const tasks = hitsOf(test.file)?.tasks ?? {};
    const owners = [test, test.file, ...ids.lineage(test)];
    return this.#positions(new Set(owners.flatMap(({ id }) => tasks[id] ?? [])));
  }

  ending(): { traced: Positions; loaded?: Positions } {
    const traced = this.#files.filter(({ path }) => !this.#unknown.has(path));
    return {
      traced: Object.fromEntries(traced.map(({ label }) => [label, []])),
      loaded: this.#positions(this.#loaded),
    };
  }

  #positions(probes: Set<number>): Positions | undefined {
    const positions: Positions = {};
    for (const probe of [...probes].sort((a, b) => a - b)) {
      const [file, position] = this.#probes[probe] ?? [];
      if (file !== undefined && position !== undefined) {
        positions[file.label] ??= [];
        positions[file.label]?.push(position);
      }
    }
    return probes.size > 0 ? positions : undefined;
  }
}

function hitsOf(file: RunnerTestFile): Hits | undefined {
  return Reflect.get(file.meta, KEY);
}
