import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { launchChromium } from "@nightward/testing/chromium";
import { GENERATED, moduleNames } from "@nightward/web/files";
import { build } from "esbuild";
import { answerEach } from "./answers.mjs";

const entryPoints = [join(import.meta.dirname, "page.mjs")];
const script = await build({ entryPoints, bundle: true, format: "esm", write: false });

const browser = await launchChromium();
try {
  const page = await browser.newPage();
  await page.addScriptTag({ type: "module", content: script.outputFiles[0].text });
  await page.waitForFunction("globalThis.statusOf !== undefined");
  for (const file of moduleNames()) {
    const base64 = await readFile(join(GENERATED, file), "base64");
    await page.evaluate((module) => globalThis.compile(...module), [file, base64]);
  }
  await answerEach(async (root) =>
    page.evaluate((zip) => globalThis.statusOf(zip), await readFile(`${root}.zip`, "base64")),
  );
} finally {
  await browser.close();
}
