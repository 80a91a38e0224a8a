export { BundleRefusal, openBundle } from "./bundle-store.ts";
export { type Engine, loadEngine, type ModuleSource, type Store } from "./engine.ts";
export { MemoryStore, sha256 } from "./memory-store.ts";
