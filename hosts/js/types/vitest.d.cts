export { type BehaviorOptions, behavior } from "./behavior.cjs";

/** The Vitest plugin that `behavior` needs: `plugins: [nightward()]`. */
export function nightward(): { name: string };
