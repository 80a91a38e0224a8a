/** The entry of the site, whose files lie beside the page. */

import { render } from "preact";
import { App } from "./views/app.tsx";

/** The build fills this in. */
declare const MODULE_NAMES: string[];

async function download(file: string): Promise<ArrayBuffer> {
  const response = await fetch(file, { cache: "no-cache" });
  if (!response.ok) throw new Error(`could not load ${file}: HTTP ${response.status}`);
  return response.arrayBuffer();
}

let compiled: ReturnType<typeof compileModules> | undefined;

function modules() {
  compiled ??= compileModules();
  return compiled;
}

async function compileModules() {
  const compile = async (name: string) => [name, await WebAssembly.compile(await download(name))];
  return Object.fromEntries(await Promise.all(MODULE_NAMES.map(compile)));
}

render(
  <App
    runtime={{ modules, workerUrl: Promise.resolve("worker.js") }}
    ownBundle={() => download("bundle.zip")}
    mayBeServed
  />,
  document.getElementById("app") as HTMLElement,
);
