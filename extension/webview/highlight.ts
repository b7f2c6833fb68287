import hljs from "highlight.js/lib/common";

// Past this, highlighting would hold up the panel for longer than the colours are worth.
const MAX_CHARACTERS = 20_000;

/** Returns HTML, or nothing where the code is to stay plain. */
export function highlight(code: string, language: string): string {
  if (code.length > MAX_CHARACTERS || !hljs.getLanguage(language)) return "";
  return hljs.highlight(code, { language, ignoreIllegals: true }).value;
}
