/** Opens Orihon in the best place that this machine has: VS Code, code-server, or the terminal. */

import { resolve } from "node:path";
import { packageHere, VSIX_HERE } from "./package.mjs";
import { freePort } from "./port.mjs";
import { python } from "./setup.mjs";
import { announce, findProgram, pathFor, ROOT, run } from "./shell.mjs";

/** @param {string} [folder] The workspace to open, relative to where npm was run. */
export async function start(folder) {
  const workspace = folder ? resolve(process.env.INIT_CWD ?? ".", folder) : ROOT;
  const code = findProgram("code");
  const editor = code ?? findProgram("code-server");
  await packageHere();
  if (!editor) {
    announce(`Neither code nor code-server is on PATH, so here is the demo in the terminal.
  To use Orihon in VS Code, run "Extensions: Install from VSIX" there, and choose ${VSIX_HERE}\n`);
    return python("orihon", "demo");
  }
  const options = code ? {} : { env: { ...process.env, PATH: pathFor(editor) } };
  run(editor, ["--install-extension", VSIX_HERE, "--force"], options);
  if (code) return run(code, ["--new-window", workspace]);

  const address = `127.0.0.1:${await freePort()}`;
  announce(`Open http://${address}/ in a browser. The password is in the config file that code-server names below.\n`);
  run(editor, ["--bind-addr", address, "--auth", "password", workspace], options);
}
