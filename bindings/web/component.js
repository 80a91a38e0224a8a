import { join } from "node:path";
import { fileURLToPath } from "node:url";

const dist = process.env.NIGHTWARD_DIST || fileURLToPath(new URL("../../dist", import.meta.url));

/** Where `./x package` left the component. */
export const COMPONENT = join(dist, "nightward.wasm");

/** And what wasm-bindgen made of `bundle/`. */
export const BUNDLE_READER = join(dist, "web-bundle");
