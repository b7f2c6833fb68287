import assert from "node:assert/strict";
import { readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { write } from "./harness/codeServer.mjs";
import { editorTest, eventually } from "./harness/index.mjs";

editorTest("a crashed server is restarted a few times, and the session reopens", async ({ studio, window, model }) => {
  const others = studio.serverIds();
  await window.replaceChat(() => window.command("Orihon: Restart server"));
  const crash = () => {
    const id = studio.serverIds().find((each) => !others.includes(each));
    others.push(id);
    process.kill(id, "SIGKILL");
  };
  await model.script({ say: "Never sent.", gate: "never" }, "Picked up again.");
  await window.send("Start a long job");
  await eventually(async () => assert.equal(await model.count(), 1));
  for (let crashes = 1; crashes <= 3; crashes++) {
    await window.replaceChat(crash);
    await window.button("Continue").waitFor();
  }
  crash();
  await window.panel.getByText("It keeps stopping").waitFor();

  await window.button("Show logs").click();
  await window.page.locator(".output-view").getByText("SIGKILL").first().waitFor();
  await window.command("View: Toggle Panel Visibility");
  await window.button("Retry").click();
  await window.button("Continue").click();
  await window.sees("Picked up again.");
  assert.equal(await window.draft.inputValue(), "");
});

editorTest("a restart asks before it stops a turn, which can then go on", async ({ window, model }) => {
  await model.script({ say: "Never sent.", gate: "never" }, "Picked up again.");
  await window.send("Start a long job");
  await eventually(async () => assert.equal(await model.count(), 1));
  await window.button("Stop").waitFor();
  await window.command("Orihon: Restart server");
  await window.replaceChat(() => window.confirm("Stop"));
  await window.button("Continue").click();
  await window.sees("Picked up again.");
});

editorTest("a server path that does not exist is named, and correcting it recovers", async ({ studio, window }) => {
  studio.server.configureMachine({ "orihon.serverPath": "/no/such/orihon" });
  await window.panel.getByText(/could not start its server.*\/no\/such\/orihon/).waitFor();
  await window.command("Orihon: Show logs");
  await window.page.locator(".output-view").getByText("ENOENT").first().waitFor();
  await window.command("View: Toggle Panel Visibility");
  studio.server.configureMachine();
  await window.ready();
});

editorTest(
  "a failed install names its cause, leaves nothing half built, and can be retried",
  async ({ studio, window }) => {
    const { data, home, root } = studio.server;
    const environments = join(data, "User/globalStorage/orihon.orihon/servers");
    const [built] = readdirSync(environments);
    renameSync(join(environments, built), join(root, "set aside"));
    // The user's own uv settings apply, and the workspace's do not.
    write(join(home, ".config/uv/uv.toml"), "no-index = true\n");
    studio.write("uv.toml", "this is not TOML");
    await window.command("Orihon: Restart server");
    await window.panel.getByText(/could not set up its server[\s\S]*index/).waitFor();
    assert.deepEqual(readdirSync(environments), []);

    rmSync(join(home, ".config/uv/uv.toml"));
    await window.button("Retry").click();
    await window.ready({ installs: true });
    assert.deepEqual(readdirSync(environments), [built]);
  },
);
