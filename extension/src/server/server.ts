/** Keeps one server running: starts it when first needed, and again after a crash. */

import { EventEmitter, type ExtensionContext } from "vscode";
import type { Absence, Method } from "../../shared/bridge";
import type { Event, Methods } from "../../shared/wire";
import { log } from "../log";
import { noticeOf, Problem } from "../problem";
import { API_KEY, launch } from "./launch";
import type { ServerProcess } from "./process";

const MAX_RESTARTS = 3;
const RESTART_PERIOD_MS = 3 * 60 * 1000;

export class Server {
  readonly events = new EventEmitter<Event>();
  readonly absences = new EventEmitter<Absence>();
  readonly starts = new EventEmitter<void>();
  demo = false;

  private process: Promise<ServerProcess> | undefined;
  private crashes: number[] = [];

  constructor(private readonly context: ExtensionContext) {
    context.subscriptions.push(
      // Each window hears of a new key, whichever one it was set in.
      context.secrets.onDidChange(async () => this.sendKey((await context.secrets.get(API_KEY)) ?? null)),
    );
  }

  /** Something has asked for the server, although it may have failed to start. */
  get wanted(): boolean {
    return this.process !== undefined;
  }

  async request<M extends Method>(method: M, params: Methods[M]["params"]): Promise<Methods[M]["result"]> {
    return (await this.running()).request(method, params);
  }

  /** The server hears at once, so the user's very next request has the key, however slow the secret storage is. */
  async setKey(apiKey: string | null): Promise<void> {
    void this.sendKey(apiKey);
    await (apiKey ? this.context.secrets.store(API_KEY, apiKey) : this.context.secrets.delete(API_KEY));
  }

  running(): Promise<ServerProcess> {
    return this.process ?? this.restart();
  }

  /** Of restarts that overlap, only the last starts a server. */
  restart(demo = this.demo): Promise<ServerProcess> {
    this.demo = demo;
    const report = (text: string) => this.absences.fire({ kind: "starting", text });
    report("Starting…");
    const started: Promise<ServerProcess> = this.stop().then(() =>
      this.process === started
        ? launch(this.context, { demo, onProgress: report, onEvent: (event) => this.events.fire(event) })
        : Promise.reject(new Problem("The server is restarting. Try again in a moment.")),
    );
    this.process = started;
    started.then(
      async (running) => {
        if (this.process === started) this.starts.fire();
        const problem = await running.ended;
        if (this.process === started) this.recover(problem);
      },
      (error) => this.process === started && this.giveUp(error),
    );
    return started;
  }

  async stop(): Promise<void> {
    const last = this.process;
    this.process = undefined;
    await (await last?.catch(() => undefined))?.stop();
  }

  /** A server that is not running gets the key when it starts. */
  private async sendKey(apiKey: string | null): Promise<void> {
    if (this.wanted) await this.request("orihon/credentials/set", { apiKey }).catch((error) => log.warn(String(error)));
  }

  private recover(problem: Problem): void {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((time) => now - time < RESTART_PERIOD_MS), now];
    if (this.crashes.length <= MAX_RESTARTS) {
      void this.restart();
      return;
    }
    this.crashes = [];
    this.giveUp(new Problem(`${problem.message} It keeps stopping, so it was not started again.`, problem.actions));
  }

  private giveUp(error: unknown): void {
    const notice = noticeOf(error);
    this.absences.fire({
      kind: "failed",
      notice: { ...notice, actions: [...new Set(["retry" as const, ...notice.actions])] },
    });
  }
}
