"""How turns and commands start: from a message, from Continue, or from the answer to a plan."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any, Literal, TypeVar

from orihon.agent import commands, plans, revisions
from orihon.agent.agent import Agent
from orihon.agent.loop import failure_from, work
from orihon.agent.queue import Ending, Limits
from orihon.agent.state import has_plan
from orihon.agent.unfinished import end_answered_turn
from orihon.compaction.triggers import Trigger
from orihon.errors import UserError
from orihon.session.entries import Attached, Choice, Pending
from orihon.session.events import NoticeEvent
from orihon.tools.attachments import attach_path, mentions

MAX_MESSAGE_CHARACTERS = 20_000_000  # Several times what any window takes.
MAX_ATTACHMENTS = 200
ATTACHED_AT_ONCE = 4  # Images are scaled in threads, and each takes tens of megabytes meanwhile.

T = TypeVar("T")
Attach = Callable[[], Coroutine[Any, Any, Attached]]


async def prompt(agent: Agent, text: str, attachments: list[Attach], limits: Limits) -> Ending:
    if len(text) > MAX_MESSAGE_CHARACTERS or len(attachments) > MAX_ATTACHMENTS:
        raise UserError(
            f"A message may have {MAX_MESSAGE_CHARACTERS:,} characters and {MAX_ATTACHMENTS} attachments. "
            "Name a file instead."
        )
    text = agent.surroundings.mask(text)
    if command := commands.parse(agent, text):
        return await perform(agent, command)
    if not text.strip() and not attachments:
        raise UserError("The message is empty.")
    async with agent.queue.intake:
        await agent.after_stop()
        agent.session.require_writable()
        attached = await _read(agent, text, attachments)
        if attached is None:
            return Ending("cancelled")
        message = Pending(secrets.token_hex(4), text, attached)
        ended = agent.queue.put(message, limits, has_to_wait=agent.busy or agent.between_steps.locked())
        _ensure_turn(agent, is_new=True)
    return await _answered(agent, ended)


async def resume(agent: Agent) -> Ending:
    await agent.after_stop()
    agent.session.require_writable()
    if not agent.turn and end_answered_turn(agent) and not agent.queue.messages:
        return Ending("end_turn")
    if agent.session.context.is_answered and not agent.queue.messages:
        raise UserError("The last turn is finished. Send a message to go on.")
    ended = agent.queue.wait(secrets.token_hex(4))
    _ensure_turn(agent, is_new=agent.session.context.is_answered)
    return await _answered(agent, ended)


async def answer_plan(agent: Agent, answer: Literal["approve", "approve_and_compact", "keep_planning"]) -> Ending:
    if agent.busy or not has_plan(agent):
        raise UserError("No plan is waiting for an answer.")
    if answer == "keep_planning":
        agent.record(Choice(mode="plan"))
        return Ending("end_turn")
    plans.approve(agent)
    if answer == "approve_and_compact":
        ending = await perform(agent, lambda: revisions.compact(agent, Trigger("plan", cut_at=agent.session.log.head)))
        if ending.stop_reason == "cancelled":
            return ending
    return await prompt(agent, "The plan is approved. Carry it out.", [], Limits())


async def perform(agent: Agent, action: commands.Action) -> Ending:
    """Run a command as Stop can end it. Its failure is shown, and is its ending."""
    task = agent.begin(action())
    await _answered(agent, asyncio.wait([task]))
    if task.cancelled():
        return Ending("cancelled")
    if isinstance(error := task.exception(), Exception):
        failure = failure_from(error)
        agent.emit(NoticeEvent(text=failure.message, level="error", actions=failure.actions))
        return Ending("error", failure)
    return Ending("end_turn", session_id=task.result())


def _ensure_turn(agent: Agent, *, is_new: bool) -> None:
    if agent.turn is None:
        agent.look_around()
        agent.turn = agent.begin(work(agent, is_new=is_new))


async def _answered(agent: Agent, ended: Awaitable[T]) -> T:
    try:
        return await ended
    except asyncio.CancelledError:  # The client cancelled its request.
        await agent.stop()
        raise


async def _read(agent: Agent, text: str, attachments: list[Attach]) -> list[Attached] | None:
    """What was attached or mentioned. None if Stop came first."""
    mentioned = mentions(agent.tool_host, text)[:MAX_ATTACHMENTS]
    attachments = [*attachments, *(partial(attach_path, agent.tool_host, path) for path in mentioned)]
    if not attachments:
        return []
    reading = agent.begin(_gather(attachments))
    await _answered(agent, asyncio.wait([reading]))
    return None if reading.cancelled() else reading.result()


async def _gather(attachments: list[Attach]) -> list[Attached]:
    attached: list[Attached] = []
    for at in range(0, len(attachments), ATTACHED_AT_ONCE):
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(attach()) for attach in attachments[at : at + ATTACHED_AT_ONCE]]
        attached += [task.result() for task in tasks]
    return list({(each.label, each.text, each.image and each.image.blob): each for each in attached}.values())
