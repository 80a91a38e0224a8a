/** Real Chromium, which can reach nothing but the loopback. */

import { type Browser, chromium } from "playwright-core";

const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export function launchChromium(): Promise<Browser> {
  const executablePath = process.env.NIGHTWARD_CHROMIUM;
  if (!executablePath) throw new Error("NIGHTWARD_CHROMIUM is not set; `./x test` sets it");
  return chromium.launch({ executablePath, args: QUIET });
}
