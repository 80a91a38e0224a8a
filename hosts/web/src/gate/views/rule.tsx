/** Tries a rule on this run. The form lives in the address, and nothing is written anywhere. */

import { counted } from "../../look/words.ts";
import type { RuleTrial } from "../engine/types.ts";
import { useEngine, usePage } from "../page/context.ts";
import { ACTIONS, actionOf, draftOf } from "../page/rule.ts";
import { Names } from "./names.tsx";
import { Copyable, Pending } from "./parts.tsx";
import { shown } from "./text.tsx";

export function RuleTrials() {
  const { route, refine } = usePage();
  const [action, draft] = [actionOf(route), draftOf(route)];
  return (
    <main class="page" tabIndex={-1}>
      <div class="columns even">
        <form
          class="card stack"
          aria-labelledby="rule"
          onSubmit={(event) => {
            event.preventDefault();
            refine({ tried: "yes" });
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
              value={action}
              onChange={(event) => refine({ action: event.currentTarget.value, tried: undefined })}
            >
              {Object.entries(ACTIONS).map(([key, words]) => (
                <option value={key}>{words}</option>
              ))}
            </select>
          </label>
          {action === "tolerance" && (
            <div class="pair">
              <Field name="abs" label="Absolute" empty="Such as 0.01" isNumber />
              <Field name="rel" label="Relative" empty="Such as 1e-6" isNumber />
            </div>
          )}
          {action === "mask" && (
            <Field
              name="pattern"
              label="Pattern"
              empty="The whole value, or a regular expression"
            />
          )}
          <Field name="path" label="Path" empty="$, or such as $.rows[*].id" />
          <div class="pair">
            <Field name="behaviors" label="Behaviors" empty="All, or a glob" />
            <Field name="group" label="Group" empty="All" />
          </div>
          <button type="submit" class="primary">
            Try it
          </button>
        </form>
        <section class="card stack" aria-labelledby="trial">
          <h2 id="trial">What it would hide</h2>
          {!route.tried ? (
            <p class="empty">The rule in the form has not been tried.</p>
          ) : "refusal" in draft ? (
            <p class="notice bad" role="alert">
              {draft.refusal}
            </p>
          ) : (
            <Trial {...draft} />
          )}
        </section>
      </div>
    </main>
  );
}

interface FieldProps {
  name: "abs" | "rel" | "pattern" | "path" | "behaviors" | "group";
  label: string;
  empty: string;
  isNumber?: boolean;
}

function Field({ name, label, empty, isNumber }: FieldProps) {
  const { route, refine } = usePage();
  const shared = {
    id: name,
    placeholder: empty,
    value: route[name] ?? "",
    onInput: (event: { currentTarget: HTMLInputElement }) =>
      refine({ [name]: event.currentTarget.value, tried: undefined }),
  };
  return (
    <label class="field" for={name}>
      {label}
      {isNumber ? (
        <input {...shared} type="number" min="0" step="any" />
      ) : (
        <input {...shared} autocomplete="off" autocapitalize="off" spellcheck={false} />
      )}
    </label>
  );
}

function effect({ hidden, lessened, differences }: RuleTrial): string {
  if (differences === 0 && hidden.length === 0) return "It would hide no difference of this run.";
  const gone = `${counted(hidden.length, "behavior")} would no longer differ`;
  const rest =
    lessened.length > 0 ? `, and ${counted(lessened.length, "other")} would differ less` : "";
  return `It would hide ${counted(differences, "difference")}: ${gone}${rest}.`;
}

function Trial({ rule, note }: { rule: string; note?: string }) {
  const answer = useEngine((engine) => engine.tryRule(rule), [rule]);
  if (!answer.value) return <Pending answer={answer} />;
  const { hidden, lessened, blinded, label, toml } = answer.value;
  const file = toml.startsWith("[[rule]]") ? "nightward.toml" : "pyproject.toml";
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
        <p class="faint">{shown(note ?? label)}</p>
      </div>
      <Names label="Changes that the rule touches" of={names} />
      {blinded.length > 0 && (
        <p class="notice warning">
          It also reaches {counted(blinded.length, "unchanged behavior")}, where such a change would
          go unseen from then on.
        </p>
      )}
      <Names label="Unchanged behaviors that it blinds" of={blinded.map((name) => ({ name }))} />
      <Copyable text={toml.trim()} label="the rule" />
      <p class="faint">
        Append this to <code>{file}</code> and run again. A new rule is a change of policy, and has
        this effect once the policy is approved.
      </p>
    </>
  );
}
