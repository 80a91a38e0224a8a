/** Real Firefox, driven over WebDriver BiDi, which can reach nothing but the loopback. */

// Playwright needs a Firefox that it has patched, or one that is newer than Debian's.
import { type Browser, launch } from "puppeteer-core";
import { PATIENCE_MS } from "./waiting.ts";

export type { Browser, Page } from "puppeteer-core";

const QUIET = { "network.dns.disabled": true, "network.proxy.type": 0, "network.trr.mode": 5 };

export function launchFirefox(): Promise<Browser> {
  const executablePath = process.env.NIGHTWARD_FIREFOX;
  if (!executablePath) throw new Error("NIGHTWARD_FIREFOX is not set; `./x test` sets it");
  const options = { executablePath, extraPrefsFirefox: QUIET, timeout: PATIENCE_MS };
  return launch({ browser: "firefox", ...options });
}
