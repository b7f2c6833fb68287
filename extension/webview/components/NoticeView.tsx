import type { Notice } from "../../shared/bridge";
import { Icon, Steps } from "./controls";

export function NoticeView({ notice: { level, text, actions } }: { notice: Notice }) {
  // A command's answer of several lines is laid out in columns.
  const columns = level === "info" && text.includes("\n");
  return (
    <div class={`notice ${level}`}>
      <Icon name={level} />
      <div>
        <p class={columns ? "verbatim columns" : "verbatim"}>{text}</p>
        <Steps steps={actions} />
      </div>
    </div>
  );
}
