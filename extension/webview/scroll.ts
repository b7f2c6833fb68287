/** The chat follows its newest line until the reader scrolls away. From then on it keeps their place. */

import { signal } from "@preact/signals";
import { keep, kept, type Place } from "./host";
import { before, loadEarlier, state } from "./session";

const AT_END_PIXELS = 8;
const LOAD_AHEAD_PIXELS = 400;

/** Undefined while the chat follows. */
export const place = signal(kept().place);

let scroller: HTMLElement | undefined;
let lastTop = 0;
let loading = false;

export function manageScroll(element: HTMLElement): () => void {
  scroller = element;
  const observer = new ResizeObserver(restore);
  for (const watched of [element, ...element.children]) observer.observe(watched);
  element.onscroll = () => {
    const moved = element.scrollTop - lastTop;
    lastTop = element.scrollTop;
    if (moved === 0) return; // It was `restore` that scrolled.
    if (isAtEnd(element)) setPlace(undefined);
    else if (moved < 0 || place.value) hold();
    void loadIfNeeded();
  };
  return () => observer.disconnect();
}

export function follow(): void {
  setPlace(undefined);
  restore();
}

/** Shows as much of an expanded item as fits, from its start. */
export function bringIntoSight(element: Element): void {
  if (!scroller?.contains(element)) return;
  const [frame, { top, bottom }] = [
    scroller.getBoundingClientRect(),
    (element.closest("[data-key]") ?? element).getBoundingClientRect(),
  ];
  scroller.scrollTop += Math.max(0, Math.min(bottom - frame.bottom, top - frame.top));
  hold();
}

function hold(): void {
  if (!scroller || !state.value) return;
  const { top } = scroller.getBoundingClientRect();
  const row = firstRowBelow(top, scroller.firstElementChild);
  if (!row?.dataset.key) return;
  const offset = row.getBoundingClientRect().top - top;
  setPlace({ sessionId: state.value.sessionId, key: row.dataset.key, offset, loadedTo: before.value });
}

/** It looks inside one page only, since measuring a row of a page that is out of sight would lay that out. */
function firstRowBelow(top: number, parent: Element | null): HTMLElement | undefined {
  const parts = [...(parent?.querySelectorAll<HTMLElement>(":scope > :is(.page, [data-key])") ?? [])];
  const part = parts.find((each) => each.getBoundingClientRect().bottom > top) ?? parts.at(-1);
  return part?.matches(".page") ? firstRowBelow(top, part) : part;
}

export function restore(): void {
  if (!scroller?.clientHeight) return;
  // Every session has the same keys, so a place means nothing in another.
  if (place.value?.sessionId !== state.value?.sessionId) setPlace(undefined);
  const held = place.value;
  const row = held && rowAt(held);
  if (row) {
    scroller.scrollTop += row.getBoundingClientRect().top - scroller.getBoundingClientRect().top - held.offset;
    if (isAtEnd(scroller)) setPlace(undefined);
  } else {
    if (held && !liesEarlier(held)) setPlace(undefined);
    scroller.scrollTop = scroller.scrollHeight;
  }
  lastTop = scroller.scrollTop;
  void loadIfNeeded();
}

function liesEarlier({ loadedTo }: Place): boolean {
  return before.value !== null && before.value > (loadedTo ?? -1);
}

async function loadIfNeeded(): Promise<void> {
  const missing = place.value && !rowAt(place.value);
  if (loading || before.value === null || !scroller || (scroller.scrollTop > LOAD_AHEAD_PIXELS && !missing)) return;
  loading = true;
  try {
    await loadEarlier();
  } finally {
    loading = false;
  }
}

function setPlace(next: Place | undefined): void {
  if (next === place.value) return;
  place.value = next;
  keep({ place: next });
}

function isAtEnd({ scrollHeight, scrollTop, clientHeight }: HTMLElement): boolean {
  return scrollHeight - scrollTop - clientHeight < AT_END_PIXELS;
}

function rowAt({ key }: Place): HTMLElement | null | undefined {
  return scroller?.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`);
}
