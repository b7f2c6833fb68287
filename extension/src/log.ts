import { window } from "vscode";

export const log = window.createOutputChannel("Orihon", { log: true });
