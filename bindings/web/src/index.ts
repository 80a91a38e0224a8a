export { openBundle } from "./bundle-store.js";
export { type Engine, loadEngine, type ModuleSource, type Store } from "./engine.js";
export { MemoryStore, sha256 } from "./memory-store.js";
