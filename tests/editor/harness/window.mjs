/** One window of the editor, as a user works it. */

import { eventually, PATIENCE_MS } from "./waiting.mjs";

const INSTALL_MS = 300_000;

export class Window {
  constructor(page) {
    page.setDefaultTimeout(PATIENCE_MS);
    this.page = page;
    this.panel = page.frameLocator('iframe.webview[src*="extensionId=orihon.orihon"]').frameLocator("#active-frame");
    this.draft = this.panel.getByRole("textbox", { name: "Message", exact: true });
    this.chat = this.panel.getByRole("log");
    this.contextBar = this.panel.getByRole("button", { name: /^Context: / });
    this.meter = page.locator('.statusbar-item[id="orihon.orihon.meter"]');
    this.quickInput = page.locator(".quick-input-box input");
    this.editor = page.locator(".editor-instance .monaco-editor .view-lines").last();
  }

  async open(url) {
    await this.page.goto(url);
    const icon = this.page.locator(".activitybar").getByRole("tab", { name: "Orihon" });
    await eventually(async () => {
      if ((await icon.getAttribute("aria-selected")) !== "true") await icon.click();
      await this.draft.waitFor({ timeout: 3000 });
    }, 3 * PATIENCE_MS);
  }

  /** The server has started, and a session is open. An install takes longer. */
  ready({ installs = false } = {}) {
    return this.contextBar.waitFor({ timeout: installs ? INSTALL_MS : 3 * PATIENCE_MS });
  }

  async reload() {
    const loaded = this.page.waitForEvent("load");
    await this.command("Developer: Reload Window");
    await loaded;
    await this.ready();
  }

  /** Does something that replaces the chat, and waits for the new one. Until then the old one looks just like it. */
  async replaceChat(act) {
    const old = await this.chat.elementHandle();
    await act();
    await old.waitForElementState("hidden");
    await this.ready();
  }

  /** The panel's own frame, in which scripts can be run. */
  async frame() {
    return (await this.draft.elementHandle()).ownerFrame();
  }

  async command(title) {
    // A webview that takes the focus closes the palette, and one opened too early lacks the extension's commands.
    await eventually(async () => {
      if (await this.quickInput.isVisible()) await this.quickInput.press("Escape", { timeout: 2000 });
      await this.page.keyboard.press("F1");
      await this.quickInput.fill(`>${title}`, { timeout: 2000 });
      await this.row(title).click({ timeout: 2000 });
    });
  }

  row(text) {
    return this.page.locator(".quick-input-list .monaco-list-row:visible").filter({ hasText: text }).first();
  }

  async rowButton(text, name) {
    await this.row(text).hover();
    await this.row(text).getByRole("button", { name }).click();
  }

  async answer(title, text) {
    await this.page.locator(".quick-input-title:visible", { hasText: title }).waitFor();
    await this.quickInput.fill(text);
    await this.quickInput.press("Enter");
  }

  confirm(name) {
    return this.page.locator(".monaco-dialog-box").getByRole("button", { name, exact: true }).click();
  }

  tab(name) {
    return this.page.locator(".tabs-container .tab.active", { hasText: name });
  }

  async openFile(name) {
    // Quick Open may answer from a list that it made before the file was there.
    await eventually(async () => {
      await this.command("Go to File...");
      await this.quickInput.fill(name);
      await this.row(name).click({ timeout: 2000 });
    });
    await this.tab(name).waitFor();
    await this.editor.waitFor();
  }

  button(name, within = this.panel) {
    return within.getByRole("button", { name, exact: typeof name === "string" });
  }

  sees(text) {
    return this.chat.getByText(text).last().waitFor();
  }

  async send(text) {
    await this.draft.fill(text);
    await this.draft.press("Enter");
  }

  idle() {
    return this.button("Stop").waitFor({ state: "hidden" });
  }

  /** Chooses from the menu of the message that has this text. */
  async messageMenu(text, choice) {
    const message = this.chat.getByRole("article").filter({ hasText: text }).last();
    await message.hover();
    await this.button("Message actions", message).click();
    await this.page.getByRole("menuitem", { name: choice, exact: true }).hover();
    await this.page.keyboard.press("Enter");
  }

  paste({ text, png }) {
    return this.draft.evaluate(
      (draft, { text, png }) => {
        const clipboardData = new DataTransfer();
        const bytes = Uint8Array.from(atob(png ?? ""), (character) => character.charCodeAt(0));
        if (png) clipboardData.items.add(new File([bytes], "shot.png", { type: "image/png" }));
        else clipboardData.setData("text/plain", text);
        draft.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
      },
      { text, png },
    );
  }

  clipboard() {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  async setSideBarWidth(width) {
    const { x, y, width: now } = await this.page.locator(".part.sidebar").boundingBox();
    await this.page.mouse.move(x + now + 1, y + 15);
    await this.page.mouse.down();
    await this.page.mouse.move(x + width + 1, y + 15, { steps: 3 });
    await this.page.mouse.up();
  }
}
