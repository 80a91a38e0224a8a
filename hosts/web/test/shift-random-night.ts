/** A feature loop whose every call is drawn from a seed: its usage, its score, and whether it hangs. */

import fs from "node:fs";
import path from "node:path";
import { eventually } from "@nightward/testing/waiting";
import { kill, Project } from "./shift-project.ts";

const MOST_CALLS = 120;

export interface Odds {
  features: number;
  /** The chance that a call reports no usage. */
  silence: number;
  /** The chance that a check or a score falls short. */
  failure: number;
  kills: number;
}

/** Calls are numbered across both roles. One that is held waits until the test has killed the runner. */
const AGENT = `
cat > /dev/null
echo "$1" >> "$HOME/calls"
call=$(grep -c . "$HOME/calls")
if [ -e "$HOME/held/$call" ]; then
  touch "$HOME/waiting"
  while [ -e "$HOME/waiting" ]; do sleep 0.1; done
  exit 1
fi
if [ "$1" = builder ]; then echo "$call" >> work.txt; fi
cat "$HOME/replies/$1-$call"
`;
const CHECK = 'test ! -e "$HOME/broken/$(grep -c . "$HOME/calls")"';

function generator(seed: number): () => number {
  let state = seed * 7919;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

function verdict(score: number): string {
  const fix = "Write one more line, with the name of the feature in it";
  const feedback = [
    { dimension: "completeness", issue: "A line is missing", file: "work.txt", fix },
  ];
  return JSON.stringify({
    scores: { completeness: score, visual_quality: score, no_placeholders: score },
    summary: "Scripted evaluator.",
    feedback: score < 7 ? feedback : [],
  });
}

export class RandomNight {
  readonly project: Project;
  /** What each call reports, by its number less one. */
  readonly #usage: ({ tokens: number; cents: number } | null)[] = [];

  constructor(seed: number, odds: Odds) {
    const random = generator(seed);
    const upTo = (most: number) => 1 + Math.floor(random() * most);
    const features = Array.from({ length: odds.features }, (_, index) => ({
      id: index + 1,
      description: `Feature ${index + 1}`,
      passes: false,
    }));
    const files: Record<string, string> = {
      "feature_list.json": JSON.stringify(features),
      "PROMPT_build.md": "Build the feature.\n",
      "PROMPT_plan.md": "Look for gaps.\n",
      "agent.sh": AGENT,
      "check.sh": CHECK,
      "nightshift.yaml": JSON.stringify({
        feature_loop: {
          features: "feature_list.json",
          prompt: "PROMPT_build.md",
          plan_prompt: "PROMPT_plan.md",
          builder: "sh agent.sh builder",
          check: ["sh check.sh"],
          evaluator: "command:sh agent.sh evaluator",
        },
      }),
    };
    let held = 0;
    for (let kills = 0; kills < odds.kills; kills++) {
      held += upTo(4);
      files[`../held/${held}`] = "";
    }
    for (let call = 1; call <= MOST_CALLS; call++) {
      const [input_tokens, output_tokens, cents] = [upTo(9000), upTo(2000), upTo(40) + 10];
      const isSilent = random() < odds.silence || `../held/${call}` in files;
      const usage = { total_cost_usd: cents / 100, usage: { input_tokens, output_tokens } };
      const reply = (result: string) =>
        isSilent
          ? result
          : JSON.stringify({ type: "result", subtype: "success", result, ...usage });
      files[`../replies/builder-${call}`] = reply("Done.");
      files[`../replies/evaluator-${call}`] = reply(verdict(random() < odds.failure ? upTo(6) : 9));
      if (random() < odds.failure) files[`../broken/${call}`] = "";
      this.#usage.push(isSilent ? null : { tokens: input_tokens + output_tokens, cents });
    }
    this.project = new Project(files);
    for (const step of ["init -q", "add -A", "commit -qm Start"]) this.project.run(`git ${step}`);
  }

  /** Runs until the night ends, or until a call is held, which kills it. Returns whether it ended. */
  async work(...options: string[]): Promise<boolean> {
    const waiting = path.join(this.project.home, "waiting");
    const runner = this.project.start("run", ...options);
    runner.stdout.resume();
    await eventually(() => {
      if (runner.exitCode === null && !fs.existsSync(waiting)) throw new Error("it is at work");
    });
    const hasEnded = runner.exitCode !== null;
    await kill(runner);
    fs.rmSync(waiting, { force: true });
    return hasEnded;
  }

  /** What the agents have reported so far, counted without nightshift. */
  reported(): { tokens: number; cents: number; whole: boolean } {
    const calls = fs.readFileSync(path.join(this.project.home, "calls"), "utf8").trim().split("\n");
    const made = this.#usage.slice(0, calls.length);
    return {
      tokens: made.reduce((sum, usage) => sum + (usage?.tokens ?? 0), 0),
      cents: made.reduce((sum, usage) => sum + (usage?.cents ?? 0), 0),
      whole: !made.includes(null),
    };
  }
}
