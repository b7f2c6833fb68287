/** The sessions that this window has open, and which of them is on show. */

import { EventEmitter, type Memento } from "vscode";
import type { Absence, Notice, Tab } from "../shared/bridge";
import type { Event, Meter, SessionRef, SessionState, SessionView } from "../shared/wire";
import { noticeOf, Problem } from "./problem";
import type { Server } from "./server/server";

const REMEMBERED = "session";

export interface OpenSession {
  state: SessionState;
  meter: Meter;
  /** A turn ended while another session was on show. */
  ended?: boolean;
  /** Another session has taken its place, so it closes once it is idle. */
  superseded?: boolean;
}

export class Sessions {
  /** The session on show is to be drawn afresh. It fires before any event that comes on top of the view. */
  readonly views = new EventEmitter<SessionView>();
  readonly changes = new EventEmitter<void>();
  readonly notices = new EventEmitter<Notice>();
  absence: Absence | undefined = { kind: "starting", text: "Starting…" };

  private readonly open = new Map<string, OpenSession>();
  private shownId = "";
  private lastAsked = 0;
  private reopened: Promise<void> = Promise.resolve();

  constructor(
    private readonly server: Server,
    private readonly memory: Memento,
  ) {
    server.events.event((event) => this.follow(event));
    server.absences.event((absence) => this.lose(absence));
    server.starts.event(() => {
      this.reopened = this.reopen();
    });
  }

  get remembered(): string | undefined {
    return this.memory.get(REMEMBERED);
  }

  get shown(): OpenSession | undefined {
    return this.open.get(this.shownId);
  }

  get anyWorking(): boolean {
    return [...this.open.values()].some(({ state }) => isWorking(state));
  }

  get tabs(): Tab[] {
    return [...this.open.values()]
      .filter(({ superseded }) => !superseded)
      .map(({ state: { sessionId, title, approvals, busy }, ended }) => ({
        sessionId,
        title,
        status: approvals.length ? "waiting" : busy ? "working" : ended ? "ended" : "idle",
      }));
  }

  isOpen(sessionId: string): boolean {
    return this.open.has(sessionId);
  }

  /** The state of the session on show, after starting the server if need be. */
  async ready(): Promise<SessionState> {
    await this.server.running();
    await this.reopened;
    if (this.shown) return this.shown.state;
    const notice = this.absence?.kind === "failed" ? this.absence.notice : undefined;
    throw new Problem(notice?.text ?? "Orihon is still starting. Try again in a moment.", notice?.actions);
  }

  /** Names the session on show in a request. */
  async ref(): Promise<SessionRef> {
    return { sessionId: (await this.ready()).sessionId };
  }

  /** Without an id, a new session. */
  async show(sessionId?: string): Promise<void> {
    const asked = ++this.lastAsked;
    const view = await (sessionId
      ? this.server.request("orihon/session/open", { sessionId })
      : this.server.request("orihon/session/new", {}));
    // A session that stands alone and idle is replaced. Otherwise the two are open side by side.
    const left = this.open.size === 1 && view.sessionId !== this.shownId ? this.shown : undefined;
    this.open.set(view.sessionId, { state: view.state, meter: view.meter });
    if (asked === this.lastAsked) {
      this.shownId = view.sessionId;
      this.absence = undefined;
      this.views.fire(view);
      if (left && !isWorking(left.state)) left.superseded = true;
    }
    this.settle();
  }

  /** Stops its work, and frees it for other windows. */
  async close(sessionId: string): Promise<void> {
    if (!this.open.delete(sessionId)) return;
    if (sessionId === this.shownId) await this.show(this.tabs.at(-1)?.sessionId);
    this.changes.fire();
    await this.server.request("orihon/session/close", { sessionId });
  }

  private follow(event: Event): void {
    const session = this.open.get(event.sessionId);
    if (!session) return;
    const shown = session === this.shown;
    switch (event.type) {
      case "state":
        session.state = event.state;
        break;
      case "meter":
        session.meter = event.meter;
        break;
      case "turn_end":
        session.ended = !shown;
        break;
      case "reset":
        if (shown) this.reporting(this.show(event.sessionId));
        return;
      case "switched":
        this.reporting(this.switchOver(session, event.to));
        return;
      default:
        return;
    }
    this.settle();
  }

  /** The earlier session stays open only if it is still at work, as after `/new` in the middle of a turn. */
  private async switchOver(earlier: OpenSession, to: string): Promise<void> {
    earlier.superseded = true;
    await (earlier === this.shown ? this.show(to) : this.openBehind(to));
    const { sessionId } = earlier.state;
    if (!this.isOpen(sessionId)) return this.settle();
    // A handoff takes the turn along, and sends no more news of the session that it left.
    const left = await this.openBehind(sessionId);
    left.superseded = !isWorking(left.state);
    this.settle();
  }

  private async openBehind(sessionId: string): Promise<OpenSession> {
    const { state, meter } = await this.server.request("orihon/session/open", { sessionId });
    const session = { state, meter };
    this.open.set(sessionId, session);
    return session;
  }

  private settle(): void {
    for (const [sessionId, { superseded, state }] of this.open) {
      if (superseded && sessionId !== this.shownId && !isWorking(state)) this.reporting(this.close(sessionId));
    }
    // A session has a title once it has a message.
    const worthReopening = this.shown?.state.title ? this.shownId : undefined;
    if (this.shown && !this.server.demo && worthReopening !== this.remembered) {
      void this.memory.update(REMEMBERED, worthReopening);
    }
    this.changes.fire();
  }

  private async reopen(): Promise<void> {
    const remembered = this.server.demo ? undefined : this.remembered;
    try {
      await this.show(remembered).catch(async (error) => {
        if (!remembered) throw error;
        await this.show();
        this.notices.fire({ ...noticeOf(error), level: "warning" });
      });
    } catch (error) {
      const notice = noticeOf(error);
      this.lose({ kind: "failed", notice: { ...notice, actions: [...notice.actions, "try_demo"] } });
    }
  }

  private lose(absence: Absence): void {
    this.open.clear();
    this.absence = absence;
    this.changes.fire();
  }

  private reporting(work: Promise<void>): void {
    work.catch((error) => this.notices.fire(noticeOf(error)));
  }
}

function isWorking({ busy, folding, jobs }: SessionState): boolean {
  return busy || folding !== null || jobs.some(({ exitCode }) => exitCode === null);
}
