/** Takes the manual's pictures of the dashboard, from a real project. */

import path from "node:path";
import { billing, editBilling } from "./support/edits.ts";
import { Desk, openBehavior } from "./support/view.ts";

const IMAGES = path.join(import.meta.dirname, "../../../docs/images");
const SCREEN = { viewport: { width: 1200, height: 820 }, deviceScaleFactor: 1.5 };

const desk = new Desk();
try {
  const { page } = await desk.open(await desk.serve(editBilling(billing(desk.folder))), SCREEN);
  await page.screenshot({ path: path.join(IMAGES, "dashboard.png") });
  await openBehavior(page, "invoice[041]");
  await page.getByRole("searchbox").fill("invoice[04");
  await page.getByRole("searchbox").blur();
  await page.getByText("Marked as reviewed").waitFor();
  await page.getByText("✓ reviewed").waitFor();
  await page.screenshot({ path: path.join(IMAGES, "dashboard-behavior.png"), caret: "hide" });
} finally {
  await desk.close();
}
