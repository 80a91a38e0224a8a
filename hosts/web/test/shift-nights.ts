/** Projects whose agents are scripts. No model is called, and the usage that they report is made up. */

import { MARKUP } from "./shift-metrics.ts";
import { Project } from "./shift-project.ts";

const FEATURES = [
  { id: 1, category: "scaffold", description: "A page of help" },
  {
    id: 2,
    category: "ledger",
    description: "Raise the fee to 3 cents",
    changes_behaviors: ["fee"],
  },
  { id: 3, category: "export", description: "Download a report as CSV" },
  { id: 4, category: "export", description: "Download a report as PDF" },
  { id: 5, category: "ledger", description: "Convert between currencies" },
];

/** #3 needs its second attempt, #4 ticks itself every time, and #5 is escalated. */
const BUILDER = String.raw`
cat > /dev/null
reply=Done.
case "$NIGHTSHIFT_TASK_ID" in
  1) printf 'Ledger\n\nPost a transfer with: ledger post\n' > help.txt ;;
  2) echo 3 > fee.txt ;;
  3) seq "$((NIGHTSHIFT_ATTEMPT * 6))" | sed "s/^/attempt $NIGHTSHIFT_ATTEMPT, row /" > report.csv ;;
  4) echo draft > report.pdf
     sed 's/"passes": false/"passes": true/' feature_list.json > list && mv list feature_list.json ;;
  5) reply='status: escalate\nreason: No source of exchange rates is named.' ;;
esac
printf '{"type": "result", "subtype": "success", "is_error": false, "result": "%s", "total_cost_usd": 0.05, "usage": {"input_tokens": 4000, "output_tokens": 1000}}\n' "$reply"
`;

const verdict = (score: number, feedback: object[]) =>
  JSON.stringify({
    scores: { completeness: score, visual_quality: 9, no_placeholders: 9 },
    summary: "Scripted evaluator.",
    feedback,
  });

const NO_HEADER = {
  dimension: "completeness",
  issue: "The column names are missing",
  file: "report.csv",
  fix: "Write a header row with the column names before the first row",
};

const EVALUATOR = `
if grep "attempt 1, row" > /dev/null
then echo '${verdict(1, [NO_HEADER])}'
else echo '${verdict(9, [])}'
fi
`;

/** A git repository with an approved store, after one run of the feature loop. */
export function featureNight(): Project {
  const features = FEATURES.map((feature) => ({ ...feature, verify: "It works", passes: false }));
  const project = new Project({
    "feature_list.json": `${JSON.stringify(features, null, 2)}\n`,
    "PROMPT_build.md": "Build the feature.\n",
    "builder.sh": BUILDER,
    "evaluator.sh": EVALUATOR,
    "fee.txt": "2\n",
    "capture.sh": "nightward capture fee < fee.txt\n",
    "nightward.toml": '[[suite]]\nname = "ledger"\ncommand = ["sh", "capture.sh"]\n',
    "nightshift.yaml": JSON.stringify({
      feature_loop: {
        builder: "sh builder.sh",
        check: ["true"],
        evaluator: "command:sh evaluator.sh",
      },
    }),
  });
  project.run("git init -q");
  for (const step of ["init", "run", "review", "approve --all"]) project.run(`nightward ${step}`);
  project.run("git add -A");
  project.run("git commit -qm Start");
  project.run("nightshift run --features feature_list.json --prompt PROMPT_build.md", 1);
  return project;
}

/** A pipeline over `titles`, which become T-1, T-2 and so on. Each agent is a shell script. */
export function pipeline(titles: string[], agents: Record<string, string>, stages: object[]) {
  const task = (title: string, index: number) =>
    `- [ ] T-${index + 1}: ${title}\n\nAcceptance Criteria:\n- It works\n`;
  const scripts = Object.entries(agents);
  const agent = (id: string) => ({
    backend: "command",
    system_prompt: "prompt.md",
    command: `sh ${id}.sh`,
  });
  return new Project({
    ...Object.fromEntries(scripts.map(([id, script]) => [`${id}.sh`, script])),
    "prompt.md": "A scripted agent reads nothing.\n",
    "tasks.md": titles.map(task).join("\n"),
    // JSON is YAML.
    "nightshift.yaml": JSON.stringify({
      project: { name: "ledger", root: ".", task_file: "tasks.md", artifact_dir: ".nightshift" },
      safety: {},
      agents: Object.fromEntries(scripts.map(([id]) => [id, agent(id)])),
      pipeline: { continue_on_task_failure: true, outage_retries: 0, stages },
    }),
  });
}

const PATCH = `--- a/page.sql
+++ b/page.sql
@@ -1,2 +1,2 @@
 select 1;
--- an old comment
+${MARKUP}
`;

/** After one run in which every agent prints markup and no usage. T-1 passes, and T-2 fails. */
export function markupNight(): Project {
  const project = pipeline(
    [MARKUP, "Second"],
    {
      planner: String.raw`printf '\033[31mred\033[0m\033[K %s \342\200\256reversed\n' '${MARKUP}'`,
      coder: `test "$NIGHTSHIFT_TASK_ID" = T-1 && cat fix.patch || sed 's/page.sql/other.sql/' fix.patch`,
      reviewer: `test "$NIGHTSHIFT_TASK_ID" = T-1 && echo 'status: pass' || echo 'status: fail'
        echo 'reason: ${MARKUP} [a link](javascript:void)'`,
    },
    [
      { id: "plan", type: "agent", agent: "planner", output: "plan #1 100% é.html" },
      { id: "write", type: "code_writer", agent: "coder" },
      { id: "apply", type: "patch_apply", mode: "apply" },
      { id: "review", type: "agent_review", agent: "reviewer" },
    ],
  );
  const before = "select 1;\n-- an old comment\n";
  project.write({ "fix.patch": PATCH, "page.sql": before, "other.sql": before });
  project.run("nightshift run --all", 1);
  return project;
}
