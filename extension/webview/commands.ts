/** The server's slash commands, kept at hand so that Enter need not wait for them. */

import type { CommandInfo } from "../shared/wire";
import { server } from "./host";

let known: CommandInfo[] = [];

export async function learnCommands(): Promise<void> {
  if (!known.length) known = await server("orihon/commands/list", {});
}

export function commandsStartingWith(prefix: string): CommandInfo[] {
  return known.filter(({ name }) => name.startsWith(prefix));
}

/** Other text that starts with a slash, such as a path, is a message. */
export function isCommand(text: string): boolean {
  const word = /^\s*\/(\S+)/.exec(text)?.[1]?.toLowerCase();
  return known.some(({ name }) => name === word);
}
