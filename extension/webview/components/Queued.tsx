import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { QueuedMessage } from "../../shared/wire";
import { addToDraft, focusDraft, isSubmit } from "../draft";
import { request } from "../session";
import { Icon, IconButton } from "./controls";

export function Queued({ message }: { message: QueuedMessage }) {
  const [editing, setEditing] = useState(false);
  if (editing) return <QueuedEditor message={message} onDone={() => setEditing(false)} />;
  const withdraw = () => request("orihon/queue/edit", { key: message.key, text: null });
  return (
    <li class="line">
      <Icon name="newline" />
      <span class="tool-name">Queued</span>
      <span class="clipped grow muted" title={message.text}>
        {message.text}
      </span>
      <IconButton icon="edit" label="Edit queued message" onClick={() => setEditing(true)} />
      <IconButton icon="close" label="Withdraw queued message" onClick={withdraw} />
    </li>
  );
}

function QueuedEditor({ message: { key, text }, onDone }: { message: QueuedMessage; onDone(): void }) {
  const input = useRef<HTMLTextAreaElement>(null);
  const unsaved = useRef<string | undefined>(undefined);
  useLayoutEffect(() => {
    input.current?.focus();
    input.current?.setSelectionRange(text.length, text.length);
    // If the turn takes the message in mid-edit, the edit goes to the draft.
    return () => addToDraft({ text: unsaved.current });
  }, []);

  async function onKeyDown(event: KeyboardEvent) {
    if (!isSubmit(event) && event.key !== "Escape") return;
    event.preventDefault();
    const edited = unsaved.current;
    if (isSubmit(event) && edited !== undefined) await request("orihon/queue/edit", { key, text: edited || null });
    unsaved.current = undefined;
    onDone();
    focusDraft();
  }

  return (
    <li>
      <textarea
        ref={input}
        aria-label="Queued message. Enter saves, and Escape cancels."
        defaultValue={text}
        onInput={({ currentTarget }) => {
          unsaved.current = currentTarget.value;
        }}
        onKeyDown={onKeyDown}
      />
    </li>
  );
}
