import { useComputed } from "@preact/signals";
import type { PanelCommand } from "../../shared/bridge";
import { MODES, THINKING } from "../../shared/choices";
import type { Attachment, SessionState } from "../../shared/wire";
import { attachments, focusDraft, setAttachments, text } from "../draft";
import { editor } from "../host";
import { send } from "../send";
import { request } from "../session";
import { Icon, IconButton } from "./controls";
import { DraftInput } from "./DraftInput";

export function Composer({ state }: { state: SessionState | undefined }) {
  const filled = useComputed(() => text.value.trim() !== "" || attachments.value.length > 0).value;
  const placeholder = state?.busy ? "Queue a message, or Esc to stop" : "Ask Orihon to do something";
  return (
    <div class="composer">
      <Attachments />
      <DraftInput placeholder={placeholder} />
      {state && (
        <div class="line choices">
          <Choice command="selectMode" name="Permission mode" icon="shield" value={MODES[state.mode].label} />
          <Choice command="selectModel" name="Model" value={state.model.replace(/^claude-/, "")} />
          <Choice
            command="selectThinking"
            name="Thinking effort"
            icon="lightbulb"
            iconOnly={state.thinking === "auto"}
            value={THINKING[state.thinking].label}
          />
          <span class="grow" />
          {state.busy && (
            <IconButton icon="stop-circle" label="Stop" onClick={() => request("orihon/session/cancel", {})} />
          )}
          {(filled || !state.busy) && <IconButton icon="send" label="Send" disabled={!filled} onClick={sendAndStay} />}
        </div>
      )}
    </div>
  );
}

function sendAndStay(): Promise<void> {
  focusDraft();
  return send();
}

interface ChoiceProps {
  command: PanelCommand;
  name: string;
  value: string;
  icon?: string;
  iconOnly?: boolean;
}

function Choice({ command, name, value, icon, iconOnly }: ChoiceProps) {
  const label = `${name}: ${value}`;
  return (
    <button
      type="button"
      class={`choice ${command}`}
      title={label}
      aria-label={label}
      onClick={() => editor("runCommand", command)}
    >
      {icon && <Icon name={icon} />}
      {!iconOnly && <span class="clipped">{value}</span>}
    </button>
  );
}

function Attachments() {
  const all = attachments.value;
  if (!all.length) return null;
  return (
    <ul class="chips" aria-label="Attachments to send">
      {all.map((attachment, index) => (
        <li key={index} class="chip" title={"path" in attachment ? attachment.path : labelOf(attachment)}>
          {attachment.kind === "image" ? (
            <img src={`data:image/png;base64,${attachment.data}`} alt="" />
          ) : (
            <Icon name={attachment.kind === "earlier" ? "history" : attachment.kind} />
          )}
          <span class="clipped">{labelOf(attachment)}</span>
          <IconButton
            icon="close"
            label={`Remove ${labelOf(attachment)}`}
            onClick={() => setAttachments(all.toSpliced(index, 1))}
          />
        </li>
      ))}
    </ul>
  );
}

function labelOf(attachment: Attachment): string {
  if (attachment.kind === "earlier") return attachment.label;
  if (attachment.kind === "image") return attachment.name ?? "image";
  const { path, startLine, endLine } = attachment;
  const name = path.split(/[/\\]/).at(-1) ?? path;
  if (!startLine) return name;
  return startLine === endLine ? `${name}:${startLine}` : `${name}:${startLine}-${endLine}`;
}
