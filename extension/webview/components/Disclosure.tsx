import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { hold } from "../scroll";
import { Icon } from "./controls";

interface Props {
  line: ComponentChildren;
  title?: string;
  /** Buttons at the end of the line. */
  actions?: ComponentChildren;
  /** Shown under the line while it is collapsed. */
  preview?: ComponentChildren;
  children: ComponentChildren;
}

/** One line that expands. What it hides is not drawn until then. */
export function Disclosure({ line, title, actions, preview, children }: Props) {
  const [open, setOpen] = useState(false);
  function toggle({ currentTarget }: MouseEvent) {
    if (!open && (currentTarget as Element).closest(".chat")) hold();
    setOpen(!open);
  }
  return (
    <>
      <div class="line">
        <button type="button" class="disclosure" title={title} aria-expanded={open} onClick={toggle}>
          {line}
          <Icon name={open ? "chevron-down" : "chevron-right"} />
        </button>
        {actions}
      </div>
      {open ? children : preview}
    </>
  );
}
