/** Commands on the key, the endpoint, the demo and the server. */

import { ConfigurationTarget, commands, window, workspace } from "vscode";
import { confirm } from "../confirm";
import { log } from "../log";
import type { Commands, Parts } from "./parts";

export function setupCommands({ context, server, sessions, panel }: Parts): Commands {
  /** False if the user would rather let running work finish. */
  async function restart(demo: boolean): Promise<boolean> {
    if (sessions.anyWorking && !server.demo) {
      const detail = "The session is kept, and you can continue it afterwards.";
      if (!(await window.showWarningMessage("Stop the running work?", { modal: true, detail }, "Stop"))) return false;
    }
    void commands.executeCommand("setContext", "orihon.demo", demo);
    await server.restart(demo);
    return true;
  }

  return {
    showLogs: () => log.show(),
    openSettings: () => commands.executeCommand("workbench.action.openSettings", `@ext:${context.extension.id}`),
    restartServer: () => restart(false),
    leaveDemo: () => restart(false),

    async tryDemo() {
      await panel.reveal();
      if (!(await restart(true))) return;
      const { sessionId } = await sessions.ready();
      const playing = server.running();
      await server.request("orihon/demo/play", { sessionId }).catch((error) => {
        // Leaving the demo before its end is no failure.
        if (server.running() === playing) throw error;
      });
    },

    async setApiKey() {
      const key = await window.showInputBox({
        title: "Set API key",
        prompt: "It is kept in the editor's secret storage. An empty key removes it.",
        placeHolder: "sk-ant-…",
        password: true,
        ignoreFocusOut: true,
      });
      if (key === undefined) return;
      await server.setKey(key.trim() || null);
      confirm(`Orihon's key is ${key.trim() ? "saved" : "removed"}`);
    },

    async setEndpoint() {
      const settings = workspace.getConfiguration("orihon");
      const url = await window.showInputBox({
        title: "Set endpoint",
        prompt: "The base URL of a server that speaks the Messages API. An empty one restores the default.",
        value: settings.get("baseUrl"),
        ignoreFocusOut: true,
      });
      if (url === undefined) return;
      await settings.update("baseUrl", url.trim() || undefined, ConfigurationTarget.Global);
      confirm(`Orihon's endpoint is ${url.trim() ? "saved" : "the default"}`);
    },
  };
}
