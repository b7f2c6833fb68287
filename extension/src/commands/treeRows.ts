import type { TreeNode } from "../../shared/wire";

export interface TreeRow {
  node: TreeNode;
  depth: number;
  /** It is the first entry of a side branch. */
  forks: boolean;
}

/** Lays a tree out as a list. The current branch runs down the left, and each other hangs under the entry it left. */
export function treeRows(nodes: TreeNode[]): TreeRow[] {
  const children = new Map<number | null, TreeNode[]>();
  for (const node of nodes) children.set(node.parentId, [...(children.get(node.parentId) ?? []), node]);

  const rows: TreeRow[] = [];
  // A stack, since a long session is too deep for recursion.
  const waiting: TreeRow[] = [];
  function queueChildren(parent: TreeNode | null, depth: number): void {
    const all = children.get(parent?.entryId ?? null) ?? [];
    const main = !parent || parent.onBranch ? all.find(({ onBranch }) => onBranch) : all.at(-1);
    if (main) waiting.push({ node: main, depth, forks: false });
    for (const node of all.toReversed()) if (node !== main) waiting.push({ node, depth: depth + 1, forks: true });
  }
  queueChildren(null, 0);
  for (let row = waiting.pop(); row; row = waiting.pop()) {
    rows.push(row);
    queueChildren(row.node, row.depth);
  }
  return rows;
}
