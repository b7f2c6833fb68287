/** The model, thinking effort and permission mode of the session on show. */

import { ThemeIcon, window } from "vscode";
import { MODES, THINKING } from "../../shared/choices";
import { inert } from "../inert";
import type { Commands, Parts } from "./parts";
import { pick } from "./pick";

interface Choice<Value> {
  value: Value;
  label: string;
  description?: string;
}

async function choose<Value>(title: string, choices: Choice<Value>[], current: Value): Promise<Value | undefined> {
  const items = choices.map((choice) => ({
    ...choice,
    iconPath: new ThemeIcon(choice.value === current ? "check" : "blank"),
  }));
  const active = items.find(({ value }) => value === current);
  return (await pick({ title, placeholder: "For this session. The default is in the settings.", items, active })).item
    ?.value;
}

function listed<Value extends string>(choices: Record<Value, Omit<Choice<Value>, "value">>): Choice<Value>[] {
  return (Object.keys(choices) as Value[]).map((value) => ({ value, ...choices[value] }));
}

export function choiceCommands({ server, sessions }: Parts): Commands {
  return {
    async selectModel() {
      const { sessionId, model: current } = await sessions.ready();
      const known = (await server.request("orihon/models/list", {})).map(({ id, detail }) => ({
        value: id,
        label: inert(id),
        description: inert(detail),
      }));
      let model = await choose("Select model", [...known, { value: "", label: "Another model…" }], current);
      if (model === "") {
        model = await window.showInputBox({ title: "Select model", prompt: "Its id at your endpoint", value: current });
      }
      if (model) await server.request("orihon/session/choose", { sessionId, model: model.trim() });
    },

    async selectThinking() {
      const { sessionId, thinking: current } = await sessions.ready();
      const thinking = await choose("Select thinking effort", listed(THINKING), current);
      if (thinking) await server.request("orihon/session/choose", { sessionId, thinking });
    },

    async selectMode() {
      const { sessionId, mode: current } = await sessions.ready();
      const mode = await choose("Select permission mode", listed(MODES), current);
      if (mode) await server.request("orihon/session/choose", { sessionId, mode });
    },
  };
}
