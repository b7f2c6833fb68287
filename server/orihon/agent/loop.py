"""The agent loop."""

import asyncio
import logging
from itertools import groupby

from orihon.agent import briefing
from orihon.agent.agent import Agent
from orihon.agent.brakes import Brakes, LimitReached, Limits
from orihon.agent.queue import Ending
from orihon.agent.step import Step
from orihon.agent.unfinished import answer_open_calls, end_turn
from orihon.errors import UserError
from orihon.session.entries import Block, Failure, Note, Result, StopReason
from orihon.session.events import NoticeEvent, TurnEndEvent

logger = logging.getLogger(__name__)


async def run_turn(agent: Agent, limits: Limits, *, is_new: bool) -> StopReason:
    step, brakes = Step(agent), Brakes(agent, limits)
    while True:
        async with agent.between_steps:
            await _catch_up(agent, is_new=is_new and not step.requests)
            brakes.before_step(step.replies)
            if not await step.make_room():
                return "compacted"
            calls = await step.ask()
            if calls is None:
                continue  # It failed in a way that another request can mend.
            if not calls:
                return "end_turn"
            await _run_batch(agent, calls)
            brakes.after_batch(calls)


async def work(agent: Agent, limits: Limits, *, is_new: bool) -> None:
    """Run turns for as long as messages wait. However one ends, the log is left whole and every sender is answered."""
    while True:
        try:
            ending = Ending(await run_turn(agent, limits, is_new=is_new))
        except asyncio.CancelledError:
            ending = Ending("cancelled")
        except Exception as error:
            ending = Ending("error", failure_from(error))
        try:
            _close_turn(agent, ending)
            if ending.stop_reason == "end_turn":
                async with agent.between_steps:
                    await agent.compactor.after_turn()
        except asyncio.CancelledError:
            agent.queue.finish(ending._replace(stop_reason="cancelled") if agent.queue.messages else ending)
        except Exception as error:
            ending = Ending("error", ending.error or failure_from(error))
            agent.emit(NoticeEvent(text=failure_from(error).message, level="error"))
        agent.emit(TurnEndEvent(stop_reason=ending.stop_reason))
        agent.queue.finish(ending)
        task, is_new = asyncio.current_task(), True
        if ending.stop_reason != "end_turn" or not agent.queue.messages or (task and task.cancelling()):
            agent.turn = None
            return


def failure_from(error: Exception) -> Failure:
    if isinstance(error, ExceptionGroup):  # From calls that ran side by side.
        return failure_from(error.exceptions[0])
    if isinstance(error, UserError):
        return Failure(str(error), error.actions, is_limit=isinstance(error, LimitReached))
    if isinstance(error, OSError):
        cause = f"{error.strerror or error}: {error.filename}" if error.filename else error.strerror or error
        return Failure(f"{cause}. Check the disk's free space and permissions, then continue.", ["continue"])
    logger.error("Unexpected failure", exc_info=error)
    return Failure(
        f"Orihon failed unexpectedly ({type(error).__name__}: {error}). The log has the details.", ["continue"]
    )


async def _catch_up(agent: Agent, *, is_new: bool) -> None:
    """Append all that the model has to hear before the next request: news, then the user's messages."""
    session = agent.session
    answer_open_calls(agent)
    if session.context.setup is None:
        agent.record(agent.fresh_setup())
    turn = session.context.turn + (is_new and bool(agent.queue.messages))
    for note in list(briefing.news(agent.facts, session.context, turn)):
        agent.record(note)
    agent.queue.deliver(turn)
    if session.context.messages[-1].role == "assistant":
        agent.record(Note(turn=turn, text="Your reply stopped early. Go on from where it ended."))
    if unusable := agent.surroundings.configuration.unusable:
        raise UserError(f"Nothing was sent, because the settings cannot be read. {unusable}", "open_settings")
    if session.archive_is_missing:
        await asyncio.to_thread(session.restore_archive)


async def _run_batch(agent: Agent, calls: list[Block]) -> None:
    """In order, except that neighbouring reads run side by side."""
    for alongside, neighbours in groupby(calls, agent.toolbox.runs_alongside):
        group = list(neighbours)
        if alongside and len(group) > 1:
            async with asyncio.TaskGroup() as tasks:
                for call in group:
                    tasks.create_task(_run_call(agent, call))
        else:
            for call in group:
                await _run_call(agent, call)
                await asyncio.sleep(0)  # Quick tools never pause, and Stop has to get between them.
    if any(call["name"] == "shell" for call in calls):
        agent.look_around()


async def _run_call(agent: Agent, call: Block) -> None:
    target = agent.toolbox.target(call)
    agent.display.start_call(call, target)
    outcome = await agent.toolbox.run(call)
    turn = agent.session.context.turn
    agent.record(Result(turn=turn, call_id=call["id"], tool=call["name"], target=target, outcome=outcome))


def _close_turn(agent: Agent, ending: Ending) -> None:
    agent.display.end_draft(kept=False)
    answer_open_calls(agent, "Stopped by the user." if ending.stop_reason == "cancelled" else "Interrupted.")
    if agent.session.context.turn_end is None or not agent.session.context.is_answered:
        end_turn(agent, ending.stop_reason, ending.error)
    elif ending.error:  # It failed before its message joined the session.
        agent.emit(NoticeEvent(text=ending.error.message, level="error", actions=ending.error.actions))
