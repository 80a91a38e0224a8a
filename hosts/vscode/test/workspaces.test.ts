/** Workspaces that are not one trusted folder with one sound store. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, rmSync, utimesSync } from "node:fs";
import path from "node:path";
import { after, before, describe } from "node:test";
import { approvedTiny, Project, tiny } from "@nightward/testing/project";
import { eventually } from "@nightward/testing/waiting";
import { Server } from "./support/server.ts";
import { story } from "./support/story.ts";
import type { Window } from "./support/window.ts";

function breached(root: string): Project {
  const project = approvedTiny(root);
  project.write("app.py", "VALUE = 22\n");
  project.nightward("run");
  return project;
}

describe("several folders, on the WebAssembly backend", () => {
  const server = new Server();
  const top = new Project(server.folder);
  const at = (folder: string) => path.join(server.folder, folder);
  let window: Window;
  const step = story(() => window);
  let api: Project;
  let nested: Project;

  const openFolders = (...folders: string[]) =>
    top.write("all.code-workspace", JSON.stringify({ folders: folders.map((path) => ({ path })) }));

  before(async () => {
    nested = breached(at("api/nested"));
    api = breached(at("api"));
    approvedTiny(at("web")).write("src/notes.txt", "");
    tiny(at("fresh"));
    openFolders("fresh", "empty");
    new Project(at("empty"));
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", at("key")]);
    top.write("gitconfig", `[user]\nsigningkey = ${at("key")}\n`);
    await server.start({ env: { NIGHTWARD_BACKEND: "wasm", GIT_CONFIG_GLOBAL: at("gitconfig") } });
    window = await server.open(at("all.code-workspace"));
  });

  after(() => server.stop());

  step("with no store, the view offers to create one", async () => {
    await window.openView();
    await window.sidebar.getByRole("button", { name: "Create a Store" }).waitFor();
    assert.equal(await window.statusItem.isVisible(), false);
    await window.picture("welcome");
    await window.sidebar.getByRole("button", { name: "Create a Store" }).click();
    await window.page.locator(".quick-input-list").getByText("fresh", { exact: true }).click();
    await window.showsStatus("unknown");
    assert.deepEqual(
      [existsSync(at("fresh/.nightward")), existsSync(at("empty/.nightward"))],
      [true, false],
    );
  });

  step(
    "stores in, below and above the folders each have a verdict, and the worst is in sight",
    async () => {
      rmSync(at("fresh/.nightward"), { recursive: true });
      await window.statusItem.waitFor({ state: "hidden" });
      openFolders("fresh", "api", "web/src");
      const breach = ["  Outliers | 1", "    value | changed"];
      await window.showsTree([
        ...["api | breached (1 unapproved)", ...breach],
        ...["api/nested | breached (1 unapproved)", ...breach],
        ...["web | intact (1 unchanged)", "  1 behavior as approved"],
      ]);
      await window.showsStatus("breached (2 unapproved)");
      await window.picture("stores");
    },
  );

  step(
    "a slow click on a row's button holds through file events that change no verdict",
    async () => {
      const touching = setInterval(() => utimesSync(at("api/app.py"), new Date(), new Date()), 100);
      try {
        await window.clickOnRow("value", "Approve Change", 1500);
        await window.answer("Approve value?", "Cancel");
      } finally {
        clearInterval(touching);
      }
    },
  );

  step("a value that moves under the confirmation is refused, and shown again", async () => {
    await window.clickOnRow("value", "Approve Change");
    api.write("app.py", "VALUE = 333\n");
    api.nightward("run");
    api.nightward("review");
    await window.answer("Approve value?", "Approve");
    await window.showsNotification(/value is no longer as that tab showed it/);
    assert.deepEqual(api.unapproved(), ["value"]);
    await window.showsDiff(["1"], ["333"]);
  });

  step("a decision touches only its own store", async () => {
    await window.clickOnRow("value", "Approve Change");
    await window.answer("Approve value?", "Approve");
    await window.showsStatus("breached (1 unapproved)");
    assert.deepEqual([api.unapproved(), nested.unapproved()], [[], ["value"]]);
  });

  step("a corrupt store shows its error and no verdict, until it is mended", async () => {
    const file = ".nightward/baseline/value.approved.json";
    const sound = api.read(file);
    api.write(file, "{");
    await window.showsStatus("error");
    await eventually(async () => {
      const [store, error] = await window.rows();
      assert.equal(store, "api | error");
      assert.match(error ?? "", /value\.approved\.json/);
    });
    await window.picture("corrupt");
    api.write(file, sound);
    await window.showsStatus("breached (1 unapproved)");
  });

  step("a decision is signed where the store lists signers", async () => {
    nested.write(".nightward/allowed_signers", `reviewer@example.com ${top.read("key.pub")}`);
    await window.command("Nightward: Approve All");
    await window.answer("Approve 1 change?", "Approve and Sign");
    await window.showsStatus("intact (3 unchanged)");
    assert.equal(readdirSync(path.join(nested.store, "signatures")).length, 1);
  });
});

describe("a folder that is not trusted", () => {
  const server = new Server();
  const trace = path.join(server.folder, "trace");
  let window: Window;
  const step = story(() => window);
  let project: Project;

  before(async () => {
    project = tiny(path.join(server.folder, "stranger"));
    project.write("tool.sh", `#!/bin/sh\necho "$*" >> '${trace}'\n`, 0o755);
    const settings = { "nightward.path": "tool.sh", "nightward.stores": ["../extra"] };
    project.write(".vscode/settings.json", JSON.stringify(settings));
    project.nightward("init", "--dir", "../extra");
    breached(project.root);
    const keybindings = [
      { key: "ctrl+alt+1", command: "runCommands", args: { commands: ["nightward.run"] } },
      { key: "ctrl+alt+2", command: "runCommands", args: { commands: ["nightward.approve"] } },
    ];
    await server.start({ asksForTrust: true, keybindings });
    window = await server.open(project.root);
  });

  after(() => server.stop());

  step("shows the verdict and the diff, and neither runs nor decides", async () => {
    await window.showsStatus("breached (1 unapproved)");
    await window.statusItem.click();
    await window.showsTree(["Outliers | 1", "  value | changed"]);
    await window.openRow("value");
    await window.showsDiff(["1"], ["22"]);
    for (const key of ["Control+Alt+1", "Control+Alt+2"]) {
      await window.page.keyboard.press(key);
      await window.showsNotification(/this workspace is not trusted/);
      await window.clearNotifications();
    }
    assert.equal(existsSync(trace), false);
    assert.deepEqual(project.unapproved(), ["value"]);
  });

  step("has the program and the stores of its settings once it is trusted", async () => {
    await window.command("Workspaces: Manage Workspace Trust");
    await window.page.getByRole("button", { name: "Trust", exact: true }).click();
    await window.page.locator('[id="status.workspaceTrust"]').waitFor({ state: "hidden" });
    await window.row("extra").waitFor();
    await window.command("Nightward: Run");
    const calls = `run --dir ${path.join(server.folder, "extra")}\nrun\n`;
    await eventually(() => assert.equal(project.read("../trace"), calls));
  });
});
