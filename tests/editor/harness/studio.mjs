/** A scripted model, a code-server, a browser and a workspace, joined up. */

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { findChromium } from "../../../scripts/shell.mjs";
import { startCodeServer, write } from "./codeServer.mjs";
import { call, filler, startModel } from "./model.mjs";
import { Window } from "./window.mjs";

const OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

export const THEMES = [
  { name: "Dark Modern", kind: "vscode-dark" },
  { name: "Dark High Contrast", kind: "vscode-high-contrast" },
  { name: "Light Modern", kind: "vscode-light" },
];

export class Studio {
  async start({ deviceScaleFactor = 1 } = {}) {
    this.model = await startModel();
    this.server = await startCodeServer(this.model.url);
    this.workspace = join(this.server.root, "shop");
    mkdirSync(this.workspace);
    this.browser = await chromium.launch({ executablePath: findChromium(), args: OFFLINE });
    this.context = await this.browser.newContext({
      viewport: { width: 1280, height: 800 },
      deviceScaleFactor,
      permissions: ["clipboard-read", "clipboard-write"],
    });
    this.window = await this.openWindow(`folder=${this.workspace}`);
    await this.window.ready({ installs: true });
    return this;
  }

  async stop() {
    await this.browser?.close();
    await this.server?.stop();
    this.model?.stop();
  }

  async openWindow(query) {
    const window = new Window(await this.context.newPage());
    await window.open(`${this.server.url}/?${query}`);
    return window;
  }

  /** Leaves a new session, an empty draft and no editors. */
  async tidy() {
    const { window } = this;
    if (await window.page.locator(".tabs-container .tab").count()) await window.command("View: Close All Editors");
    await window.draft.fill("");
    await window.idle(); // A session that is still at work would stay open in a tab.
    await window.replaceChat(() => window.button(/^New session/, window.page.locator(".part.sidebar")).click());
  }

  /** Starts afresh after a failed test, so that it does not take the next ones with it. */
  async recover() {
    for (const page of this.context.pages().slice(1)) await page.close();
    this.server.configure();
    this.server.configureMachine();
    await this.window.open(`${this.server.url}/?folder=${this.workspace}`);
    await this.window.ready();
    await this.tidy();
  }

  /** Enough history that a compaction has something to fold. */
  async longSession() {
    for (const [index, word] of ["first", "second", "third", "fourth"].entries()) {
      this.write(`${word}.txt`, filler(6500, word));
      await this.turn(`Read the ${word} file`, call("read", { path: `${word}.txt` }), `Read file ${index + 1}.`);
    }
  }

  /** The ids of the Orihon servers that this code-server has started. */
  serverIds() {
    const lines = execFileSync("ps", ["-ww", "-eo", "pid,args"], { encoding: "utf8" }).split("\n");
    return lines
      .filter((line) => line.includes(this.server.data) && line.includes("-m orihon serve"))
      .map((line) => Number.parseInt(line, 10));
  }

  async setTheme({ name, kind }) {
    await this.window.command("Preferences: Color Theme");
    await this.window.page.getByPlaceholder("Select Color Theme").waitFor();
    await this.window.quickInput.fill(name);
    await this.window.row(name).click();
    await this.window.panel.locator(`body[data-vscode-theme-kind="${kind}"]`).waitFor();
  }

  async setKey(key = this.model.key) {
    await this.window.command("Orihon: Set API key");
    await this.window.answer("Set API key", key);
  }

  /** Sends a message, lets the model take these steps, and waits for the turn's end. The last step is text. */
  async turn(text, ...steps) {
    await this.model.script(...steps);
    await this.window.send(text);
    await this.window.sees(steps.at(-1).split("\n").at(-1));
    await this.window.idle();
  }

  write(name, content) {
    write(join(this.workspace, name), content);
  }

  read(name) {
    return readFileSync(join(this.workspace, name), "utf8");
  }
}
