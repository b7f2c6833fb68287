import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { QueuedMessage } from "../../shared/wire";
import { addToDraft, focusDraft } from "../draft";
import { isSubmit } from "../send";
import { request, state } from "../session";
import { Chips, Icon, IconButton } from "./controls";

export function Queued({ message }: { message: QueuedMessage }) {
  const [editing, setEditing] = useState(false);
  const withdraw = () => request("orihon/queue/edit", { key: message.key, text: null });
  return (
    <li class="queued">
      {editing ? (
        <QueuedEditor message={message} onDone={() => setEditing(false)} />
      ) : (
        <div class="line">
          <Icon name="newline" />
          <span class="tool-name">Queued</span>
          <span class="clipped grow muted" title={message.text}>
            {message.text}
          </span>
          <IconButton icon="edit" label="Edit queued message" onClick={() => setEditing(true)} />
          <IconButton icon="close" label="Withdraw queued message" onClick={withdraw} />
        </div>
      )}
      <Chips labels={message.attachments} />
    </li>
  );
}

function QueuedEditor({ message: { key, text }, onDone }: { message: QueuedMessage; onDone(): void }) {
  const input = useRef<HTMLTextAreaElement>(null);
  const unsaved = useRef<string | undefined>(undefined);
  useLayoutEffect(() => {
    input.current?.focus();
    input.current?.setSelectionRange(text.length, text.length);
    // If the turn takes the message in mid-edit, or the user moves to another tab, the edit goes to the draft.
    const sessionId = state.value?.sessionId;
    return () => addToDraft({ text: unsaved.current }, sessionId);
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
    <textarea
      ref={input}
      aria-label="Queued message. Enter saves, and Escape cancels."
      defaultValue={text}
      onInput={({ currentTarget }) => {
        unsaved.current = currentTarget.value;
      }}
      onKeyDown={onKeyDown}
    />
  );
}
