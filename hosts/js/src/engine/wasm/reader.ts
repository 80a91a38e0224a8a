/** The main thread's end of a worker that holds one inspection. */

import { Worker } from "node:worker_threads";
import { engineError, type Problem, problemOf } from "../errors.ts";
import type { Answer, Queries, Question, Task } from "./component.ts";

export class Reader {
  readonly #worker: Worker;
  readonly #waiting = new Map<number, (answer: Answer) => void>();
  #asked = 0;
  #ended?: Problem;

  constructor(script: string, task: Task) {
    // The process's own flags may load a test runner or a debugger.
    this.#worker = new Worker(script, { workerData: task, execArgv: [] });
    this.#worker.on("message", (answer: Answer) => this.#settle(answer));
    this.#worker.on("error", (error) => this.#end(problemOf(error)));
    this.#worker.on("exit", (code) => this.#end(problemOf(`its thread exited with ${code}`)));
  }

  ask<M extends keyof Queries>(
    method: M,
    ...args: Parameters<Queries[M]>
  ): Promise<ReturnType<Queries[M]>> {
    return new Promise((resolve, reject) => {
      if (this.#ended) {
        throw engineError(this.#ended);
      }
      const id = this.#asked++;
      this.#worker.postMessage({ id, method, args } satisfies Question);
      this.#worker.ref();
      this.#waiting.set(id, ({ value, problem }) =>
        problem ? reject(engineError(problem)) : resolve(value as ReturnType<Queries[M]>),
      );
    });
  }

  close(): void {
    this.#end({ kind: "io", message: "the inspection is closed" });
    void this.#worker.terminate();
  }

  #settle(answer: Answer): void {
    this.#waiting.get(answer.id)?.(answer);
    this.#waiting.delete(answer.id);
    if (this.#waiting.size === 0) {
      // An inspection that nobody closed must not keep the process alive.
      this.#worker.unref();
    }
  }

  #end(problem: Problem): void {
    this.#ended ??= problem;
    for (const id of this.#waiting.keys()) {
      this.#settle({ id, problem });
    }
  }
}
