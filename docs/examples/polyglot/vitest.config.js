import { nightward } from "nightward-gate/vitest";

export default { plugins: [nightward()] };
