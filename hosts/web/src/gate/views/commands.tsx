/** The commands that decide. The page only writes them out. */

import { useState } from "preact/hooks";
import { counted } from "../../look/words.ts";
import type { Change, Item } from "../engine/types.ts";
import { type Joined, membersOf } from "../page/causes.ts";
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

/** Only the approvals that would take something. A group that is reviewed exhaustively is taken by name. */
function approvals(changes: Change[], title: string, options: string[]): Command[] {
  const open = changes.filter(({ kind, rejection }) => kind !== "removed" && !rejection);
  const names = open.flatMap(({ name, kind, depth }) =>
    depth === "exhaustive" && kind !== "policy" ? name : [],
  );
  const commands: Command[] = [];
  if (names.length < open.length) commands.push({ title, verb: "approve", options });
  if (names.length > 0) commands.push({ title: "Approve by name", verb: "approve", names });
  return commands;
}

export function CauseCommands(joined: Joined) {
  const { report, marks } = usePage();
  const options = joined.ids.flatMap((id) => option("--cause", id));
  const members = membersOf(report, joined);
  const whole = members.filter(
    ({ causes, explained }) => explained && causes.every((id) => joined.ids.includes(id)),
  );
  const commands = approvals(whole, "Approve", options);
  const [mixed, rejected] = [members.length - whole.length, whole.filter((it) => it.rejection)];
  const notes = [
    commands.some(({ names }) => names) &&
      "A group that is reviewed exhaustively is approved by name.",
    mixed > 0 && `Approving leaves ${counted(mixed, "behavior")} with other differences too.`,
    rejected.length > 0 && `It leaves ${counted(rejected.length, "rejected change")}.`,
  ];
  commands.push({ title: "Reject", verb: "reject", options });
  if (!marks.send) commands.unshift({ title: "Review first", verb: "review", options });
  return <Commands commands={commands} note={notes.filter(Boolean).join(" ")} />;
}

export function BulkCommands() {
  const { report, route } = usePage();
  const { group } = route;
  const changes = report.items.flatMap((item) =>
    item.change && (!group || item.group === group) ? item.change : [],
  );
  if (changes.length === 0) return null;
  const options = group ? option("--group", group) : [];
  const commands: Command[] = [
    { title: group ? "Review the group" : "Review all", verb: "review", options },
    ...approvals(changes, group ? "Approve the group" : "Approve all", group ? options : ["--all"]),
  ];
  const note =
    "Approving needs each change to have been reviewed. It leaves removals and rejected changes, and takes a group that is reviewed exhaustively only by name.";
  return <Commands commands={commands} note={note} />;
}

function Commands({ commands, note }: { commands: Command[]; note?: string }) {
  const { report, typing, setTyping } = usePage();
  const { dir } = report.origin;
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
                  <Copyable text={text} label={`the command to ${command.title.toLowerCase()}`} />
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
