/** Sending the draft. A message is safe once it shows in the chat or the queue. If it never gets there, it comes back. */

import { isCommand } from "./commands";
import { addToDraft, attachments, setAttachments, setText, text } from "./draft";
import { follow } from "./scroll";
import { inTransit, request, state } from "./session";

export async function send(): Promise<void> {
  // A command has no use for attachments, so they stay for the next message.
  const command = isCommand(text.value);
  const message = { text: text.value, attachments: command ? [] : attachments.value };
  if (!state.value || (!message.text.trim() && !message.attachments.length)) return;
  setText("");
  if (message.attachments.length) setAttachments([]);
  follow();

  const sent = { sessionId: state.value.sessionId };
  if (!command) inTransit.add(sent);
  try {
    const { stopReason } = await request("orihon/session/prompt", message);
    if (stopReason === "cancelled" && inTransit.has(sent)) addToDraft(message, sent.sessionId);
  } catch (error) {
    if (command || inTransit.has(sent)) addToDraft(message, sent.sessionId);
    throw error;
  } finally {
    inTransit.delete(sent);
  }
}

/** Enter, unless it makes a new line or confirms a word in an input method. */
export function isSubmit(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.shiftKey && !event.isComposing;
}
