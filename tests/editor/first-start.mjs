import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { editorTest, eventually } from "./harness/index.mjs";

editorTest(
  "with no key, the demo folds, reads from the archive, and can be left",
  async ({ studio, window, model }) => {
    await window.button("Try the demo").click();
    await window.panel.getByText("Scripted demo:").waitFor();
    await window.meter.getByText("(demo)").waitFor();
    await window.button(/^✦ compacted context/).waitFor({ timeout: 120_000 });
    await window.button(/^Recall /).waitFor({ timeout: 120_000 });
    await window.button("Open transcript").first().click();
    await window.tab(".md").waitFor();

    await window.button("Leave the demo").click();
    await window.button("Set API key").waitFor();
    await window.command("Orihon: Try the demo");
    await window.chat.getByRole("article").first().waitFor();
    await window.command("Orihon: Leave the demo");
    await window.button("Set API key").waitFor();
    assert.equal(await window.panel.getByText("Scripted demo:").count(), 0);
    assert.equal(await model.count(), 0);
    assert.deepEqual(readdirSync(studio.workspace), []);
  },
  { keyless: true },
);

editorTest(
  "a missing key and then a wrong one each offer the next step, and the turn continues",
  async ({ studio, window, model }) => {
    await studio.setKey("");
    await window.button("Try the demo").waitFor();
    await window.send("Hello");
    await window.button("Continue").waitFor();
    await window.button("Set API key").click();
    await window.answer("Set API key", "sk-ant-a-wrong-key");
    await eventually(async () => {
      await window.button("Continue").click();
      await window.chat
        .getByText(/invalid x-api-key/)
        .last()
        .waitFor({ timeout: 5000 });
    });
    await studio.setKey(` ${model.key} `);
    await model.script("Now it works.");
    await eventually(async () => {
      await window.button("Continue").click();
      await window.chat.getByText("Now it works.").waitFor({ timeout: 5000 });
    });
    assert.match((await model.last()).text, /Hello/);
  },
  { keyless: true },
);

editorTest("the walkthrough leads from the key to the first fold", async ({ window, page }) => {
  await window.command("Welcome: Open Walkthrough...");
  await window.quickInput.fill("Orihon");
  await window.row("Get started with Orihon").click();
  const steps = page.locator(".getting-started-step .step-title");
  await steps.first().waitFor();
  assert.deepEqual(await steps.allInnerTexts(), ["Connect a model", "Give it a job", "Watch the context", "Fold it"]);
});

editorTest("a window with no folder says so, and offers to open one", async ({ studio }) => {
  const empty = await studio.openWindow("ew=true");
  await empty.button("Try the demo").waitFor();
  await empty.button("Open folder").click();
  await empty.page.locator(".quick-input-title", { hasText: "Open Folder" }).waitFor();
  await empty.page.close();
});
