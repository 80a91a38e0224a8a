/** The commands that decide. The page only writes them out. */

import { useState } from "preact/hooks";
import { counted } from "../../look/words.ts";
import type { Cause, Item } from "../engine/types.ts";
import { usePage } from "../page/context.ts";
import { commandLine, type Shell } from "../page/shell.ts";
import { Copyable } from "./parts.tsx";

interface Command {
  title: string;
  verb: "review" | "approve" | "reject";
  options?: string[];
  names?: string[];
}

/** A value that starts with a dash would be taken for another option. */
function option(flag: string, value: string): string[] {
  return value.startsWith("-") ? [`${flag}=${value}`] : [flag, value];
}

export function BehaviorCommands({ item }: { item: Item }) {
  const { marks } = usePage();
  const { name, kind, change } = item;
  const names = [name];
  const approval: Command =
    kind === "removed"
      ? { title: "Accept the removal", verb: "approve", options: ["--remove"], names }
      : { title: change ? "Approve" : "Make it the baseline", verb: "approve", names };
  const commands: Command[] = [approval];
  if (!marks.send && !marks.isReviewed(item)) {
    commands.unshift({ title: "Review first", verb: "review", names });
  }
  if (kind !== "policy") commands.push({ title: "Reject", verb: "reject", names });
  return <Commands commands={commands} />;
}

export function CauseCommands({ cause: { id } }: { cause: Cause }) {
  const { report, marks } = usePage();
  const options = option("--cause", id);
  const members = report.items.flatMap(({ change }) => (change?.causes.includes(id) ? change : []));
  const mixed = members.filter(({ causes, explained }) => causes.length > 1 || !explained).length;
  const commands: Command[] = [
    { title: "Approve", verb: "approve", options },
    { title: "Reject", verb: "reject", options },
  ];
  if (!marks.send) commands.unshift({ title: "Review first", verb: "review", options });
  const note = `${counted(mixed, "behavior has", "behaviors have")} other differences too. Approving takes a behavior only if a --cause names each of them.`;
  return <Commands commands={commands} note={mixed > 0 ? note : undefined} />;
}

export function BulkCommands() {
  const { report, route } = usePage();
  const { group } = route;
  if (!report.items.some((item) => item.change && (!group || item.group === group))) return null;
  const options = group ? option("--group", group) : [];
  const commands: Command[] = [
    { title: group ? "Review the group" : "Review all", verb: "review", options },
    group
      ? { title: "Approve the group", verb: "approve", options }
      : { title: "Approve all", verb: "approve", options: ["--all"] },
  ];
  const note =
    "Approving needs each change to have been reviewed. It leaves removals, rejected changes and groups that are reviewed exhaustively.";
  return <Commands commands={commands} note={note} />;
}

function Commands({ commands, note }: { commands: Command[]; note?: string }) {
  const { dir, typing, setTyping } = usePage();
  const [reason, setReason] = useState("");
  const write = ({ verb, options = [], names = [] }: Command) =>
    commandLine(typing.shell, [
      "nightward",
      verb,
      ...(dir ? option("--dir", dir) : []),
      ...options,
      ...(verb === "reject" && reason ? option("--reason", reason) : []),
      ...(verb !== "review" && typing.signs ? ["--sign"] : []),
      ...(names.some((name) => name.startsWith("-")) ? ["--"] : []),
      ...names,
    ]);
  return (
    <section class="stack" aria-labelledby="decide">
      <div class="row spread">
        <h3 id="decide">Decide in a terminal</h3>
        <div class="row">
          <label class="row">
            <input
              type="checkbox"
              checked={typing.signs}
              onChange={(event) => setTyping({ ...typing, signs: event.currentTarget.checked })}
            />
            Sign
          </label>
          <select
            aria-label="Shell"
            value={typing.shell}
            onChange={(event) =>
              setTyping({ ...typing, shell: event.currentTarget.value as Shell })
            }
          >
            <option value="posix">sh, bash, zsh</option>
            <option value="powershell">PowerShell</option>
          </select>
        </div>
      </div>
      <dl class="facts commands">
        {commands.map((command) => {
          const text = write(command);
          return (
            <>
              <dt>{command.title}</dt>
              <dd class="stack">
                {text === undefined ? (
                  <p>
                    No command can hold a NUL. Use <code>nightward review -i</code>.
                  </p>
                ) : (
                  <Copyable text={text} label={`the command to ${command.verb}`} />
                )}
                {command.verb === "reject" && (
                  <input
                    aria-label="Reason for rejecting"
                    placeholder="Why is it wrong? Agents read the reason."
                    value={reason}
                    onInput={(event) => setReason(event.currentTarget.value)}
                  />
                )}
              </dd>
            </>
          );
        })}
      </dl>
      {note && <p class="faint">{note}</p>}
    </section>
  );
}
