// Appends a line to NIGHTWARD_PROBE_LOG for each gap between two turns of the event loop.

const { appendFileSync, readFileSync } = require("node:fs");

const WORTH_NOTING_MS = 5;
const HEARTBEAT_MS = 200;

/** How long this thread has been ready to run but without a core. Only Linux tells. */
function starvedMs() {
  try {
    return Number(readFileSync("/proc/thread-self/schedstat", "utf8").split(" ")[1]) / 1e6;
  } catch {
    return 0;
  }
}

exports.activate = () => {
  let last = { at: Date.now(), starved: starvedMs() };
  let written = 0;
  setInterval(() => {
    const now = { at: Date.now(), starved: starvedMs() };
    const gap = { at: now.at, ms: now.at - last.at, starvedMs: now.starved - last.starved };
    if (gap.ms >= WORTH_NOTING_MS || now.at - written >= HEARTBEAT_MS) {
      appendFileSync(process.env.NIGHTWARD_PROBE_LOG, `${JSON.stringify(gap)}\n`);
      written = now.at;
    }
    last = now;
  }, 1);
};
