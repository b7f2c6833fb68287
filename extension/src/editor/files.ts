import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { commands, Range, Uri, workspace } from "vscode";

export function findFile(path: string): string | undefined {
  const folders = workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [""];
  return folders.map((folder) => resolve(folder, path)).find(existsSync);
}

/** Opens what a reply or a tool call refers to. A path that is not there as written goes to Quick Open. */
export async function openFile(path: string, line: number | null = null): Promise<void> {
  const found = findFile(path);
  if (!found) {
    await commands.executeCommand("workbench.action.quickOpen", line ? `${path}:${line}` : path);
  } else if (statSync(found).isDirectory()) {
    await commands.executeCommand("revealInExplorer", Uri.file(found));
  } else {
    const selection = line ? new Range(line - 1, 0, line - 1, 0) : undefined;
    await commands.executeCommand("vscode.open", Uri.file(found), { selection });
  }
}
