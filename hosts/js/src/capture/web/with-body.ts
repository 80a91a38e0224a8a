/** Like `behavior`, this imports nothing: under Jest it runs in a sandbox. */

import type { FetchResponse } from "../../../types/behavior.cjs";

export const BODY = Symbol.for("nightward.body");

/** A body never changes, so a copy of it can stay with its response. */
export async function withBody<R extends FetchResponse>(given: R | PromiseLike<R>): Promise<R> {
  const response = await given;
  if (typeof response?.clone !== "function") {
    throw new TypeError("`withBody` takes a Response, or a promise of one");
  }
  if (!Object.hasOwn(response, BODY)) {
    if (response.bodyUsed) {
      throw new TypeError("the body was already read\nhint: call `withBody` before reading it");
    }
    const value = await response.clone().arrayBuffer();
    Object.defineProperty(response, BODY, { value, configurable: true });
  }
  return response;
}
