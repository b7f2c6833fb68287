import assert from "node:assert/strict";
import { call, editorTest, eventually, filler } from "./harness/index.mjs";

editorTest(
  "a reload keeps the session, the draft and the reader's place, pages back",
  async ({ studio, window, model }) => {
    studio.write("tiny.txt", "tiny");
    await studio.longSession();
    await window.send("/compact");
    await window.button("Undo").waitFor();
    const calls = Array.from({ length: 130 }, () => ["read", { path: "tiny.txt" }]);
    await studio.turn("Read a lot", { calls }, "Read it all.");
    const mark = window.chat.getByText("Read the third file");
    await mark.evaluate((element) => element.scrollIntoView());
    await window.button("Go to the newest message").waitFor();
    await window.draft.fill("half a thought");
    const [{ y }, requests, reading] = [await mark.boundingBox(), await model.count(), await window.meter.innerText()];

    await window.reload();
    await eventually(async () => assert.ok(Math.abs((await mark.boundingBox()).y - y) < 3));
    assert.equal(await window.draft.inputValue(), "half a thought");
    assert.equal(await window.meter.innerText(), reading);
    assert.equal(await model.count(), requests);
    await window.sees("Read the first file");

    await window.button("Go to the newest message").click();
    await window.button("Go to the newest message").waitFor({ state: "detached" });
    await studio.turn("Carry on", "Carrying on.");
    assert.match((await model.last()).text, /Read it all\./);
  },
);

editorTest("the reader's place survives a hidden panel and a compaction", async ({ studio, window }) => {
  await studio.longSession();
  await studio.turn("Say a lot", `${filler(800)}\nThe end.`);
  const mark = window.chat.getByText("Read the third file");
  await mark.evaluate((element) => element.scrollIntoView());
  await window.button("Go to the newest message").waitFor();
  const { y } = await mark.boundingBox();

  await window.command("View: Show Explorer");
  await window.draft.waitFor({ state: "hidden" });
  await window.command("Orihon: Compact context");
  await window.answer("Compact context", "");
  await window.button("Undo").waitFor();
  await eventually(async () => assert.ok(Math.abs((await mark.boundingBox()).y - y) < 3));
});

editorTest("sessions can be renamed, resumed, forked, exported and deleted", async ({ studio, window, page }) => {
  const title = (text) => page.locator(".part.sidebar .title-label", { hasText: text }).waitFor();
  await studio.turn("Bind the almanac", "Bound.");
  await window.command("Orihon: Rename session");
  await window.answer("Rename session", "Almanac");
  await title("Orihon: Almanac");
  await window.command("Orihon: New session");
  await title("New session");

  await window.command("Orihon: Resume session");
  await window.rowButton("Almanac", "Rename");
  await window.answer("Rename session", "Atlas");
  await window.row("Atlas").click();
  await window.sees("Bound.");
  await window.command("Orihon: Export session");
  await window.editor.getByText("Bind the almanac").first().waitFor();

  await window.command("Orihon: Fork session");
  await title(/fork/i);
  await studio.turn("Only in the fork", "Forked.");
  await window.command("Orihon: Delete session");
  await window.confirm("Delete");
  await title("New session");

  await window.command("Orihon: Resume session");
  await window.rowButton("Atlas", "Fork");
  await window.sees("Bound.");
  assert.equal(await window.chat.getByText("Only in the fork").count(), 0);
  await window.command("Orihon: Rename session");
  await window.answer("Rename session", "Copy");
  await window.command("Orihon: Resume session");
  await window.rowButton("Atlas", "Delete");
  await window.confirm("Delete");
  await window.row("Copy").waitFor();
  assert.equal(await window.row("Atlas").count(), 0);
  await page.keyboard.press("Escape");
});

editorTest("several sessions run at once, each in its tab", async ({ studio, window, model }) => {
  await model.script({ say: "Slow answer.", gate: "slow" });
  await window.send("Slow job");
  await eventually(async () => assert.equal(await model.count(), 1));
  await window.send("/new");
  await window.button("Slow job, working").waitFor();
  await studio.turn("Quick job", "Quick answer.");
  await model.release("slow");
  await window.button("Slow job, turn ended").click();
  await window.sees("Slow answer.");
  assert.equal(await window.chat.getByText("Quick answer.").count(), 0);
  await window.button("Close Slow job").click();
  await window.sees("Quick answer.");
  await window.panel.getByRole("navigation").waitFor({ state: "detached" });
});

editorTest("Stop and close ends a session's turn, and keeps the session", async ({ window, model }) => {
  await model.script({ say: "Never sent.", gate: "never" });
  await window.send("Endless job");
  await eventually(async () => assert.equal(await model.count(), 1));
  await window.send("/new");
  await window.button("Stop and close Endless job").click();
  await window.panel.getByRole("navigation").waitFor({ state: "detached" });
  await window.command("Orihon: Resume session");
  await window.row("Endless job").click();
  await window.button("Continue").waitFor();
});

editorTest("a session opens at its end, wherever the reader was in another", async ({ studio, window }) => {
  const talk = async (name) => {
    await studio.turn(`Start ${name}`, `${filler(800)}\nMiddle of ${name}.`);
    await studio.turn("More", `${filler(800)}\nEnd of ${name}.`);
  };
  await talk("the ledger");
  await studio.tidy();
  await talk("the diary");
  await window.chat.getByText("Start the diary").evaluate((element) => element.scrollIntoView());
  await window.button("Go to the newest message").waitFor();
  await window.command("Orihon: Resume session");
  await window.replaceChat(() => window.row("Start the ledger").click());
  await window.sees("End of the ledger.");
  assert.equal(await window.button("Go to the newest message").count(), 0);
});

editorTest("the panel follows a handoff to its new session", async ({ studio, window, model }) => {
  await studio.longSession();
  await window.send("/handoff");
  await window.chat.getByText("Read the first file", { exact: true }).waitFor({ state: "detached" });
  await window.button(/^✦ handed off/).waitFor();
  await studio.turn("Go on", "Going on.");
  assert.match((await model.last()).text, /The scripted summary/);
  assert.equal(await window.panel.getByRole("navigation").count(), 0);
});

editorTest(
  "a message can be edited and sent again, and the tree leads back to the old branch",
  async ({ studio, window, model }) => {
    await studio.turn("Pick a colour", "Which one?");
    await model.script(call("write", { path: "colour.txt", content: "red" }), "Red it is.");
    await window.send("Use red");
    await window.button("Allow").click();
    await window.sees("1 file changed");

    await window.messageMenu("Use red", "Edit and send again");
    await window.confirm("Revert files");
    await eventually(async () => assert.equal(await window.draft.inputValue(), "Use red"));
    assert.throws(() => studio.read("colour.txt"), /ENOENT/);
    await studio.turn("Use blue", "Blue it is.");
    assert.doesNotMatch((await model.last()).text, /Use red/);

    await window.command("Orihon: Show session tree");
    assert.match(await window.row("Blue it is.").innerText(), /you are here/);
    assert.equal(await window.row("write colour.txt").count(), 0);
    await window.button("Show tool results", window.page).click();
    await window.row("write colour.txt").waitFor();
    await window.button("Hide tool results", window.page).click();
    await window.button("Show tool results", window.page).waitFor();
    await window.rowButton("Red it is.", "Label");
    await window.answer("Label entry", "the warm one");
    await window.row(/the warm one.*other branch/).click();
    await window.sees("Red it is.");
    assert.equal(await window.chat.getByText("Blue it is.").count(), 0);

    studio.write("colour.txt", "red");
    await window.send("/tree");
    await window.row("Which one?").click();
    await window.confirm("Keep files");
    await window.chat.getByText("Red it is.").waitFor({ state: "detached" });
    assert.equal(studio.read("colour.txt"), "red");
  },
);

editorTest("a second window reads a session that the first has, and can fork it", async ({ studio }) => {
  await studio.turn("Mine first", "Yours.");
  const second = await studio.openWindow(`folder=${studio.workspace}`);
  await second.ready();
  await second.command("Orihon: Resume session");
  await second.row("Mine first").click();
  await second.panel.getByText("read-only here").waitFor();
  await second.button("Fork session").click();
  await second.panel.getByText("read-only here").waitFor({ state: "detached" });
  await second.sees("Yours.");
  await second.page.close();
});
