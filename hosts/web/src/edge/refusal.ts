/** A request that gets no verdict. Its body is the error form of `status --json`. */
export class Refusal extends Error {
  readonly status: number;
  readonly kind: string;
  readonly hint: string | null;

  constructor(status: number, kind: string, message: string, hint?: string) {
    super(message);
    this.status = status;
    this.kind = kind;
    this.hint = hint ?? null;
  }

  toJSON() {
    const { kind, message, hint } = this;
    return { boundary: "unknown", error: { kind, message, hint } };
  }
}

export function tooLarge(message: string): Refusal {
  return new Refusal(413, "over-limit", message, "`nightward gate --bundle` takes larger ones");
}
