import type { Notice } from "../../shared/bridge";
import { editor } from "../host";
import { looksLikeFile } from "../references";
import { Button, Icon, Steps } from "./controls";

// A pointer, as `/recall` gives it.
const POINTER = /(`[^`\n]+` line \d+)/;

export function NoticeView({ notice: { level, text, actions } }: { notice: Notice }) {
  // A command's answer of several lines is laid out in columns.
  const columns = level === "info" && text.includes("\n");
  return (
    <div class={`notice ${level}`}>
      <Icon name={level} />
      <div>
        <p class={columns ? "verbatim columns" : "verbatim"}>{withLinks(text)}</p>
        <Steps steps={actions} />
      </div>
    </div>
  );
}

function withLinks(text: string) {
  return text.split(POINTER).map((part, index) => {
    const [, path = "", line = ""] = part.split("`");
    if (index % 2 === 0 || !looksLikeFile(path)) return part;
    return (
      <Button
        key={index}
        kind="link"
        title={path}
        onClick={() => editor("openFile", path, Number(line.split(" ").at(-1)))}
      >
        {path.split(/[/\\]/).at(-1)}
        {line}
      </Button>
    );
  });
}
