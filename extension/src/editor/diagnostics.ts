import { DiagnosticSeverity, languages, Uri } from "vscode";
import type { Diagnostic, DiagnosticsParams } from "../../shared/wire";

/** The errors and warnings of the Problems view. */
export function diagnostics({ path }: DiagnosticsParams): Diagnostic[] {
  const within = path === null ? undefined : Uri.file(path).toString();
  return languages
    .getDiagnostics()
    .filter(([uri]) => uri.scheme === "file" && (!within || `${uri}/`.startsWith(`${within}/`)))
    .flatMap(([uri, found]) =>
      found
        .filter(({ severity }) => severity <= DiagnosticSeverity.Warning)
        .map(({ range, severity, message }) => ({
          path: uri.fsPath,
          line: range.start.line + 1,
          severity: severity === DiagnosticSeverity.Error ? "error" : "warning",
          message,
        })),
    );
}
