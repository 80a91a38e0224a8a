/** Failures, the engine's and ours, in one shape. */

export class Problem extends Error {
  readonly hint: string | undefined;
  /** The engine's `error-kind`, if it is the engine that failed. */
  readonly kind: string | undefined;

  constructor(message: string, hint?: string, kind?: string) {
    super(message);
    this.hint = hint;
    this.kind = kind;
  }

  static from(error: unknown): Problem {
    const { message, hint, kind } = Object(error) as Partial<Problem>;
    return new Problem(message ?? String(error), hint, kind);
  }

  get sentence(): string {
    return this.hint ? `${this.message}; ${this.hint}` : this.message;
  }
}
