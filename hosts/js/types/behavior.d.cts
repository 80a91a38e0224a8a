export interface BehaviorOptions {
  /** Behaviors of one group are listed, ruled and approved together. */
  group?: string;
  /** Let the project's judge say whether a reworded text is the same. Default: `false`. */
  semantic?: boolean;
  /** `false` keeps timestamps, UUIDs and the like as they are. Default: `true`. */
  scrub?: boolean;
}

/**
 * Captures `value`, as it is now, under a name that is unique in the project.
 *
 * It throws if the value cannot be stored, or if no test is running. It never compares:
 * `nightward run` does that.
 */
export function behavior(name: string, value: unknown, options?: BehaviorOptions): void;

/** What `file` returns. */
export interface FileValue {
  readonly extension: string;
}

/**
 * A value, or a part of one, that is committed as a real file: `file(page, "html")`. A string is
 * the content, and not a path. A PNG or a JPEG is compared by its pixels.
 */
export function file(content: string | ArrayBufferView | ArrayBuffer, extension: string): FileValue;

/** What `withBody` needs of a `Response`, so that these types need neither the DOM's nor Node's. */
export interface FetchResponse {
  readonly bodyUsed: boolean;
  clone(): { arrayBuffer(): Promise<ArrayBuffer> };
}

/**
 * Reads a copy of the body, so that `behavior` can store the response, and gives the same response
 * back. The test can still read it.
 */
export function withBody<R extends FetchResponse>(response: R | PromiseLike<R>): Promise<R>;
