"""What clients see of one session. State and meter are derived, and sent a moment after they may have changed."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Literal

from orihon.compaction.limits import meter_of
from orihon.session import events as ev
from orihon.session import history
from orihon.session.entries import AnyEntry, Block, Result
from orihon.session.text import first_line
from orihon.session.views import SessionView

if TYPE_CHECKING:
    from orihon.agent.agent import Agent

PUBLISH_SECONDS = 0.03
LIVE_OUTPUT_CHARACTERS = 4_000  # For each call and moment. A flood is more than anyone can read.


class Display:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._draft: dict[str, list[str]] = {}
        self._running: dict[str, ev.ToolItem] = {}  # By the call's id.
        self._unsent_output: dict[str, str] = {}
        self._compactions = 0  # A reclaim can run while a fold is being prepared.
        self._folding: str | None = None
        self._retrying: str | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._closed = False
        self._sent: tuple[ev.SessionState | None, ev.Meter | None] = None, None

    def emit(self, event: ev.Event) -> None:
        match event:
            case ev.CompactionStartEvent():
                self._compactions += 1
                self._folding = self._folding or "Compacting"
            case ev.CompactionProgressEvent():
                self._folding = event.message
            case ev.CompactionEndEvent():
                self._compactions -= 1
                self._folding = self._folding if self._compactions else None
            case ev.RetryStartEvent():
                self._retrying = event.line
            case ev.RetryEndEvent() | ev.DeltaEvent():
                self._retrying = None
        self._send(event)
        self.changed()

    def show(self, entry: AnyEntry) -> None:
        if isinstance(entry, Result):
            self._running.pop(entry.call_id, None)
            self._unsent_output.pop(entry.call_id, None)
        if item := history.item_for(entry, self._agent.session.context, self._agent.surroundings.roots[0]):
            self._send(ev.ItemEvent(item=item))
        self.changed()

    def add_delta(self, channel: Literal["text", "thinking"], text: str) -> None:
        self._draft.setdefault(channel, []).append(text)
        event = ev.DeltaEvent(channel=channel, text=text)
        (self.emit if self._retrying else self._send)(event)

    def end_draft(self, *, kept: bool) -> None:
        if self._draft:
            self._draft = {}
            self._send(ev.DraftEndEvent(kept=kept))

    def start_call(self, call: Block, target: str) -> None:
        turn = self._agent.session.context.turn
        self._running[call["id"]] = history.running_item(turn, call["id"], call["name"], target)
        self._send(ev.ItemEvent(item=history.running_item(turn, call["id"], call["name"], target)))

    def add_output(self, call_id: str, text: str) -> None:
        if item := self._running.get(call_id):
            text = text[-LIVE_OUTPUT_CHARACTERS:]
            item.output = (item.output + text)[-LIVE_OUTPUT_CHARACTERS:]
            self._unsent_output[call_id] = (self._unsent_output.get(call_id, "") + text)[-LIVE_OUTPUT_CHARACTERS:]
            self.changed()

    def output_so_far(self, call_id: str) -> str:
        return self._running[call_id].output if call_id in self._running else ""

    def changed(self) -> None:
        if self._timer is None and not self._closed:
            self._timer = asyncio.get_running_loop().call_later(PUBLISH_SECONDS, self.publish)

    def publish(self) -> None:
        if self._timer is None:
            return
        self._timer.cancel()
        self._timer = None
        for call_id, text in self._unsent_output.items():
            self._send(ev.ToolOutputEvent(key=self._running[call_id].key, text=text))
        self._unsent_output = {}
        state, meter = self.state(), meter_of(self._agent)
        if state != self._sent[0]:
            self._send(ev.StateEvent(state=state))
        if meter != self._sent[1]:
            self._send(ev.MeterEvent(meter=meter))
        self._sent = state, meter

    def close(self) -> None:
        self.publish()
        self._closed = True

    def view(self) -> SessionView:
        self.publish()
        session = self._agent.session
        page = history.page(session.log, session.context, self._agent.surroundings.roots[0])
        page.items += self._running.values()
        damaged = session.log.damaged_lines
        lines = ", ".join(map(str, damaged[:10]))
        notice = f"{len(damaged)} damaged record(s) of this session were skipped (line {lines} of {session.log.path})."
        return SessionView(
            session_id=session.id,
            state=self.state(),
            meter=meter_of(self._agent),
            page=page,
            draft_text="".join(self._draft.get("text", ())),
            draft_thinking="".join(self._draft.get("thinking", ())),
            notices=[notice] if damaged else [],
        )

    def state(self) -> ev.SessionState:
        agent = self._agent
        session, context, surroundings = agent.session, agent.session.context, agent.surroundings
        idle = not agent.busy and not session.read_only
        queued = agent.queue.messages if agent.queue.shown or idle else []
        undoable = context.latest_compaction and context.latest_compaction.id > session.log.header.inherited
        return ev.SessionState(
            session_id=session.id,
            title=session.title,
            model=agent.model,
            thinking=agent.thinking,
            mode=agent.mode,
            full_window=bool(context.choice.full_window),
            busy=agent.busy,
            folding=self._folding,
            retrying=self._retrying,
            can_continue=idle and (not context.is_answered or bool(queued)),
            plan_ready=idle and has_plan(agent),
            needs_key=not surroundings.scripted and surroundings.endpoints.credentials.is_missing(agent.settings),
            read_only=session.read_only,
            scripted=surroundings.scripted,
            latest_compaction=context.latest_compaction.id if undoable and context.latest_compaction else None,
            latest_fold=context.fold.id if context.fold else None,
            approvals=agent.approvals.waiting,
            queue=[ev.QueuedMessage(key=message.key, text=message.text) for message in queued],
            todos=context.todos,
            pins=[
                ev.PinView(id=pin.id, text=first_line(pin.text, 200), source=pin.source)
                for pin in context.pins.values()
            ],
            jobs=list(agent.jobs()),
        )

    def _send(self, event: ev.Event) -> None:
        event.session_id = self._agent.session.id
        self._agent.surroundings.client.send(event)


def has_plan(agent: Agent) -> bool:
    """Whether the latest turn ended in plan mode with an answer that the user has not acted on."""
    context = agent.session.context
    was_planning = agent.mode == "plan" and bool(context.told.get("mode")) and agent.surroundings.configuration.trusted
    return (
        was_planning
        and context.turn_end is not None
        and context.is_answered
        and context.turn_end.id != agent.dismissed_plan
    )
