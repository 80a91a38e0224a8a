import { readdir, readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { launchChromium } from "../../../hosts/web/test/support/browser.ts";
import { answerEach } from "./answers.mjs";

const WEB = join(import.meta.dirname, "../../../bindings/web");
const { build } = createRequire(join(WEB, "package.json"))("esbuild");
const entryPoints = [join(import.meta.dirname, "page.mjs")];
const script = await build({ entryPoints, bundle: true, format: "esm", write: false });

const browser = await launchChromium();
try {
  const page = await browser.newPage();
  await page.addScriptTag({ type: "module", content: script.outputFiles[0].text });
  await page.waitForFunction("globalThis.statusOf !== undefined");
  for (const file of await readdir(join(WEB, "generated"))) {
    if (file.endsWith(".wasm")) {
      const base64 = await readFile(join(WEB, "generated", file), "base64");
      await page.evaluate((module) => globalThis.compile(...module), [file, base64]);
    }
  }
  await answerEach(async (root) =>
    page.evaluate((zip) => globalThis.statusOf(zip), await readFile(`${root}.zip`, "base64")),
  );
} finally {
  await browser.close();
}
