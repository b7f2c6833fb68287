/** The message that is being written. There is one for the panel, so no change of session can lose it. */

import { batch, effect, signal } from "@preact/signals";
import type { Attachment } from "../shared/wire";
import { isCommand } from "./commands";
import { editor, keep, kept } from "./host";
import { follow } from "./scroll";
import { arrivals, request, state } from "./session";

export const text = signal(kept().draft ?? "");
export const attachments = signal<Attachment[]>([]);

effect(() => keep({ draft: text.value }));

export function setAttachments(all: Attachment[]): void {
  attachments.value = all;
  void editor("keepAttachments", all);
}

/** What the draft already holds stays, after the new text. */
export function addToDraft(added: { text?: string; attachments?: Attachment[] }): void {
  batch(() => {
    if (added.text) text.value = [added.text, text.value].filter(Boolean).join("\n\n");
    if (added.attachments?.length) setAttachments([...attachments.value, ...added.attachments]);
  });
}

export function focusDraft(): void {
  document.querySelector<HTMLElement>("#draft")?.focus();
}

export async function send(): Promise<void> {
  // A command has no use for attachments, so they stay for the next message.
  const command = isCommand(text.value);
  const message = { text: text.value, attachments: command ? [] : attachments.value };
  if (!state.value || (!message.text.trim() && !message.attachments.length)) return;
  text.value = "";
  if (message.attachments.length) setAttachments([]);
  follow();

  // The message is safe once it shows in the chat or the queue. If it never gets there, it comes back.
  const earlier = arrivals.value;
  try {
    const { stopReason } = await request("orihon/session/prompt", message);
    if (stopReason === "cancelled" && !command && arrivals.value === earlier) addToDraft(message);
  } catch (error) {
    if (arrivals.value === earlier) addToDraft(message);
    throw error;
  }
}

/** Enter, unless it makes a new line or confirms a word in an input method. */
export function isSubmit(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.shiftKey && !event.isComposing;
}
