/** Real Firefox, driven over WebDriver BiDi, which can reach nothing but the loopback. */

import { type Browser, firefox } from "playwright-core";

const QUIET = { "network.dns.disabled": true, "network.proxy.type": 0, "network.trr.mode": 5 };

export function launchFirefox(): Promise<Browser> {
  const executablePath = process.env.NIGHTWARD_FIREFOX;
  if (!executablePath) throw new Error("NIGHTWARD_FIREFOX is not set; `./x test` sets it");
  // Without this channel, Playwright expects a Firefox that it has patched.
  return firefox.launch({ channel: "moz-firefox", executablePath, firefoxUserPrefs: QUIET });
}
