import { Card } from "../parts.tsx";

interface Step {
  name: string;
  by: "runner" | "agent";
  does: string;
  /** Its failure goes back to the builder. */
  retries?: boolean;
}

const STEPS: Step[] = [
  {
    name: "Pick",
    by: "runner",
    does: "Takes the next unfinished task whose dependencies are done.",
  },
  {
    name: "Build",
    by: "agent",
    does: "Edits files in a git worktree, given the task and any feedback.",
  },
  {
    name: "Guard",
    by: "runner",
    does: "Undoes and records changes to the queue, the configuration, the store, protected paths and HEAD.",
    retries: true,
  },
  { name: "Check", by: "runner", does: "Runs the project's build and tests.", retries: true },
  {
    name: "Gate",
    by: "runner",
    does: "Sends back behaviors that moved. New ones, and those that the task names, await a person's review.",
    retries: true,
  },
  {
    name: "Evaluate",
    by: "agent",
    does: "A second agent scores the diff. The runner recomputes the score and applies the threshold.",
    retries: true,
  },
  {
    name: "Commit",
    by: "runner",
    does: "Marks the task as done, with one commit on the run's branch.",
  },
];

const BOX = { left: 4, width: 170, height: 40, pitch: 66 };
const RIGHT = BOX.left + BOX.width;
const RETURN = RIGHT + 56;
const BUILD = 1;

const middle = (index: number) => 4 + index * BOX.pitch + BOX.height / 2;

export function Architecture() {
  return (
    <div class="grid architecture">
      <Card title="The feature loop">
        <Diagram />
      </Card>
      <Card title="Agents propose, and the runner decides">
        <dl class="entries">
          {STEPS.map(({ name, does }) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd class="faint">{does}</dd>
            </div>
          ))}
        </dl>
        <p>
          A task that runs out of attempts is skipped, and its patch is kept. One that an agent
          escalates is parked for a person. A pipeline has the stages of its{" "}
          <code>nightshift.yaml</code> in place of these. Neither can approve a behavior.
        </p>
      </Card>
    </div>
  );
}

function Diagram() {
  const order = STEPS.map((step) => step.name).join(", ");
  const last = STEPS.findLastIndex((step) => step.retries);
  return (
    <svg
      class="diagram"
      role="img"
      aria-label={`The steps are ${order}. A failure goes back to Build as feedback.`}
      viewBox={`0 0 310 ${middle(STEPS.length - 1) + BOX.height / 2 + 4}`}
    >
      {STEPS.map(({ name, by, retries }, index) => (
        <g
          key={name}
          class={by === "agent" ? "accent" : "neutral"}
          transform={`translate(0 ${middle(index)})`}
        >
          <rect x={BOX.left} y={-BOX.height / 2} width={BOX.width} height={BOX.height} rx={6} />
          <text class="name" x={BOX.left + 14} dy="0.35em">
            {name}
          </text>
          <text x={RIGHT - 14} dy="0.35em" text-anchor="end">
            {by}
          </text>
          {index > 0 && (
            <path
              d={`M${BOX.left + BOX.width / 2},${BOX.height / 2 - BOX.pitch}V${-BOX.height / 2 - 2}m-4,-5l4,5l4,-5`}
            />
          )}
          {retries && <path class="warning" d={`M${RIGHT},0H${RETURN}`} />}
        </g>
      ))}
      <g class="warning">
        <path d={`M${RETURN},${middle(last)}V${middle(BUILD)}H${RIGHT + 2}m5,-4l-5,4l5,4`} />
        <text x={RETURN + 8} y={middle(BUILD + 0.5)} dy="0.35em">
          feedback
        </text>
      </g>
    </svg>
  );
}
