/** Real VS Code: code-server on the loopback with the .vsix installed, and Chromium to drive it. */

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { launchChromium } from "@nightward/testing/chromium";
import { ENVIRONMENT, folderUntilExit } from "@nightward/testing/project";
import { PATIENCE_MS } from "@nightward/testing/waiting";
import type { Browser } from "playwright-core";
import { Window } from "./window.ts";

const SETTINGS = {
  "breadcrumbs.enabled": false,
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.banner": "never",
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "window.autoDetectColorScheme": true,
  "workbench.enableExperiments": false,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export interface Options {
  /** By default every workspace is trusted. */
  asksForTrust?: boolean;
  env?: Record<string, string>;
  keybindings?: object[];
  /** The folder of one more extension. */
  companion?: string;
}

function required(variable: string): string {
  const value = process.env[variable];
  if (!value) throw new Error(`${variable} is not set; tools/editor.py sets it`);
  return value;
}

function withNodeOf(program: string): string {
  const folder = path.dirname(program);
  const own = existsSync(path.join(folder, "..", "conda-meta")) ? [folder] : [];
  return [...own, process.env.PATH].join(path.delimiter);
}

/** The servers of one process run in turn, so they share one installation of the extension. */
const EXTENSIONS = folderUntilExit();
let isInstalled = false;

export class Server {
  /** A scratch folder, which goes when the server does. */
  readonly folder = realpathSync(mkdtempSync(path.join(tmpdir(), "nightward-editor-")));
  #process: ChildProcess | undefined;
  #browser: Browser | undefined;
  #address = "";

  async start(options: Options = {}): Promise<void> {
    const at = (file: string) => path.join(this.folder, "server", file);
    mkdirSync(at("data/User"), { recursive: true });
    writeFileSync(at("data/User/settings.json"), JSON.stringify(SETTINGS));
    writeFileSync(at("data/User/keybindings.json"), JSON.stringify(options.keybindings ?? []));
    writeFileSync(at("config.yaml"), "auth: none\n");
    if (options.companion)
      cpSync(options.companion, path.join(EXTENSIONS, "companion"), { recursive: true });
    const program = required("NIGHTWARD_CODE_SERVER");
    const common = [
      `--config=${at("config.yaml")}`,
      `--user-data-dir=${at("data")}`,
      `--extensions-dir=${EXTENSIONS}`,
    ];
    // An empty gallery keeps the server from asking a marketplace about anything.
    const env = {
      ...ENVIRONMENT,
      // The launcher from conda-forge takes the first Node on the PATH, and needs its own.
      PATH: withNodeOf(program),
      EXTENSIONS_GALLERY: "{}",
      XDG_DATA_HOME: at("share"),
      ...options.env,
    };
    if (!isInstalled) {
      execFileSync(program, [...common, "--install-extension", required("NIGHTWARD_VSIX")], {
        env,
      });
      isInstalled = true;
    }

    const flags = [
      "--bind-addr=127.0.0.1:0",
      "--disable-telemetry",
      "--disable-update-check",
      "--disable-proxy",
    ];
    if (!options.asksForTrust) flags.push("--disable-workspace-trust");
    this.#process = spawn(program, [...common, ...flags], { env, detached: true, stdio: "pipe" });
    const address = addressOf(this.#process);
    // The browser starts meanwhile. If the server ends first, that is reported below.
    address.catch(() => {});
    this.#browser = await launchChromium();
    this.#address = await address;
  }

  /** Opens a folder, or a `.code-workspace` file, in a browser that remembers nothing. */
  async open(place: string): Promise<Window> {
    if (!this.#browser) throw new Error("the server was not started");
    const page = await this.#browser.newPage({ viewport: { width: 1280, height: 720 } });
    page.setDefaultTimeout(PATIENCE_MS);
    const kind = place.endsWith(".code-workspace") ? "workspace" : "folder";
    await page.goto(`${this.#address}?${new URLSearchParams({ [kind]: place })}`);
    return new Window(page);
  }

  async stop(): Promise<void> {
    await this.#browser?.close();
    const server = this.#process;
    if (server?.pid && server.exitCode === null) {
      process.kill(-server.pid, "SIGKILL");
      await once(server, "exit");
    }
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
  }
}

function addressOf(server: ChildProcess): Promise<string> {
  return new Promise((resolve, reject) => {
    let log = "";
    const read = (chunk: Buffer) => {
      log += chunk;
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+\/)/.exec(log)?.[1];
      if (address) resolve(address);
    };
    server.stdout?.on("data", read);
    server.stderr?.on("data", read);
    server.on("error", reject).on("exit", () => reject(new Error(`code-server ended:\n${log}`)));
  });
}
