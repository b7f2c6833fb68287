/** The messages that are being written, one for each tab. The draft of a tab that closes joins another, so none is lost. */

import { batch, computed, effect, signal } from "@preact/signals";
import type { Attachment } from "../shared/wire";
import { editor, keep, kept } from "./host";
import { state, tabs } from "./session";

interface Draft {
  text?: string;
  attachments?: Attachment[];
}

// By session. Text is kept at each key, so attachments, which can be large, are kept apart.
const texts = signal(kept().drafts ?? {});
export const attached = signal<Record<string, Attachment[]>>({});
/** The session whose draft is in the input. While no session is on show, it is the last that was. */
const owner = signal(kept().owner ?? "");

export const text = computed(() => texts.value[owner.value] ?? "");
export const attachments = computed(() => attached.value[owner.value] ?? []);

effect(() => keep({ drafts: texts.value, owner: owner.value }));

export function setText(value: string, sessionId = owner.value): void {
  texts.value = withEntry(texts.value, sessionId, value);
}

export function setAttachments(all: Attachment[], sessionId = owner.value): void {
  attached.value = withEntry(attached.value, sessionId, all);
  void editor("keepAttachments", attached.value);
}

/** What the draft already holds stays, after the new text. */
export function addToDraft(added: Draft, sessionId = owner.value): void {
  const heir = heirOf(sessionId);
  batch(() => {
    if (added.text) setText([added.text, texts.value[heir]].filter(Boolean).join("\n\n"), heir);
    if (added.attachments?.length) setAttachments([...(attached.value[heir] ?? []), ...added.attachments], heir);
  });
}

/** Puts the draft of the session on show in the input, and passes on those whose tabs have closed. */
export function followTabs(): void {
  const shown = state.value;
  if (!shown || !hasTab(shown.sessionId)) return;
  batch(() => {
    owner.value = shown.sessionId;
    if (shown.scripted) return; // The other tabs come back after the demo.
    for (const sessionId of Object.keys({ ...texts.value, ...attached.value }).filter((id) => !hasTab(id))) {
      addToDraft({ text: texts.value[sessionId], attachments: attached.value[sessionId] }, sessionId);
      setText("", sessionId);
      setAttachments([], sessionId);
    }
  });
}

export function focusDraft(): void {
  document.querySelector<HTMLElement>("#draft")?.focus();
}

function hasTab(sessionId: string): boolean {
  return tabs.value.some((tab) => tab.sessionId === sessionId);
}

/** The session itself while it has a tab; then the one that it was handed off to; else the one on show. */
function heirOf(sessionId: string): string {
  if (hasTab(sessionId)) return sessionId;
  return tabs.value.find(({ handedOffFrom }) => handedOffFrom === sessionId)?.sessionId ?? owner.value;
}

function withEntry<Value extends { length: number }>(all: Record<string, Value>, key: string, value: Value) {
  const { [key]: _, ...others } = all;
  return value.length ? { ...others, [key]: value } : others;
}
