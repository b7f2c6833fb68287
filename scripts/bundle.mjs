/** Bundles the extension and its webview, and collects the licences of what went into them. */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { ROOT } from "./shell.mjs";

/**
 * Returns the folders of the packages that were bundled.
 * @param {string} outdir
 */
export async function bundle(outdir) {
  const shared = /** @type {const} */ ({ absWorkingDir: ROOT, outdir, bundle: true, minify: true, metafile: true });
  const results = await Promise.all([
    build({
      ...shared,
      entryPoints: ["extension/src/extension.ts"],
      platform: "node",
      target: "node20",
      external: ["vscode"],
    }),
    build({
      ...shared,
      entryPoints: ["extension/webview/panel.tsx", "extension/webview/styles/panel.css"],
      entryNames: "[name]",
      target: "es2023",
      loader: { ".ttf": "file" },
    }),
  ]);
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  return [...new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []))].sort();
}

/**
 * One section of the notices: a title, and each licence file in a folder.
 * @param {string} title
 * @param {string} folder
 */
export function notice(title, folder) {
  const files = readdirSync(folder).filter((name) => /^licen[cs]e/i.test(name));
  if (!files.length) throw new Error(`${title} has no licence file in ${folder}.`);
  return [`${"=".repeat(80)}\n${title}`, ...files.map((name) => readFileSync(join(folder, name), "utf8"))].join("\n\n");
}

/** @param {string} folder */
export function packageNotice(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(ROOT, folder, "package.json"), "utf8"));
  return notice(`${name} ${version} (${license})`, join(ROOT, folder));
}
