/** The HTML of the pictures beside a tab. Only the engine's PNG and JPEG bytes are ever drawn. */

import { createHash } from "node:crypto";
import { changedArea, closeUpOf } from "@nightward/web/changed-area";
import { visible } from "@nightward/web/visible";
import type { Picture, PictureChange } from "./engine.ts";

const STYLE = `
:root { --checks: repeating-conic-gradient(#fff 0 25%, #e4e4e4 0 50%) 0 0 / 16px 16px; }
fieldset { display: flex; flex-wrap: wrap; gap: 1em; padding: 1em 0 0; border: 0; }
img { display: block; }
figure { min-width: 0; margin: 0; }
figure img { max-width: 100%; background: var(--checks); }
figure svg { display: block; background: var(--checks); image-rendering: pixelated; }
.compared:not(.small) .close-ups { display: none; }
.pair { display: grid; grid-auto-columns: 1fr; grid-auto-flow: column; gap: 1em; }
.layers { display: grid; grid-template-columns: max-content; overflow: auto; }
.layers > div { grid-area: 1 / 1; background: var(--checks); }
body:has([value=swipe]:checked) .top { clip-path: inset(0 0 0 var(--share, 50%)); }
body:has([value=overlay]:checked) .top { opacity: calc(100% - var(--share, 50%)); }
body:not(:has([value=sides]:checked)) .sides,
body:not(:has([value=swipe]:checked, [value=overlay]:checked)) .layered,
body:not(:has([value=difference]:checked)) .difference { display: none; }
`;

// The two functions refer to nothing outside themselves, so their source runs in the page.
const SCRIPT = `
addEventListener("input", ({ target }) => {
  if (target.type !== "range") return;
  target.closest(".layered").style.setProperty("--share", target.value + "%");
});
document.querySelectorAll(".compared").forEach(async (compared) => {
  const difference = compared.querySelector(".difference img");
  const area = difference && (await (${changedArea})(difference.src));
  const part = area && (${closeUpOf})(area);
  if (!part) return;
  compared.classList.add("small");
  const images = compared.querySelectorAll(".pair img");
  compared.querySelectorAll("svg").forEach((svg, side) => {
    svg.firstChild.setAttribute("href", images[side].src);
    svg.setAttribute("viewBox", [part.left, part.top, part.width, part.height].join(" "));
  });
});
`;

const POLICY = `default-src 'none'; img-src data:; style-src ${hash(STYLE)}; script-src ${hash(SCRIPT)}`;

const MODES = `<fieldset aria-label="View">
<label><input type="radio" name="mode" value="sides" checked> Side by side</label>
<label><input type="radio" name="mode" value="swipe"> Swipe</label>
<label><input type="radio" name="mode" value="overlay"> Overlay</label>
<label><input type="radio" name="mode" value="difference"> Difference</label>
</fieldset>`;

export interface Pictured extends PictureChange {
  /** Of the behavior. */
  name: string;
}

/** None unless an image came, went or changed. */
export function picturePage(pictures: Pictured[]): string | undefined {
  const moved = pictures.filter((picture) => !isSame(picture));
  if (moved.length === 0) return undefined;
  const modes = moved.some(({ approved, received }) => approved && received) ? MODES : "";
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<style>${STYLE}</style>
</head>
<body>${modes}${moved.map(section).join("")}<script>${SCRIPT}</script></body>
</html>`;
}

function isSame({ approved, received }: PictureChange): boolean {
  return Boolean(approved && received && Buffer.compare(approved.bytes, received.bytes) === 0);
}

function section({ name, path, summary, approved, received, difference }: Pictured): string {
  const heading = `<h3>${text(name)} <code>${text(path)}</code></h3><p>${text(summary)}</p>`;
  const sides = figure("Approved", approved) + figure("Received", received);
  if (!approved || !received) return heading + sides;
  const marked = figure("Difference", difference) || "These are compared by bytes, not by pixels.";
  // The layers keep their own size, so that the pixels of two sizes still line up.
  return `${heading}
<div class="compared">
<div class="sides pair close-ups">${closeUp("Approved")}${closeUp("Received")}</div>
<div class="sides pair">${sides}</div>
<div class="layered">
<p>Received <input type="range" aria-label="Share of the approved picture"> Approved</p>
<div class="layers" tabindex="0">
<div>${image("Approved", approved)}</div><div class="top">${image("Received", received)}</div>
</div>
</div>
<div class="difference">${marked}</div>
</div>`;
}

/** The script fills it in, where the change is small. */
function closeUp(side: string): string {
  const label = `${side}, enlarged`;
  return `<figure><figcaption>${label}</figcaption><svg role="img" aria-label="${label}"><image/></svg></figure>`;
}

function figure(label: string, picture: Picture | undefined): string {
  if (!picture) return "";
  return `<figure><figcaption>${label}</figcaption>${image(label, picture)}</figure>`;
}

function image(label: string, { mediaType, bytes }: Picture): string {
  const address = `data:${text(mediaType)};base64,${Buffer.from(bytes).toString("base64")}`;
  return `<img alt="${label} pixels" src="${address}">`;
}

function text(words: string): string {
  return visible(words).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function hash(source: string): string {
  return `'sha256-${createHash("sha256").update(source).digest("base64")}'`;
}
