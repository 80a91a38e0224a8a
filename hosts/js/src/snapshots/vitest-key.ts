/** The key of the option in what Vitest provides, and of the facts in a test's `meta`. */
export const KEY = "nightward:snapshots";
