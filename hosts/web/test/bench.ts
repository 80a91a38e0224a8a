/** Prints the component's size, the time to the first screen, frame times, and how soon an edit shows. */

import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, statSync } from "node:fs";
import path from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { COMPONENT } from "@nightward/web/component";
import type { Page } from "playwright-core";
import { Desk, goTo, Project } from "./support/view.ts";

const TARGET_MS = 700;
const LOADS = Number(process.argv[3] ?? 5);
const BEHAVIORS = Number(process.argv[2] ?? 10_000);
const WORKLOAD = path.join(import.meta.dirname, "../../../tests/bench/workload.py");

interface Times {
  firstScreen: number;
  recomputed: number;
}

/** Runs in the page before its own script. Times are from the start of the navigation. */
function watchLoading(): void {
  const painted = (isReady: () => unknown) =>
    new Promise<number>((resolve) => {
      const observer = new MutationObserver(() => {
        if (!isReady()) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
      });
      observer.observe(document, { childList: true, characterData: true, subtree: true });
    });
  const times = Promise.all([
    painted(() => document.querySelector(".tile") && document.querySelector(".causes a")),
    painted(() => document.querySelector(".provenance")?.textContent.includes("Recomputed")),
  ]).then(([firstScreen, recomputed]) => ({ firstScreen, recomputed }));
  Object.assign(window, { times });
}

/** Scrolls from top to bottom, two rows a frame, and gives the time between frames. */
function scroll(page: Page): Promise<number[]> {
  return page.getByRole("listbox").evaluate(async (list) => {
    const frame = () => new Promise<number>(requestAnimationFrame);
    const gaps = [];
    let last = await frame();
    for (let top = 0; top < list.scrollHeight - list.clientHeight; top += 104) {
      list.scrollTop = top;
      const now = await frame();
      gaps.push(now - last);
      last = now;
    }
    return gaps;
  });
}

/** The time from writing a source file until the page says stale. */
async function followEdit(page: Page, project: Project): Promise<number> {
  const says = (verdict: string) =>
    page.waitForFunction((verdict) => document.title.startsWith(verdict), verdict);
  const start = performance.now();
  project.write("more.py", "");
  await says("Stale");
  const time = performance.now() - start;
  rmSync(path.join(project.root, "more.py"));
  await says("Breached");
  return time;
}

function print(title: string, values: number[], shares: Record<string, number>): void {
  const sorted = values.toSorted((one, other) => one - other);
  const at = (share: number) => sorted[Math.round(share * (sorted.length - 1))]?.toFixed(1);
  const figures = Object.entries(shares).map(([name, share]) => `${name} ${at(share)} ms`);
  console.log(title.padEnd(44) + figures.join(", "));
}

const component = readFileSync(COMPONENT);
const [raw, gzip, brotli] = [component, gzipSync(component), brotliCompressSync(component)].map(
  ({ length }) => `${(length / 1e6).toFixed(2)} MB`,
);
console.log(`the component: ${raw}, ${gzip} with gzip, ${brotli} with brotli`);

const desk = new Desk();
try {
  execFileSync("python", [WORKLOAD, desk.folder, String(BEHAVIORS)]);
  const project = new Project(path.join(desk.folder, "nw")).approved();
  project.replace("payload.py", 'os.environ.get("WL_CHANGED") == "1"', "True");
  project.nightward("run");
  const address = await desk.serve(project);
  const { size } = statSync(path.join(project.root, "nightward-site", "bundle.zip"));
  const changes = project.unapproved().length;
  console.log(
    `${BEHAVIORS} behaviors, ${changes} changes, a bundle of ${(size / 1e6).toFixed(1)} MB`,
  );

  const loads: Times[] = [];
  let frames: number[] = [];
  const follows: number[] = [];
  while (loads.length < LOADS) {
    const { page } = await desk.visit("about:blank");
    await page.addInitScript(watchLoading);
    await page.goto(address);
    loads.push(await page.evaluate<Times>("times"));
    if (loads.length === LOADS) {
      await goTo(page, "Changes");
      frames = await scroll(page);
      while (follows.length < LOADS) follows.push(await followEdit(page, project));
    }
    await desk.closePages();
  }

  const spread = { median: 0.5, worst: 1 };
  const of = (key: keyof Times) => loads.map((times) => times[key]);
  print(`first screen (target: ${TARGET_MS} ms)`, of("firstScreen"), spread);
  print("recomputed from the values", of("recomputed"), spread);
  print("an edit shows as stale", follows, spread);
  print(`frames while scrolling (${frames.length})`, frames, { median: 0.5, p99: 0.99, worst: 1 });
} finally {
  await desk.close();
}
