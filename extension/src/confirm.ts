import { window } from "vscode";

const SHOWN_MS = 4000;

/** For a change that leaves no other trace on screen. */
export function confirm(text: string): void {
  window.setStatusBarMessage(`$(check) ${text}`, SHOWN_MS);
}
