/** Takes the snapshots of one Jest file. */

import type { Circus } from "@jest/types";
import type { Call } from "../capture/behavior.ts";
import type { Ids } from "../capture/ids.ts";
import { type Fact, type SnapshotState, type Taker, takeOver } from "./state.ts";

type Test = Circus.TestEntry;

export interface File {
  label: string;
  ids: Ids<Test | Circus.DescribeBlock>;
  /** The test whose code is running, if that is certain. */
  test(): Test | undefined;
  capture(call: Call): void;
}

export class JestSnapshots {
  readonly #file: File;
  readonly #takers = new WeakMap<Test, Taker>();
  #expect?: { getState(): object };

  constructor(file: File) {
    this.#file = file;
  }

  follow(event: Circus.Event): void {
    if (event.name === "setup") {
      this.#expect = event.runtimeGlobals.expect as { getState(): object };
    } else if (event.name === "run_start" && this.#expect !== undefined) {
      const { snapshotState } = this.#expect.getState() as { snapshotState: SnapshotState };
      takeOver(snapshotState, {
        taker: () => this.#taker(),
        capture: this.#file.capture,
        isEqual: (expected, text) => expected === (text.includes("\n") ? `\n${text}\n` : text),
      });
    } else if (event.name === "test_start" && event.test.invocations > 1) {
      this.#takers.delete(event.test);
    }
  }

  factsOf(test: Test): Fact[] | undefined {
    const facts = this.#takers.get(test)?.facts;
    return facts?.length ? facts : undefined;
  }

  #taker(): Taker | undefined {
    const { ids, label } = this.#file;
    const test = this.#file.test();
    // A test that is meant to fail may fail by its snapshot.
    if (test === undefined || test.failing) {
      return undefined;
    }
    const titles = ids.lineage(test).map(({ name }) => name);
    const taker = this.#takers.get(test) ?? {
      id: ids.of(test),
      file: label,
      hintPrefix: `${titles.reverse().slice(1).join(" ")}: `,
      names: new Set(),
      facts: [],
    };
    this.#takers.set(test, taker);
    return taker;
  }
}
