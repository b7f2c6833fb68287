/** The session's tree: walk to any entry, label it, or branch from it. */

import { window, workspace } from "vscode";
import type { EntryRef, TreeNode } from "../../shared/wire";
import { inert } from "../inert";
import type { Commands, Parts } from "./parts";
import { button, pick } from "./pick";
import { treeRows } from "./treeRows";

const LABEL = button("tag", "Label");
const ICONS: Record<TreeNode["kind"], string> = {
  user: "account",
  assistant: "comment",
  result: "tools",
  compaction: "fold",
};
const INDENT = "\u2003\u2003";

/** Moves the session to an entry. A user's message comes back as the draft, to be edited and sent again. */
export async function branchAt({ server, panel }: Parts, entry: EntryRef): Promise<void> {
  const changed = await server.request("orihon/tree/changes", entry);
  let revertFiles = false;
  if (changed.length) {
    const files = changed.map((path) => inert(workspace.asRelativePath(path))).join("\n");
    const detail = `${files}\n\nA file that you have changed since is left alone. What commands did is not undone.`;
    const question = "Also revert the files that Orihon edited after this point?";
    const answer = await window.showWarningMessage(question, { modal: true, detail }, "Revert files", "Keep files");
    if (!answer) return;
    revertFiles = answer === "Revert files";
  }
  const { text } = await server.request("orihon/tree/branch", { ...entry, revertFiles });
  await panel.compose({ text: text ?? undefined });
}

export function treeCommands(parts: Parts): Commands {
  const { server, sessions } = parts;

  async function walk(at?: number): Promise<void> {
    const { sessionId } = await sessions.ready();
    const nodes = await server.request("orihon/tree/list", { sessionId });
    const head = nodes.findLast(({ onBranch }) => onBranch);
    const items = treeRows(nodes).map(({ node, depth, forks }) => ({
      node,
      label: `${INDENT.repeat(depth - Number(forks))}${forks ? "↳\u2003 " : ""}$(${ICONS[node.kind]}) ${inert(node.text)}`,
      description: [
        node.label && `$(tag) ${inert(node.label)}`,
        `turn ${node.turn}`,
        node.folded && "folded",
        !node.onBranch && "other branch",
        node === head && "you are here",
      ]
        .filter(Boolean)
        .join(" · "),
      buttons: [LABEL],
    }));
    const { item, button } = await pick({
      title: "Session tree",
      placeholder: items.length ? "Choose an entry to go on from. Nothing is deleted." : "This session is empty",
      items,
      active: items.find(({ node }) => node.entryId === (at ?? head?.entryId)),
    });
    if (!item) return;
    const entry = { sessionId, entryId: item.node.entryId };
    if (!button) return branchAt(parts, entry);
    const value = item.node.label ?? "";
    const label = await window.showInputBox({ title: "Label entry", prompt: "An empty label removes it.", value });
    if (label !== undefined) await server.request("orihon/tree/label", { ...entry, label });
    await walk(entry.entryId);
  }

  return { showTree: () => walk() };
}
