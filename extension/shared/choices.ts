import type { SessionState } from "./wire";

export const MODES: Record<SessionState["mode"], { label: string; description: string }> = {
  ask: { label: "Ask", description: "Reads the workspace freely, and asks for all else" },
  edits: { label: "Edits", description: "Edits the workspace freely too, and asks for commands" },
  plan: { label: "Plan", description: "Changes nothing, and ends with a plan to approve" },
  auto: { label: "Auto", description: "Never asks. Only your deny rules hold it back" },
};

export const THINKING: Record<SessionState["thinking"], { label: string }> = {
  auto: { label: "Auto" },
  off: { label: "Off" },
  low: { label: "Low" },
  medium: { label: "Medium" },
  high: { label: "High" },
  xhigh: { label: "Extra high" },
  max: { label: "Max" },
};
