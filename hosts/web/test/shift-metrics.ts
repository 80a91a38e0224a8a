/** Files in the shape of AgentForge's metrics.json. Their contents are made up. */

const START = Date.parse("2026-07-04T02:15:30Z");

/** A description, a category, the score of each attempt, and the lines added or null if skipped. */
const NIGHT: [string, string, number[], number | null][] = [
  ["A /ping route", "scaffold", [9], 21],
  ["Accounts, with opening balances", "ledger", [8], 164],
  ["Post a transfer between two accounts", "ledger", [5, 8], 212],
  ["Refuse a transfer that overdraws", "ledger", [9], 48],
  ["Import a bank's CSV statement", "import", [0, 6, 8], 305],
  ["Match imported rows to transfers", "import", [4, 5, 5], null],
  ["A monthly report by account", "reports", [7], 131],
  ["Chart the balance over time", "reports", [6, 9], 188],
  ["Download a report as CSV", "export", [8], 57],
  ["Download a report as PDF", "export", [0, 3], null],
  ["Search transfers by payee", "ledger", [10], 74],
  ["Empty states for every list", "polish", [6, 7], 96],
];

/** A whole night: 10 features passed, 2 skipped and 1 pending, in 20 attempts. */
export function tidyMetrics() {
  let clock = START;
  const now = () => new Date(clock).toISOString().replace(".000Z", "+00:00");
  const features = NIGHT.map(([description, category, scores, lines], index) => {
    const started_at = now();
    const attempts = scores.map((score, attempt) => ({
      iteration: attempt + 1,
      score,
      feedback: score < 7 ? "src/ledger.py: handle the empty case before the loop" : "",
      tokens_coder: 4000 + 40 * (lines ?? 150),
      tokens_evaluator: score === 0 ? 0 : 900 + 4 * (lines ?? 150),
      duration_sec: 120 + (lines ?? 150),
    }));
    for (const attempt of attempts) clock += 1000 * attempt.duration_sec;
    return {
      id: index + 1,
      description,
      category,
      status: lines === null ? "skipped" : "passed",
      final_score: Math.max(...scores),
      attempts,
      started_at,
      completed_at: now(),
      lines_added: lines ?? 0,
      commit_sha: lines === null ? "" : ((index + 17) * 0x7a3f1d).toString(16),
    };
  });
  const attempts = features.flatMap((feature) => feature.attempts);
  const tokens_coder = attempts.reduce((sum, attempt) => sum + attempt.tokens_coder, 0);
  const tokens_evaluator = attempts.reduce((sum, attempt) => sum + attempt.tokens_evaluator, 0);
  const pending = { id: 13, description: "Undo", status: "pending", final_score: 0, attempts: [] };
  return {
    project: "ledger",
    started_at: "2026-07-04T02:15:30+00:00",
    features: [...features, pending],
    totals: {
      tokens_coder,
      tokens_evaluator,
      cost_usd: Number(((10 * tokens_coder + 3 * tokens_evaluator) / 1e6).toFixed(4)),
      elapsed_sec: (clock - START) / 1000,
    },
  };
}

/** Would set `window.hacked` and leave an element behind, if it were ever parsed as HTML. */
export const MARKUP =
  '<img class="injected" src="x" onerror="window.hacked=1"><script>window.hacked=1</script>';

/** Nulls, offsets, missing fields and fields of the wrong type. Only #1 reports usage. */
export const ODD_METRICS = {
  project: MARKUP,
  started_at: null,
  features: [
    {
      id: 1,
      description: "Finished last, in Kolkata",
      category: MARKUP,
      status: "passed",
      final_score: "8",
      attempts: [{ score: 8, tokens_coder: "1500", tokens_evaluator: 500, duration_sec: 60 }],
      started_at: "2026-07-04T08:29:00+05:30",
      completed_at: "2026-07-04T08:30:00.123456+05:30",
      lines_added: 12,
      commit_sha: "aaaaaaa",
    },
    {
      id: 2,
      description: "Finished first, in Los Angeles",
      status: "passed",
      final_score: 7.5,
      attempts: [{ score: 7.5, tokens_coder: null }],
      started_at: "2026-07-03 18:50:00-0700",
      completed_at: "2026-07-03T19:00:00-07",
      commit_sha: "bbbbbbb",
    },
    { id: 3, description: MARKUP, status: "passed", attempts: null, completed_at: "feature 12" },
    { id: 4, description: "x".repeat(300), status: "skipped", attempts: [], skip_reason: MARKUP },
    { id: 4, description: null, status: "pending", final_score: 0, started_at: null },
    { status: "In Progress", final_score: 900, attempts: 2, lines_added: -1, category: ["ui"] },
    null,
    "not an entry",
  ],
};
