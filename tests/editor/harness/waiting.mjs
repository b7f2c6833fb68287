import { setTimeout } from "node:timers/promises";

export const PATIENCE_MS = Number(process.env.EDITOR_TEST_PATIENCE_MS ?? 30_000);

/** Runs the check until it no longer throws, and returns its result. */
export async function eventually(check, patience = PATIENCE_MS) {
  const deadline = Date.now() + patience;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await setTimeout(50);
    }
  }
}
