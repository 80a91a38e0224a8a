export { type BehaviorOptions, behavior, type FileValue, file, withBody } from "./behavior.cjs";

export interface PluginOptions {
  /** Under `nightward run`, snapshot assertions capture behaviors. Default: `false`. */
  snapshots?: boolean;
}

/** The Vitest plugin that `behavior` needs: `plugins: [nightward()]`. */
export function nightward(options?: PluginOptions): { name: string };
