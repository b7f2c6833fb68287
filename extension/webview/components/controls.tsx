import type { ComponentChildren } from "preact";
import { type NextStep, STEP_LABELS } from "../../shared/bridge";
import { editor } from "../host";

export function Icon({ name, spin = false }: { name: string; spin?: boolean }) {
  return <span class={`codicon codicon-${name}${spin ? " codicon-modifier-spin" : ""}`} aria-hidden="true" />;
}

export function Spinner() {
  return <Icon name="loading" spin />;
}

interface IconButtonProps {
  icon: string;
  label: string;
  disabled?: boolean;
  onClick(event: MouseEvent): unknown;
}

export function IconButton({ icon, label, ...rest }: IconButtonProps) {
  return (
    <button type="button" class="icon-button" title={label} aria-label={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

interface ButtonProps {
  kind?: "primary" | "secondary" | "link";
  title?: string;
  onClick(): unknown;
  children: ComponentChildren;
}

/** The second click of a double click is ignored: it could land on the next approval, unread. */
export function Button({ kind = "secondary", onClick, ...rest }: ButtonProps) {
  return <button type="button" class={kind} onClick={({ detail }) => detail < 2 && onClick()} {...rest} />;
}

export function Steps({ steps }: { steps: NextStep[] }) {
  if (!steps.length) return null;
  return (
    <div class="buttons">
      {steps.map((step, index) => (
        <Button key={step} kind={index ? "secondary" : "primary"} onClick={() => editor("takeStep", step)}>
          {STEP_LABELS[step]}
        </Button>
      ))}
    </div>
  );
}

/** The names of a message's attachments. */
export function Chips({ labels }: { labels: string[] }) {
  if (!labels.length) return null;
  return (
    <ul class="chips" aria-label="Attachments">
      {labels.map((label, index) => (
        <li key={index} class="chip" title={label}>
          <span class="clipped">{label}</span>
        </li>
      ))}
    </ul>
  );
}

/** Text in a box that scrolls, so it takes the keyboard's focus. */
export function Output({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what it can focus.
    <section class="output" tabIndex={0} aria-label={label}>
      <pre>{children}</pre>
    </section>
  );
}
