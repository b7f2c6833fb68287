/** Another extension: it subscribes to Orihon's compactions, and writes each one down. */

const { writeFileSync } = require("node:fs");
const { homedir } = require("node:os");
const { join } = require("node:path");
const { extensions } = require("vscode");

exports.activate = () => {
  extensions.getExtension("orihon.orihon").exports.onDidCompact((compaction) => {
    writeFileSync(join(homedir(), "compaction.json"), JSON.stringify(compaction));
  });
};
