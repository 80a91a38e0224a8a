// What chromium.mjs runs in its page.

import { loadEngine, openBundle } from "@nightward/web";

const bytesOf = (base64) => Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
const compiled = new Map();
const modules = (file) => compiled.get(file);

globalThis.compile = async (file, base64) => {
  compiled.set(file, await WebAssembly.compile(bytesOf(base64)));
};

globalThis.statusOf = async (base64) => {
  const store = await openBundle(modules, bytesOf(base64));
  const { inspect } = await loadEngine(modules, store);
  try {
    return inspect.Inspection.ofBundle(true).statusJson();
  } catch (error) {
    // The engine's error is a plain record, which would not cross to the driver.
    if (error.kind === undefined) {
      throw error;
    }
    return JSON.stringify({ error });
  } finally {
    store.close();
  }
};
