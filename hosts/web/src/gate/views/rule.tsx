/** Tries a rule on the changes of this run. Nothing is written anywhere. */

import { useState } from "preact/hooks";
import { counted } from "../../look/words.ts";
import type { RuleTrial } from "../engine/types.ts";
import { useAnswer } from "../page/answer.ts";
import { usePage } from "../page/context.ts";
import { Names } from "./names.tsx";
import { Copyable, Pending } from "./parts.tsx";

const ACTIONS = {
  tolerance: "Tolerance: let numbers drift a little",
  mask: "Mask: ignore a value, or part of a text",
  unordered: "Unordered: ignore the order of a list",
  number: "Number: replace ids by 1, 2, 3…",
};

type Action = keyof typeof ACTIONS;

/** The keys of the rule, in TOML. */
function ruleOf(form: HTMLFormElement): string {
  const fields = new FormData(form);
  const set = (keys: string[], write: (text: string) => string) =>
    keys.flatMap((key) => (fields.get(key) ? `${key} = ${write(String(fields.get(key)))}` : []));
  const bounds = set(["abs", "rel"], (text) => String(Number(text)));
  const action = fields.get("action");
  return [
    // TOML's basic strings are JSON's.
    ...set(["behaviors", "group", "path", "pattern"], JSON.stringify),
    action === "tolerance" ? `tolerance = { ${bounds.join(", ")} }` : `${action} = true`,
  ].join("\n");
}

export function RuleTrials() {
  const { route } = usePage();
  const [action, setAction] = useState<Action>("tolerance");
  const [rule, setRule] = useState<string>();
  return (
    <main class="page">
      <div class="columns even">
        <form
          class="card stack"
          aria-labelledby="rule"
          onSubmit={(event) => {
            event.preventDefault();
            setRule(ruleOf(event.currentTarget));
          }}
        >
          <div>
            <h1 id="rule" class="modest">
              Try a rule
            </h1>
            <p class="faint">See what it would hide in this run. Nothing on disk is changed.</p>
          </div>
          <label class="field">
            Action
            <select
              name="action"
              value={action}
              onChange={(event) => setAction(event.currentTarget.value as Action)}
            >
              {Object.entries(ACTIONS).map(([key, words]) => (
                <option value={key}>{words}</option>
              ))}
            </select>
          </label>
          {action === "tolerance" && (
            <div class="pair">
              <Bound name="abs" label="Absolute" example="0.01" />
              <Bound name="rel" label="Relative" example="1e-6" />
            </div>
          )}
          {action === "mask" && (
            <Field
              name="pattern"
              label="Pattern"
              empty="The whole value, or a regular expression"
            />
          )}
          <Field name="path" label="Path" empty="$, or such as $.rows[*].id" start={route.path} />
          <div class="pair">
            <Field
              name="behaviors"
              label="Behaviors"
              empty="All, or a glob"
              start={route.behavior}
            />
            <Field name="group" label="Group" empty="All" />
          </div>
          <button type="submit" class="primary">
            Try it
          </button>
        </form>
        <section class="card stack" aria-labelledby="trial">
          <h2 id="trial">What it would hide</h2>
          {rule === undefined ? (
            <p class="empty">No rule has been tried.</p>
          ) : (
            <Trial rule={rule} />
          )}
        </section>
      </div>
    </main>
  );
}

function Field(props: { name: string; label: string; empty: string; start?: string }) {
  return (
    <label class="field">
      {props.label}
      <input
        name={props.name}
        placeholder={props.empty}
        defaultValue={props.start}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
      />
    </label>
  );
}

function Bound({ name, label, example }: { name: string; label: string; example: string }) {
  return (
    <label class="field">
      {label}
      <input name={name} type="number" min="0" step="any" placeholder={`Such as ${example}`} />
    </label>
  );
}

function effect({ hidden, lessened, differences }: RuleTrial): string {
  if (differences === 0 && hidden.length === 0) return "It would hide nothing in this run.";
  const gone = `${counted(hidden.length, "behavior")} would no longer differ`;
  const rest =
    lessened.length > 0 ? `, and ${counted(lessened.length, "other")} would differ less` : "";
  return `It would hide ${counted(differences, "difference")}: ${gone}${rest}.`;
}

function Trial({ rule }: { rule: string }) {
  const { session } = usePage();
  const answer = useAnswer(() => session.tryRule(rule), [session, rule]);
  if (!answer.value) return <Pending answer={answer} />;
  const { hidden, lessened, label, toml } = answer.value;
  const names = [
    ...hidden.map((name) => ({ name, note: "would no longer differ" })),
    ...lessened.map((name) => ({ name, note: "would still differ" })),
  ];
  return (
    <>
      <div role="status">
        <p>
          <strong>{effect(answer.value)}</strong>
        </p>
        <p class="faint">{label}</p>
      </div>
      <Names label="Behaviors that the rule touches" of={names} />
      <Copyable text={toml.trim()} label="the rule" />
      <p class="faint">
        Append this to the project's configuration and run again. A new rule is a change of policy,
        which needs approval.
      </p>
    </>
  );
}
