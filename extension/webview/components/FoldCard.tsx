import { useComputed } from "@preact/signals";
import type { FoldItem } from "../../shared/wire";
import { editor } from "../host";
import { state } from "../session";
import { Button } from "./controls";
import { Disclosure } from "./Disclosure";
import { Markdown } from "./Markdown";

export function FoldCard({ item }: { item: FoldItem }) {
  const entryId = item.entryId ?? 0;
  const canUndo = useComputed(() => state.value?.latestCompaction === entryId).value;
  const canEdit = useComputed(() => state.value?.latestFold === entryId).value;
  const line = (
    <span class="fold-line">
      <span class={item.undone ? "undone" : ""}>{item.line}</span>
      {item.undone && " · undone"}
    </span>
  );
  return (
    <section class="fold" aria-label={item.line}>
      <Disclosure line={line}>
        <ul class="details muted">
          {item.details.map((detail) => (
            <li key={detail}>{detail}</li>
          ))}
        </ul>
        <Markdown text={item.summary} citesTurns />
      </Disclosure>
      <div class="buttons">
        {item.hasTranscript && (
          <Button kind="link" onClick={() => editor("openTranscript", entryId)}>
            Open transcript
          </Button>
        )}
        {canEdit && (
          <Button kind="link" onClick={() => editor("editSummary", entryId)}>
            Edit summary
          </Button>
        )}
        {canUndo && (
          <Button kind="link" onClick={() => editor("runCommand", "undoCompaction")}>
            Undo
          </Button>
        )}
      </div>
    </section>
  );
}
