/** The entry of the single file, which carries the engine and the bundle as base64. */

import { render } from "preact";
import { App } from "./views/app.tsx";

function decode(block: Element | null): Uint8Array<ArrayBuffer> {
  const text = atob(block?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

function unpack(block: Element | null): Promise<ArrayBuffer> {
  const packed = new Blob([decode(block)]).stream();
  return new Response(packed.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

async function modules() {
  const blocks = [...document.querySelectorAll<HTMLElement>('[data-name$=".wasm"]')];
  const compile = async (block: HTMLElement) => [
    block.dataset.name,
    await WebAssembly.compile(await unpack(block)),
  ];
  return Object.fromEntries(await Promise.all(blocks.map(compile)));
}

async function workerUrl() {
  const script = await unpack(document.querySelector('[data-name="worker.js"]'));
  return URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
}

const compiled = modules();

render(
  <App
    runtime={{ modules: () => compiled, workerUrl: workerUrl() }}
    ownBundle={async () => decode(document.getElementById("bundle")).buffer}
    mayBeServed={false}
  />,
  document.getElementById("app") as HTMLElement,
);
