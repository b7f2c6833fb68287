/** The entry point of every npm script. */

import { setUp } from "./setup.mjs";
import { Stop } from "./shell.mjs";

// Each task is imported only after the setup, since it may need the Node packages.
/** @type {Record<string, (args: string[]) => Promise<unknown>>} */
const TASKS = {
  start: async ([folder]) => (await import("./start.mjs")).start(folder),
  test: async (parts) => (await import("./test.mjs")).test(parts),
  generate: async () => (await import("./test.mjs")).generate(),
  build: async () => (await import("./package.mjs")).packageHere(),
  package: async () => (await import("./package.mjs")).packageAll(),
};

const [task = "", ...args] = process.argv.slice(2);
try {
  if (!TASKS[task]) throw new Stop(`Name a task: ${Object.keys(TASKS).join(", ")}.`);
  setUp();
  await TASKS[task](args);
} catch (error) {
  if (!(error instanceof Stop)) throw error;
  console.error(`\n${error.message}`);
  process.exitCode = 1;
}
